package checks

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/workspace"
	"github.com/signalbox-mcp/signalbox/models"
)

const sample = `checks:
  - {id: tests, run: go test ./..., gates: [implement, verify], timeout: 10m}
  - {id: lint, run: make lint, gates: [docs-ready, api]}
approvals: [release]
`

var (
	verify  = Target{PhaseID: "verify", Stage: models.Verify, ExitGate: "verify-done"}
	release = Target{PhaseID: "ship", Stage: models.Release, ExitGate: "ship-done"}
)

type fixture struct {
	*testing.T
	dir  datadir.Dir
	root string
}

func setup(t *testing.T) fixture {
	base, err := workspace.Canonical(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	f := fixture{t, datadir.Dir(filepath.Join(base, "data")), filepath.Join(base, "repo")}
	f.write("README", "hello\n")
	f.git("init", "-q")
	return f
}

func at(root string) models.Site { return workspace.Site(root, root, "") }

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) write(name, text string) {
	f.Helper()
	f.must(datadir.WritePrivate(filepath.Join(f.root, name), []byte(text)))
}

func (f fixture) git(args ...string) string {
	f.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = f.root, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (f fixture) trust(text string) {
	f.Helper()
	f.write(FileName, text)
	rules, err := Read(f.root)
	f.must(err)
	f.must(Trust(f.dir, f.root, rules, os.Getenv("PATH")))
}

func (f fixture) wantCommands(root string, target Target, want string) {
	f.Helper()
	found, err := Trusted(f.dir, at(root), target)
	f.must(err)
	var commands []string
	for _, check := range found {
		commands = append(commands, check.Run)
	}
	if got := strings.Join(commands, "; "); got != want {
		f.Errorf("checks on %v in %s: got %q, want %q", target, root, got, want)
	}
}

func (f fixture) wantNotice(want string) {
	f.Helper()
	if got := Notice(f.dir, at(f.root)); !strings.Contains(got, want) || (want == "" && got != "") {
		f.Errorf("notice %q, want %q", got, want)
	}
}

func (f fixture) wantApproval(root string, target Target, want bool) {
	f.Helper()
	if got, err := Approvals(f.dir, at(root), nil); target.NamedIn(got) != want || err != nil {
		f.Errorf("approval of %v in %s: got %v, %v", target, root, got, err)
	}
}

func TestOnlyTheTrustedCopyCounts(t *testing.T) {
	f := setup(t)
	f.wantNotice("")
	f.write(FileName, sample)
	f.wantCommands(f.root, verify, "")
	f.wantNotice("do not run until")

	f.trust(sample)
	f.write(FileName, "# a comment is no change\n"+sample)
	f.wantNotice("")
	for text, notice := range map[string]string{"checks: [{id: tests, run: true}]": "has changed;", "": "has changed;", "checks: [": "is invalid"} {
		f.write(FileName, text)
		f.wantCommands(f.root, verify, "go test ./...")
		f.wantApproval(f.root, release, true)
		f.wantApproval(f.root, verify, false)
		f.wantNotice(notice)
	}
	f.must(os.Remove(filepath.Join(f.root, FileName)))
	f.wantCommands(f.root, verify, "go test ./...")
	f.wantNotice("is missing")

	if folder, err := Revoke(f.dir, filepath.Join(f.root, ".signalbox")); folder != f.root || err != nil {
		t.Fatalf("revoked %q, %v", folder, err)
	}
	f.wantCommands(f.root, verify, "")
	f.wantApproval(f.root, release, false)
}

func TestGatesNameStagesPhasesAndExitGates(t *testing.T) {
	f := setup(t)
	f.trust(sample)
	f.wantCommands(f.root, Target{PhaseID: "single-work", Stage: models.Implement, ExitGate: "done"}, "go test ./...")
	f.wantCommands(f.root, Target{PhaseID: "write", Stage: models.Document, ExitGate: "docs-ready"}, "make lint")
	f.wantCommands(f.root, Target{PhaseID: "API", Stage: models.Verify, ExitGate: "done"}, "go test ./...; make lint")
	f.wantCommands(f.root, release, "")
	f.trust(`checks: [{id: a, run: x, gates: ["*"]}, {id: b, run: y}]`)
	f.wantCommands(f.root, release, "x; y")
}

func TestApprovalsApplyWithoutTrust(t *testing.T) {
	f := setup(t)
	f.write(FileName, "approvals: [Release]")
	f.write("web/index.html", "")
	f.wantApproval(f.root, release, true)
	f.wantApproval(filepath.Join(f.root, "web"), release, true)
	f.wantApproval(f.root, verify, false)
	f.wantNotice("")

	f.write(FileName, "\naprovals: [release]")
	if _, err := Approvals(f.dir, at(f.root), nil); !models.Refused(err, models.InvalidArguments) || !strings.Contains(err.Error(), "checks.yaml:2") {
		t.Errorf("got %v", err)
	}
}

func TestTrustReachesWorktreesAndSubfoldersButNotClones(t *testing.T) {
	f := setup(t)
	f.trust(sample)
	f.git("add", "-A")
	f.git("commit", "-qm", "first")
	f.git("worktree", "add", "-q", "../worktree")
	f.git("clone", "-q", ".", "../repo-clone")
	f.git("init", "-q", "nested")
	for folder, want := range map[string]string{
		"../worktree": "go test ./...", "../worktree/.signalbox": "go test ./...", ".signalbox": "go test ./...", "nested": "go test ./...",
		"../repo-clone": "", "..": "",
	} {
		f.wantCommands(filepath.Join(f.root, folder), verify, want)
	}
}

func TestADamagedCopyIsAnError(t *testing.T) {
	f := setup(t)
	for _, damage := range []string{"", "{}", "null", `{"format": 1, "checks": [`} {
		f.must(datadir.WritePrivate(copyPath(f.dir, f.root), []byte(damage)))
		_, checksErr := Trusted(f.dir, at(f.root), verify)
		_, approvalErr := Approvals(f.dir, at(f.root), nil)
		if !models.Refused(checksErr, models.StateConflict) || !models.Refused(approvalErr, models.StateConflict) {
			t.Errorf("%q: got %v and %v", damage, checksErr, approvalErr)
		}
	}
	f.trust(sample)
	f.wantCommands(f.root, verify, "go test ./...")
}

func TestFolderIsTheNearestProposalAndNeverHome(t *testing.T) {
	f := setup(t)
	f.write("web/"+FileName, sample)
	f.write("web/src/app.js", "")
	f.write("api/main.go", "")
	for start, want := range map[string]string{"web/src": "web", "api": "."} {
		if got, err := Folder(filepath.Join(f.root, start)); got != filepath.Join(f.root, want) || err != nil {
			t.Errorf("from %s: got %q, %v", start, got, err)
		}
	}
	t.Setenv("HOME", f.root)
	t.Setenv("USERPROFILE", f.root)
	if got, err := Folder(f.root); err == nil {
		t.Errorf("offered to trust the home directory %s", got)
	}
}

func TestSuggestionsReadBackAsWritten(t *testing.T) {
	for _, c := range []struct{ file, text, lock, want string }{
		{"go.mod", "", "go.sum", "go test ./..."},
		{"Cargo.toml", "", "Cargo.lock", "cargo test"},
		{"pyproject.toml", "", "uv.lock", "uv run pytest"},
		{"package.json", `{"scripts": {"test": "vitest"}}`, "pnpm-lock.yaml", "pnpm test"},
		{"package.json", `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`, "package-lock.json", ""},
	} {
		f := setup(t)
		f.write(c.file, c.text)
		f.write(c.lock, "")
		rules := Suggest(f.root)
		f.must(WriteSuggested(f.root, rules))
		f.must(Trust(f.dir, f.root, rules, ""))
		f.wantCommands(f.root, verify, c.want)
		f.wantNotice("")
	}
}
