package host

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// machine is a scratch home with a project in it, and a program outside it.
type machine struct {
	*testing.T
	Target
	program Program
}

func newMachine(t *testing.T, host models.Host) *machine {
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for name, value := range map[string]string{"HOME": home, "AppData": home, "XDG_CONFIG_HOME": "", "GEMINI_CLI_HOME": ""} {
		t.Setenv(name, value)
	}
	m := &machine{T: t, Target: Target{Site: models.Site{Host: host, Home: home, Workspace: filepath.Join(home, "project")}}}
	m.program = Program{Binary: filepath.Join(t.TempDir(), "my tools", "signalbox.exe"), DataDir: datadir.Dir(t.TempDir())}
	m.write(m.program.Binary, "#!/bin/sh\nprintf '%s\\n' \"$@\"\n")
	must(t, os.Chmod(m.program.Binary, 0o755))
	must(t, os.Mkdir(m.Site.Workspace, 0o755))
	return m
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (m *machine) write(path, text string) {
	must(m.T, os.MkdirAll(filepath.Dir(path), 0o755))
	must(m.T, os.WriteFile(path, []byte(text), 0o640))
}

func (m *machine) read(path string) string {
	data, err := os.ReadFile(path)
	must(m.T, err)
	return string(data)
}

// tree is every path in the home, with its mode and content.
func (m *machine) tree() map[string]string {
	tree := map[string]string{}
	must(m.T, filepath.Walk(m.Site.Home, func(path string, info fs.FileInfo, err error) error {
		if tree[path] = info.Mode().String(); info.Mode().IsRegular() {
			tree[path] += m.read(path)
		}
		return err
	}))
	return tree
}

func (m *machine) apply(changes *Changes, err error) string {
	m.Helper()
	must(m.T, err)
	must(m.T, changes.Apply())
	return changes.Diff()
}

func (m *machine) install() string   { return m.apply(Install(m.Target, m.program)) }
func (m *machine) uninstall() string { return m.apply(Uninstall(m.Target, m.program.DataDir)) }

func (m *machine) unchangedSince(before map[string]string) {
	m.Helper()
	if diff := cmp.Diff(before, m.tree()); diff != "" {
		m.Errorf("the home changed:\n%s", diff)
	}
}

const (
	usersJSON = `{
    // my settings
    "mcpServers": {"other": {"command": "x"}},
    "servers": {},
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "notify hook claude"}]}, // ring
        ],
        "disabled": ["x"]
    },
    "apiKey": "hunter2" // rotate
}
`
	usersTOML = "# my settings\nmodel = \"x\" # why\n\n[mcp_servers.other]\ncommand = \"x\"\n"
)

func TestInstallIsRepeatableAndUninstallRestoresEveryByte(t *testing.T) {
	starts := map[string]func(text string) string{
		"no files":    nil,
		"blank files": func(string) string { return "" },
		"in use":      func(text string) string { return text },
		"from Notepad": func(text string) string {
			return byteOrderMark + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\r\n")
		},
	}
	for _, host := range models.Hosts {
		for _, project := range []bool{false, true} {
			for start, save := range starts {
				t.Run(Target{models.Site{Host: host}, project}.Command(start), func(t *testing.T) {
					m := newMachine(t, host)
					m.Project = project
					l := m.layout()
					for _, path := range []string{l.server, l.hooks} {
						if text := map[string]string{".json": usersJSON, ".toml": usersTOML}[filepath.Ext(path)]; save != nil {
							m.write(path, save(text))
						}
					}
					before := m.tree()
					dryRun, err := Install(m.Target, m.program)
					must(t, err)
					m.unchangedSince(before)

					if diff := m.install(); diff != dryRun.Diff() || strings.Contains(diff, "hunter2") {
						t.Errorf("the diff differs from the dry run's, or shows a key:\n%s", diff)
					}
					settings, err := readText(l.server)
					must(t, err)
					entry, err := readServer(host, settings)
					must(t, err)
					if diff := cmp.Diff([]string{m.program.Binary, "mcp", "--data-dir", string(m.program.DataDir)}, append([]string{entry.Command}, entry.Args...)); diff != "" {
						t.Error(diff)
					}
					if diff := m.install(); diff != "" {
						t.Errorf("a second install changed:\n%s", diff)
					}
					m.uninstall()
					m.unchangedSince(before)
					if diff := m.uninstall(); diff != "" {
						t.Errorf("a second uninstall changed:\n%s", diff)
					}
				})
			}
		}
	}
}

func TestAMovedBinaryReplacesItsEntriesAndKeepsTheUsersAdditions(t *testing.T) {
	for _, host := range []models.Host{models.Claude, models.Codex, models.Cursor, models.VSCode} {
		m := newMachine(t, host)
		m.install()
		l := m.layout()
		m.write(l.server, strings.Replace(m.read(l.server), `"mcp",`, `"mcp", "--tools", "core",`, 1))
		m.write(l.hooks, strings.Replace(m.read(l.hooks), "\n    ]", `, {"hooks": [{"command": "mine"}]}]`, 1))
		m.program.Binary = filepath.Join(t.TempDir(), "sb")
		m.install()
		server, hooks := m.read(l.server), m.read(l.hooks)
		if strings.Contains(server+hooks, "my tools") || !strings.Contains(server, `"core"`) || strings.Index(hooks, "sb hook") > strings.Index(hooks, "mine") {
			t.Errorf("%s\n%s", server, hooks)
		}
		m.uninstall()
		if hooks := m.read(l.hooks); strings.Contains(hooks, "sb hook") || !strings.Contains(hooks, "mine") {
			t.Error(hooks)
		}
	}
}

func TestADiffHidesTheValuesBesideAChange(t *testing.T) {
	for _, settings := range []string{
		`{"mcpServers":{"db":{"args":["postgres://u:hunter2@h"]}},"pat":"hunter2"}`,
		"{\n  \"env\": {\"DATABASE_URL\": \"postgres://u:hunter2@h\"}\n}\n",
	} {
		m := newMachine(t, models.Gemini)
		m.write(m.layout().server, settings)
		for _, diff := range []string{m.install(), m.uninstall()} {
			if strings.Contains(diff, "hunter2") || !strings.Contains(diff, `"--data-dir"`) {
				t.Error(diff)
			}
		}
	}
}

func TestCursorsHooksAreAFlatListWithAVersion(t *testing.T) {
	got, err := setHooks(models.Cursor, `{"hooks":{"stop":[{"command":"mine"}]}}`, subscriptions(models.Cursor, Program{Binary: "signalbox"})[2:])
	if err != nil || !strings.Contains(got, `[{"command":"mine"}, {"type":"command","command":"`) || !strings.Contains(got, `"version": 1`) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestUninstallLeavesAHandlerThatSharesOurGroup(t *testing.T) {
	got, err := setHooks(models.Claude, `{"hooks":{"Stop":[{"hooks":[{"command":"signalbox hook claude"},{"command":"mine"}]}]}}`, nil)
	if want := `{"hooks":{"Stop":[{"hooks":[{"command":"mine"}]}]}}`; err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAFileThatCannotBeEditedStopsTheWholeInstall(t *testing.T) {
	for cause, spoil := range map[string]func(*machine, layout){
		"not valid JSON: line 2":  func(m *machine, l layout) { m.write(l.hooks, "{\n oops") },
		"not valid TOML: line 1":  func(m *machine, l layout) { m.write(l.server, "a = ") },
		"no JSON object":          func(m *machine, l layout) { m.write(l.hooks, "[]") },
		"not a list of hooks":     func(m *machine, l layout) { m.write(l.hooks, `{"hooks": {"Stop": {}}}`) },
		"UTF-16":                  func(m *machine, l layout) { m.write(l.hooks, "\xff\xfe{\x00}\x00") },
		"written inline":          func(m *machine, l layout) { m.write(l.server, "mcp_servers = {}") },
		"another server":          func(m *machine, l layout) { m.write(l.server, "[mcp_servers.signalbox]\nurl = 'x'") },
		"did not install":         func(m *machine, l layout) { m.write(l.skill, "my own skill") },
		"is not a regular file":   func(m *machine, l layout) { must(m.T, os.MkdirAll(l.hooks, 0o755)) },
		"hooks.json: it is read-": func(m *machine, l layout) { m.write(l.hooks, "{}"); must(m.T, os.Chmod(l.hooks, 0o444)) },
	} {
		t.Run(cause, func(t *testing.T) {
			m := newMachine(t, models.Codex)
			spoil(m, m.layout())
			if _, err := Install(m.Target, m.program); !models.Refused(err, models.InvalidArguments) || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAFailedWriteTakesBackTheEarlierOnes(t *testing.T) {
	m := newMachine(t, models.Claude)
	m.write(m.layout().server, usersJSON)
	changes, err := Install(m.Target, m.program)
	must(t, err)
	m.write(filepath.Dir(m.layout().skill), "in the way")
	before := m.tree()
	if changes.Apply() == nil {
		t.Fatal("the skill cannot have been written")
	}
	m.unchangedSince(before)
}

func TestLinkedDotfilesStayLinksAndHookPathsSurviveTheShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and sh")
	}
	m := newMachine(t, models.Claude)
	dotfile := filepath.Join(m.Site.Home, "dotfiles", "claude.json")
	m.write(dotfile, "{}\n")
	must(t, os.Symlink(dotfile, m.layout().server))
	before := m.tree()
	m.install()
	if !strings.Contains(m.read(dotfile), "mcpServers") {
		t.Error("the link's target was not edited")
	}
	m.uninstall()
	m.unchangedSince(before)

	m.program.DataDir = `/it's "$HOME" & ` + "`more`"
	command := m.program.hookCommand(models.Claude)
	out, err := exec.Command("sh", "-c", command).Output()
	if want := "hook\nclaude\n--data-dir\n" + string(m.program.DataDir) + "\n"; err != nil || string(out) != want || !isHookCommand(command, models.Claude) {
		t.Errorf("%s printed %q, %v", command, out, err)
	}
}

func TestMovedHostFoldersAreFollowed(t *testing.T) {
	m := newMachine(t, models.Claude)
	m.Site.ClaudeDir = t.TempDir()
	before := m.tree()
	m.install()
	m.unchangedSince(before)
	for _, path := range []string{".claude.json", "settings.json", "skills/signalbox/SKILL.md"} {
		m.read(filepath.Join(m.Site.ClaudeDir, path))
	}
	m.uninstall()
	if left, err := os.ReadDir(m.Site.ClaudeDir); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}

func TestSkillOnlyInstallsOneLabelledFile(t *testing.T) {
	m := newMachine(t, models.Claude)
	before := m.tree()
	if diff := m.apply(InstallSkill(m.Target)); strings.Count(diff, "+++ ") != 1 || !strings.Contains(m.read(m.layout().skill), "skill-only-fallback") {
		t.Error(diff)
	}
	if found := Diagnose(m.Site, m.program.DataDir); len(found) != 1 || len(found[0].Problems) > 0 {
		t.Errorf("%+v", found)
	}
	m.install()
	if _, err := InstallSkill(m.Target); !models.Refused(err, models.InvalidArguments) {
		t.Errorf("the fallback skill may replace a full install's: %v", err)
	}
	m.uninstall()
	m.unchangedSince(before)
}

func TestGoRunBinariesAreRefused(t *testing.T) {
	for path, temporary := range map[string]bool{
		"/tmp/go-build2741/b001/exe/signalbox":                             true,
		"/home/a/.cache/x/3f/" + strings.Repeat("3f", 32) + "-d/signalbox": true,
		"/home/a/go/bin/signalbox":                                         false,
		"/home/a/go-build/signalbox":                                       false,
	} {
		if err := refuseTemporary(path); (err != nil) != temporary {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestDiagnoseNamesWhatBrokeAndInstallMendsIt(t *testing.T) {
	for problem, spoil := range map[string]func(*machine, layout){
		"is missing or cannot be run": func(m *machine, _ layout) {
			must(m.T, os.Rename(m.program.Binary, m.program.Binary+".exe"))
			m.program.Binary += ".exe"
		},
		"see different runs":       func(m *machine, _ layout) { m.program.DataDir = datadir.Dir(m.TempDir()) },
		"SKILL.md is missing":      func(m *machine, l layout) { must(m.T, os.Remove(l.skill)) },
		"not the one":              func(m *machine, l layout) { m.write(l.skill, fallbackSkill) },
		"does not list the server": func(m *machine, l layout) { m.write(l.server, "{}") },
		"does not list the hooks":  func(m *machine, l layout) { m.write(l.hooks, "{}") },
		"are incomplete":           func(m *machine, l layout) { m.write(l.hooks, strings.Replace(m.read(l.hooks), "Stop", "Halt", 1)) },
	} {
		t.Run(problem, func(t *testing.T) {
			m := newMachine(t, models.Claude)
			m.Project = true
			m.install()
			spoil(m, m.layout())
			found := Diagnose(m.Site, m.program.DataDir)
			if len(found) != 1 || len(found[0].Problems) != 1 || !strings.Contains(found[0].Problems[0], problem) || found[0].Fix != "Run `signalbox install claude --project`." {
				t.Errorf("%+v", found)
			}
			m.install()
			if found := Diagnose(m.Site, m.program.DataDir); len(found) != 1 || len(found[0].Problems) > 0 {
				t.Errorf("after installing again: %+v", found)
			}
		})
	}
}
