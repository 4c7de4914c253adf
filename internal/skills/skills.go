// Package skills finds the skills that an agent host has installed and ranks them for a request.
package skills

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml"

	"github.com/signalbox-mcp/signalbox/internal/textfile"
	"github.com/signalbox-mcp/signalbox/models"
)

// NormalizeID turns a skill's name into its ID, and leaves an ID as it is.
func NormalizeID(nameOrID string) string {
	return models.SkillPrefix + strings.TrimPrefix(strings.TrimSpace(nameOrID), models.SkillPrefix)
}

// Skill is one installed SKILL.md.
type Skill struct {
	ID          string `json:"skill_id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Path        string `json:"path"`
	Bytes       int    `json:"bytes"`
	Digest      string `json:"digest"`
	Disabled    bool   `json:"disabled"`
	ManualOnly  bool   `json:"manual_only"`
}

// Diagnostic says why a file was skipped, or what a host may dislike about it.
type Diagnostic struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

// Library hands out catalogs. It is safe for concurrent use.
type Library struct{ extraDirs []string }

// NewLibrary returns a library that also searches extraDirs.
func NewLibrary(_ string, extraDirs []string) *Library { return &Library{extraDirs} }

// Catalog finds the skills that the site's host loads.
func (l *Library) Catalog(site models.Site) (*Catalog, error) {
	dirs := slices.Clone(l.extraDirs)
	for _, base := range []string{site.Home, site.Workspace} {
		for _, host := range []string{".claude", ".agents", ".codex"} {
			if base != "" {
				dirs = append(dirs, filepath.Join(base, host, "skills"))
			}
		}
	}
	return load(dirs...), nil
}

// Folder finds the skills in one folder.
func (l *Library) Folder(dir string) (*Catalog, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	return load(dir), nil
}

// Catalog is the skills found at one moment.
type Catalog struct {
	skills      []Skill
	diagnostics []Diagnostic
}

func load(dirs ...string) *Catalog {
	c := &Catalog{}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name(), "SKILL.md")
			text, err := textfile.Read(path, models.MaxSkillFileBytes)
			if err != nil {
				continue
			}
			var front struct {
				Name, Description string
				Manual            bool `yaml:"disable-model-invocation"`
			}
			header, _, _ := strings.Cut(strings.TrimPrefix(text, "---\n"), "\n---")
			if err := yaml.Unmarshal([]byte(header), &front); err != nil {
				c.diagnostics = append(c.diagnostics, Diagnostic{path, err.Error()})
				continue
			}
			name := cmp.Or(front.Name, entry.Name())
			c.skills = append(c.skills, Skill{NormalizeID(name), name, front.Description, path, len(text), models.Digest([]byte(text)), false, front.Manual})
		}
	}
	return c
}

// Skills lists what was found.
func (c *Catalog) Skills() []Skill { return c.skills }

// Diagnostics lists what was skipped and why.
func (c *Catalog) Diagnostics() []Diagnostic { return c.diagnostics }

// Find looks a skill up by its name or its folder's.
func (c *Catalog) Find(id string) (Skill, bool) {
	for _, s := range c.skills {
		if strings.EqualFold(s.ID, NormalizeID(id)) || strings.EqualFold(NormalizeID(filepath.Base(filepath.Dir(s.Path))), NormalizeID(id)) {
			return s, true
		}
	}
	return Skill{}, false
}

// Query is the work that needs a skill.
type Query struct {
	Text    string
	Stage   models.Stage
	Context string
}

// Candidate is a skill ranked for a query.
type Candidate struct {
	Skill Skill
	Score float64
	Fits  bool
	Words []string
}

// Rank lists the best skills first.
func (c *Catalog) Rank(q Query, limit int) []Candidate {
	var ranked []Candidate
	for _, s := range c.skills {
		candidate := Candidate{Skill: s}
		for word := range strings.FieldsFuncSeq(strings.ToLower(q.Text+" "+string(q.Stage)), func(r rune) bool { return !unicode.IsLetter(r) }) {
			if len(word) > 3 && strings.Contains(strings.ToLower(s.Name+" "+s.Description), word) {
				candidate.Score, candidate.Fits, candidate.Words = candidate.Score+1, true, append(candidate.Words, word)
			}
		}
		if candidate.Fits && !s.ManualOnly {
			ranked = append(ranked, candidate)
		}
	}
	slices.SortStableFunc(ranked, func(a, b Candidate) int { return cmp.Compare(b.Score, a.Score) })
	return ranked[:min(limit, len(ranked))]
}

// Choice is the skills for one phase.
type Choice struct {
	Primary               *Candidate
	Support, Alternatives []Candidate
}

// Choose picks the skills for one phase, or none.
func (c *Catalog) Choose(q Query) Choice {
	if ranked := c.Rank(q, 1); len(ranked) > 0 {
		return Choice{Primary: &ranked[0]}
	}
	return Choice{}
}

// Order sorts skill IDs by how well they fit, best first.
func (c *Catalog) Order(q Query, ids []string) []string {
	scores := map[string]float64{}
	for _, candidate := range c.Rank(q, len(c.skills)) {
		scores[candidate.Skill.ID] = candidate.Score
	}
	return slices.SortedStableFunc(slices.Values(ids), func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
}
