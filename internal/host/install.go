package host

import (
	_ "embed" // for the skills
	"errors"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

var (
	//go:embed skill/full.md
	fullSkill string
	//go:embed skill/fallback.md
	fallbackSkill string
)

// Changes is what an install or uninstall would do. Nothing is written before Apply.
type Changes struct {
	root  string
	files []*file
}

// Install registers the program's server, its hooks and the skill that teaches the loop.
func Install(t Target, program Program) (*Changes, error) {
	host, l := t.Site.Host, t.layout()
	c := &Changes{root: l.root}
	if err := t.check(); err != nil {
		return nil, err
	}
	err := c.edit(l.server, func(text string) (string, error) { return addServer(host, text, program) })
	if err == nil {
		err = c.edit(l.hooks, func(text string) (string, error) { return setHooks(host, text, subscriptions(host, program)) })
	}
	if err != nil {
		return nil, err
	}
	for _, f := range c.files {
		f.rememberShape(program.DataDir, func(text string) (string, error) { return strip(t, f.path, text) })
	}
	return c, c.edit(l.skill, setSkill(fullSkill))
}

// InstallSkill installs only the skill that works without a server.
func InstallSkill(t Target) (*Changes, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	c := &Changes{root: t.layout().root}
	if old, _ := readText(t.layout().skill); isOurSkill(old) && !isFallbackSkill(old) {
		return nil, models.Refuse(models.InvalidArguments, "Signalbox is installed in full, and this skill would deny that its server exists").
			Try("Run `%s` first.", t.Command("uninstall"))
	}
	return c, c.edit(t.layout().skill, setSkill(fallbackSkill))
}

// Uninstall removes whatever either kind of install added.
func Uninstall(t Target, dir datadir.Dir) (*Changes, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	l := t.layout()
	c := &Changes{root: l.root}
	for _, path := range slices.Compact([]string{l.server, l.hooks, l.skill}) {
		if err := c.edit(path, func(text string) (string, error) { return strip(t, path, text) }); err != nil {
			return nil, err
		}
	}
	for _, f := range c.files {
		f.restoreShape(dir)
	}
	return c, nil
}

// strip is the text of one of the target's files without our entries.
func strip(t Target, path, text string) (_ string, err error) {
	l := t.layout()
	if path == l.skill && isOurSkill(text) {
		return "", nil
	}
	if path == l.server {
		text, err = removeServer(t.Site.Host, text)
	}
	if path == l.hooks && err == nil {
		text, err = setHooks(t.Site.Host, text, nil)
	}
	return text, err
}

func isOurSkill(text string) bool { return strings.Contains(text, "installed-by: signalbox") }

func isFallbackSkill(text string) bool { return strings.Contains(text, "mode: skill-only-fallback") }

func setSkill(skill string) func(string) (string, error) {
	return func(text string) (string, error) {
		switch {
		case strings.TrimSpace(text) != "" && !isOurSkill(text):
			return "", errors.New("it is a skill that Signalbox did not install")
		case strings.ReplaceAll(text, "\r\n", "\n") == skill:
			return text, nil
		}
		return skill, nil
	}
}

func (c *Changes) edit(path string, change func(text string) (string, error)) (err error) {
	i := slices.IndexFunc(c.files, func(f *file) bool { return f.path == path })
	if i < 0 {
		f, err := readFile(path)
		if err != nil {
			return cannotEdit(path, err)
		}
		i, c.files = len(c.files), append(c.files, f)
	}
	f := c.files[i]
	if f.after, err = change(f.after); err != nil {
		return cannotEdit(path, err)
	}
	if f.changed() && f.existed && f.mode&0o200 == 0 {
		return cannotEdit(path, errors.New("it is read-only"))
	}
	return nil
}

func cannotEdit(path string, cause error) error {
	return models.Refuse(models.InvalidArguments, "cannot edit %s: %v", path, cause).
		Try("Nothing was changed. Mend or move that file, then run this again.")
}

// Diff shows the changes, and is empty if there are none.
func (c *Changes) Diff() string {
	var out strings.Builder
	for _, f := range c.files {
		if f.changed() {
			out.WriteString(f.diff())
		}
	}
	return out.String()
}

// Apply makes all of the changes, or none.
func (c *Changes) Apply() error {
	for i, f := range c.files {
		if err := f.apply(c.root); err != nil {
			for _, done := range c.files[:i] {
				err = errors.Join(err, done.revert(c.root))
			}
			return err
		}
	}
	return nil
}
