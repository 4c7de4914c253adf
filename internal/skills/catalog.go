package skills

import (
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/skills/rank"
	"github.com/signalbox-mcp/signalbox/models"
)

// Catalog is a host's skills at one moment. It never changes, and is safe for concurrent use.
type Catalog struct {
	watch       watch
	shelves     []*shelf
	diagnostics diagnostics
	indexes     []rank.Index
	// members[i] is where skills[i] is indexed.
	skills  []Skill
	members []rank.Member
	// selectable[i] is the skill that is member i of pool.
	selectable []int
	pool       *rank.Pool
}

func (c *Catalog) holds() bool {
	return c.watch.holds() && !slices.ContainsFunc(c.shelves, func(s *shelf) bool { return !s.watch.holds() })
}

// Skills lists every skill in order of precedence, also the disabled and manual-only ones. Do not change it.
func (c *Catalog) Skills() []Skill { return c.skills }

// Diagnostics lists what was skipped and why, and what may trouble a host. Do not change it.
func (c *Catalog) Diagnostics() []Diagnostic { return c.diagnostics }

// Find looks a skill up by its ID, its name or its folder's name, in any letter case.
// A plugin's skill is also found without the plugin's name, unless another skill has that name.
func (c *Catalog) Find(id string) (Skill, bool) {
	if i := c.find(id); i >= 0 {
		return c.skills[i], true
	}
	return Skill{}, false
}

func (c *Catalog) find(id string) int {
	name := bareName(id)
	if i := slices.IndexFunc(c.skills, func(s Skill) bool { return strings.EqualFold(s.ID[len(models.SkillPrefix):], name) }); i >= 0 {
		return i
	}
	inPlugin := -1
	for i, skill := range c.skills {
		own := c.shelves[c.members[i].Index].entries[c.members[i].Doc].name
		plugin := strings.TrimSuffix(skill.Name, own)
		for _, alias := range []string{own, filepath.Base(filepath.Dir(skill.Path))} {
			if strings.EqualFold(plugin+alias, name) {
				return i
			}
			if inPlugin < 0 && strings.EqualFold(alias, name) {
				inPlugin = i
			}
		}
	}
	return inPlugin
}

// Query is the work that needs a skill.
type Query = rank.Query

// Candidate is a skill judged for a query.
type Candidate struct {
	Skill Skill
	// Score compares the candidates of one query, and means nothing beyond it.
	Score float64
	// Fits is true when the router would use the skill.
	Fits bool
	// Words are the query's words that decided, the weightiest first.
	Words []string
}

// Rank lists the best skills for a query, whether or not they fit. None is disabled or manual-only.
func (c *Catalog) Rank(q Query, limit int) []Candidate { return c.candidates(c.pool.Rank(q, limit)) }

// Choice is the skills for one phase.
type Choice struct {
	// Primary is nil when nothing fits.
	Primary *Candidate
	// Support covers subjects that the primary leaves out. Alternatives came close to it.
	Support, Alternatives []Candidate
}

// Choose picks the skills for one phase, or none.
func (c *Catalog) Choose(q Query) Choice {
	primary, support, alternatives := c.pool.Choose(q)
	if primary == nil {
		return Choice{}
	}
	return Choice{Primary: &c.candidates([]rank.Match{*primary})[0], Support: c.candidates(support), Alternatives: c.candidates(alternatives)}
}

func (c *Catalog) candidates(matches []rank.Match) []Candidate {
	var candidates []Candidate
	for _, m := range matches {
		candidates = append(candidates, Candidate{Skill: c.skills[c.selectable[m.Member]], Score: math.Round(m.Score*1000) / 1000, Fits: m.Fits, Words: m.Words})
	}
	return candidates
}

// Order sorts the skills that the user named, the best fit first. Equals keep their order, and those that cannot be used come last.
func (c *Catalog) Order(q Query, ids []string) []string {
	var members []rank.Member
	var usable, rest []string
	for _, id := range ids {
		if i := c.find(id); i >= 0 && !c.skills[i].Disabled && c.skills[i].Name != ownSkill && !slices.Contains(members, c.members[i]) {
			members, usable = append(members, c.members[i]), append(usable, id)
		} else {
			rest = append(rest, id)
		}
	}
	ordered := make([]string, 0, len(ids))
	for _, member := range rank.NewPool(c.indexes, members).Order(q) {
		ordered = append(ordered, usable[member])
	}
	return append(ordered, rest...)
}
