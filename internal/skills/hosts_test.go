package skills

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/models"
)

// machine is a scratch root that holds home/, repo/ and the system's folders.
type machine struct {
	t       *testing.T
	dir     string
	library *Library
	site    models.Site
}

func newMachine(t *testing.T, content ...files) *machine {
	m := &machine{t: t, dir: tempDir(t), library: NewLibrary("", nil)}
	m.library.systemRoot = m.dir
	m.site = models.Site{Home: m.path("home"), Workspace: m.path("repo"), StartDir: m.path("repo/web")}
	for _, c := range content {
		write(t, m.dir, c)
	}
	return m
}

func (m *machine) path(name string) string { return filepath.Join(m.dir, name) }

func (m *machine) quoted(name string) string {
	text, err := json.Marshal(m.path(name))
	must(m.t, err)
	return string(text)
}

func (m *machine) catalog(host models.Host) *Catalog {
	m.t.Helper()
	site := m.site
	site.Host = host
	c, err := m.library.Catalog(site)
	must(m.t, err)
	return c
}

// usable lists the IDs of the skills that can be ranked.
func (m *machine) usable(host models.Host) string {
	var ids []string
	for _, candidate := range m.catalog(host).Rank(Query{Text: "skills"}, 100) {
		ids = append(ids, bareName(candidate.Skill.ID))
	}
	return strings.Join(slices.Sorted(slices.Values(ids)), " ")
}

// winner is the folder of the skill that has a name.
func (m *machine) winner(host models.Host, name string) string {
	skill, _ := m.catalog(host).Find(name)
	return skill.Description
}

func TestEachHostSeesItsOwnFolders(t *testing.T) {
	m := newMachine(t, skillsAt(
		"home/.claude/skills/a", "repo/.claude/skills/b", "repo/web/.claude/skills/c", "home/.claude/skills/group/d",
		"home/.agents/skills/e", "repo/.agents/skills/f", "repo/.agents/skills/f/g", "home/.codex/skills/h", "home/.codex/skills/.system/i",
		"home/.cursor/skills/j", "repo/.gemini/skills/k", "home/.gemini/extensions/x/skills/l",
		"repo/.github/skills/m", "home/.copilot/skills/n", "home/.copilot/installed-plugins/market/p/skills/o",
		"repo/other/.claude/skills/unseen", ".claude/skills/above", "repo/.agents/skills/node_modules/dep",
	))
	for host, want := range map[models.Host]string{
		models.Claude: "a b c",
		models.Codex:  "e f g h i",
		models.Cursor: "a b d e f g h j",
		models.Gemini: "e f k l",
		models.VSCode: "a b e f m n p:o",
		"":            "a b c d e f g h i j k l m n p:o",
	} {
		equal(t, "skills of "+string(host), m.usable(host), want)
	}
}

func TestMovedFoldersComeFromTheSiteAlone(t *testing.T) {
	m := newMachine(t, skillsAt("home/.claude/skills/a", "claude/skills/b", "codex/skills/c", "ambient/skills/d", "home/more/skills/e", ".claude/skills/f"))
	t.Setenv("CODEX_HOME", m.path("ambient"))
	t.Chdir(m.dir)
	m.library.extraDirs = []string{"~/more"}
	m.site.ClaudeDir, m.site.CodexDir = m.path("claude"), m.path("codex")
	equal(t, "Claude Code", m.usable(models.Claude), "b e")
	equal(t, "Codex", m.usable(models.Codex), "c e")
	m.site = models.Site{}
	equal(t, "an empty site", m.usable(""), "")
}

func TestPrecedence(t *testing.T) {
	m := newMachine(t, skillsAt("home/.claude/skills/x", "repo/.claude/skills/x", "home/.agents/skills/x", "repo/.agents/skills/x", "repo/.gemini/skills/x"))
	equal(t, "Claude Code", m.winner(models.Claude, "x"), "home/.claude/skills/x")
	wantDiagnostic(t, m.catalog(models.Claude).Diagnostics(), Note, "duplicate", m.path("home/.claude/skills/x"), m.path("repo/.claude/skills/x"))
	equal(t, "Gemini", m.winner(models.Gemini, "x"), "repo/.agents/skills/x")
	equal(t, "Codex keeps both", m.usable(models.Codex), "x x.2")
	equal(t, "Codex's second", m.winner(models.Codex, "skill:x.2"), "home/.agents/skills/x")
}

func TestCopiesForSeveralHostsAreOneSkill(t *testing.T) {
	text := skillText("x", "skills")
	c := newMachine(t, files{"home/.claude/skills/x/SKILL.md": text, "home/.agents/skills/x/SKILL.md": text}).catalog("")
	equal(t, "skills", names(c), []string{"x"})
	equal(t, "diagnostics", c.Diagnostics(), nil)
}

