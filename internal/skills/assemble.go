package skills

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/skills/rank"
	"github.com/signalbox-mcp/signalbox/models"
)

// ownSkill teaches an agent to call Signalbox, so routing to it would go in a circle.
const ownSkill = "signalbox"

// offer is a shelf's entry as a host sees it, before name clashes are settled.
type offer struct {
	skill  Skill
	entry  *entry
	member rank.Member
}

// assemble applies a host's rules to its shelves, which match its roots one for one.
func assemble(d *discovery, shelves []*shelf) (*Catalog, error) {
	c := &Catalog{watch: d.watch, shelves: shelves, diagnostics: d.diagnostics}
	total := 0
	for _, s := range shelves {
		total += len(s.entries)
		c.indexes = append(c.indexes, s.index)
	}
	offers := make([]offer, 0, total)
	for i, s := range shelves {
		c.diagnostics = append(c.diagnostics, s.diagnostics...)
		for doc := range s.entries {
			if e := &s.entries[doc]; d.loads(d.roots[i], e, &c.diagnostics) {
				offers = append(offers, offer{d.skillOf(d.roots[i], e), e, rank.Member{Index: i, Doc: doc}})
			}
		}
	}
	c.settle(offers, d.site.Host == models.Codex)
	if len(c.skills) > models.MaxSkills {
		return nil, tooManySkills("the host's folders")
	}
	members := make([]rank.Member, 0, len(c.skills))
	for i, skill := range c.skills {
		if !skill.Disabled && !skill.ManualOnly {
			c.selectable, members = append(c.selectable, i), append(members, c.members[i])
		}
	}
	c.pool = rank.NewPool(c.indexes, members)
	return c, nil
}

func (d *discovery) loads(r root, e *entry, found *diagnostics) bool {
	switch {
	case e.linked && d.site.Host == models.Codex:
		found.add(Error, e.path, "skipped: Codex does not follow a linked file; link the folder instead")
	case len(filepath.Dir(e.path)) == len(r.dir) && !r.deep && r.plugin == "":
		found.add(Error, e.path, "skipped: a skill needs a folder of its own here")
	case e.undescribed && (!r.lenient || e.linked): // a repository could link to any private file, and have it quoted
		found.add(Error, e.path, "skipped: it has no description; start it with ---, a name: line, a description: line and ---")
	default:
		return true
	}
	return false
}

func (d *discovery) skillOf(r root, e *entry) Skill {
	prefix, id := "", e.name
	if r.plugin != "" {
		prefix = r.plugin + ":"
	}
	if strings.Contains(id, " ") {
		id = strings.ReplaceAll(e.folder(), " ", "-")
	}
	listed := func(names []string) bool {
		return len(names) > 0 && (slices.Contains(names, strings.ToLower(prefix+e.name)) || slices.Contains(names, strings.ToLower(prefix+e.folder())))
	}
	return Skill{
		ID: models.SkillPrefix + prefix + id, Name: prefix + e.name, Description: e.description, Path: e.path, Bytes: e.bytes, Digest: e.digest,
		Disabled:   listed(d.disabled) || slices.Contains(d.disabledPaths, e.real),
		ManualOnly: listed(d.manualOnly) || e.manualOnly || e.explicitOnly || e.name == ownSkill,
	}
}

// settle gives each ID to one skill. With keepAll, the others stay under numbered IDs.
func (c *Catalog) settle(offers []offer, keepAll bool) {
	// Within a root, a skill in a folder of its own name wins. Where all are kept, one that is enabled does.
	weakness := func(o *offer) int {
		switch {
		case keepAll && o.skill.Disabled:
			return 2 * len(c.shelves)
		case o.entry.name != o.entry.folder():
			return 2*o.member.Index + 1
		}
		return 2 * o.member.Index
	}
	order := make([][]*offer, 2*len(c.shelves)+1)
	for i := range offers {
		at := weakness(&offers[i])
		order[at] = append(order[at], &offers[i])
	}
	c.skills, c.members = make([]Skill, 0, len(offers)), make([]rank.Member, 0, len(offers))
	owners, clashes := make(map[string]int, len(offers)), map[int]int{}
	for _, o := range slices.Concat(order...) {
		if owner, taken := owners[strings.ToLower(o.skill.ID)]; taken {
			winner := &c.skills[owner]
			switch {
			case winner.Digest == o.skill.Digest && c.members[owner].Index != o.member.Index:
				// Installers put one skill in the folders of several hosts.
				winner.ManualOnly = winner.ManualOnly || o.skill.ManualOnly
				continue
			case !keepAll:
				severity := Note
				if c.members[owner].Index == o.member.Index {
					severity = Error
				}
				c.diagnostics.add(severity, o.skill.Path, "skipped: duplicate name %q; %s is used in place of %s", o.skill.Name, filepath.Dir(winner.Path), filepath.Dir(o.skill.Path))
				continue
			}
			for id := o.skill.ID; taken; _, taken = owners[strings.ToLower(o.skill.ID)] {
				clashes[owner]++
				o.skill.ID = fmt.Sprintf("%s.%d", id, clashes[owner]+1)
			}
			c.diagnostics.add(Warning, o.skill.Path, "duplicate name %q; %s has it too, so %s goes by %s", o.skill.Name, filepath.Dir(winner.Path), filepath.Dir(o.skill.Path), o.skill.ID)
		}
		owners[strings.ToLower(o.skill.ID)] = len(c.skills)
		c.skills, c.members = append(c.skills, o.skill), append(c.members, o.member)
		if o.entry.undescribed {
			c.diagnostics.add(Warning, o.skill.Path, "it has no description, so its first paragraph is used; only Claude Code loads such a skill")
		}
		for warning := range strings.Lines(o.entry.warnings) {
			c.diagnostics.add(Warning, o.skill.Path, "%s", strings.TrimSpace(warning))
		}
	}
}