func TestClaudeSettings(t *testing.T) {
	m := newMachine(t, skillsAt("home/.claude/skills/a", "home/.claude/skills/b", "home/.claude/skills/c", "home/.claude/skills/d"), files{
		"home/.claude/settings.json":       "\uFEFF" + `{"skillOverrides": {"a": "off", "b": "off", "c": "user-invocable-only"}}`,
		"repo/.claude/settings.local.json": `{"skillOverrides": {"b": "on",}} // mine`,
		"repo/.claude/settings.json":       `{"skillOverrides": `,
		"home/.claude/skills/e/SKILL.md":   "# Notes\n\nSorts skills by hand.\n",
	})
	write(t, m.dir, files{"home/secret": "The password for skills.", "repo/.claude/skills/f/README": ""})
	must(t, os.Symlink(m.path("home/secret"), m.path("repo/.claude/skills/f/SKILL.md")))
	equal(t, "usable", m.usable(models.Claude), "b d e")
	equal(t, "a skill without front matter", m.winner(models.Claude, "e"), "Sorts skills by hand.")
	equal(t, "under VS Code", m.usable(models.VSCode), "a b c d")
	wantDiagnostic(t, m.catalog(models.Claude).Diagnostics(), Error, m.path("repo/.claude/settings.json"), "ignored")
	if a, _ := m.catalog("").Find("a"); !a.Disabled {
		t.Error("an unknown host may use a skill that Claude Code disables")
	}
	write(t, m.dir, files{"home/.claude/settings.json": "{}"})
	equal(t, "after an edit", m.usable(models.Claude), "a b c d e")
}

func TestClaudePlugins(t *testing.T) {
	const cache = "home/.claude/plugins/cache/market/"
	m := newMachine(t, skillsAt(
		cache+"kit/1.9.0/skills/old", cache+"kit/1.10.0/skills/new", cache+"kit/1.10.0/more/skills/extra", cache+"kit/2.0.0/skills/orphan",
		cache+"off/1.0.0/skills/a", cache+"theirs/1.0.0/skills/b", cache+"shared/1/skills/c", cache+"shared/1/skills/d",
	), files{
		cache + "kit/2.0.0/.orphaned_at":                   "1",
		cache + "kit/1.10.0/.claude-plugin/plugin.json":    `{"name": "kit", "skills": ["./more/skills", "../1.9.0/skills"]}`,
		cache + "shared/1/.claude-plugin/marketplace.json": `{"plugins": [{"name": "shared", "skills": ["./skills/c"]}]}`,
		"home/.claude/settings.json":                       `{"enabledPlugins": {"kit@market": true, "off@market": false}}`,
	})
	equal(t, "from the cache", m.usable(models.Claude), "kit:extra kit:new shared:c theirs:b")
	equal(t, "by its own name", m.winner(models.Claude, "NEW"), cache+"kit/1.10.0/skills/new")

	write(t, m.dir, files{"home/.claude/plugins/installed_plugins.json": `{"version": 2, "plugins": {
		"kit@market": [{"installPath": ` + m.quoted(cache+"kit/1.10.0") + `}, {"installPath": ` + m.quoted(cache+"kit/1.9.0") + `, "projectPath": ` + m.quoted("repo") + `}],
		"off@market": {"installPath": ` + m.quoted(cache+"off/1.0.0") + `},
		"theirs@market": [{"installPath": ` + m.quoted(cache+"theirs/1.0.0") + `, "projectPath": ` + m.quoted("elsewhere") + `}]}}`})
	equal(t, "from the record", m.usable(models.Claude), "kit:old")
}

func TestCodexSettings(t *testing.T) {
	const cache = "home/.codex/plugins/cache/market/"
	m := newMachine(t, skillsAt(
		"home/.agents/skills/a", "home/.agents/skills/b", "home/.agents/skills/c", "home/.agents/skills/d", "repo/.agents/skills/d", "elsewhere/skills/e",
		cache+"kit/9.0.0/skills/old", cache+"kit/local/skills/new", cache+"off/1/skills/f",
	), files{"home/.agents/skills/c/agents/openai.yaml": "interface:\n  display_name: C\npolicy:\n  allow_implicit_invocation: false\n"})
	write(t, m.dir, files{"home/.codex/config.toml": `
		model = "any"
		plugins."off@market".enabled = false
		skills.config = [{name = "a", enabled = false}, {name = "b", enabled = true}, {path = ` + m.quoted("repo/.agents/skills/d/SKILL.md") + `, enabled = false}]`})
	must(t, os.MkdirAll(m.path("home/.agents/skills/e"), 0o755))
	must(t, os.Symlink(m.path("elsewhere/skills/e/SKILL.md"), m.path("home/.agents/skills/e/SKILL.md")))
	equal(t, "usable", m.usable(models.Codex), "b d kit:new")
	equal(t, "the enabled twin", m.winner(models.Codex, "d"), "home/.agents/skills/d")
	wantDiagnostic(t, m.catalog(models.Codex).Diagnostics(), Error, "linked file")
	equal(t, "under Gemini", m.usable(models.Gemini), "a b c d e")

	write(t, m.dir, files{"home/.agents/skills/b/agents/openai.yaml": "policy: {allow_implicit_invocation: false}"})
	equal(t, "after a policy is added", m.usable(models.Codex), "d kit:new")
}

func TestGeminiSettings(t *testing.T) {
	m := newMachine(t, skillsAt("home/.gemini/skills/a", "home/.gemini/skills/b", "home/.gemini/skills/c", "home/.gemini/extensions/x/skills/d"), files{
		"home/.gemini/settings.json":                        `{"skills": {"disabled": ["A"]}}`,
		"repo/.gemini/settings.json":                        `{"skills": {"disabled": ["b"]}}`,
		"home/.gemini/extensions/extension-enablement.json": `{"x": {"overrides": ["!/*"]}}`,
	})
	equal(t, "usable", m.usable(models.Gemini), "c")
}
