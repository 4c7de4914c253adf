package checks

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/textfile"
	"github.com/signalbox-mcp/signalbox/models"
)

// Suggest offers the obvious check for each Go, Node, Python or Rust project in a folder.
func Suggest(folder string) Rules {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			_, err := os.Stat(filepath.Join(folder, name))
			return err == nil
		})
	}
	var rules Rules
	offer := func(id, command string) {
		rules.Checks = append(rules.Checks, GatedCheck{
			Check: models.Check{ID: id, Run: command, Timeout: defaultTimeout},
			Gates: []string{string(models.Implement), string(models.Verify)},
		})
	}
	if has("go.mod") {
		offer("go-tests", "go test ./...")
	}
	if hasTestScript(filepath.Join(folder, "package.json")) {
		offer("node-tests", nodeCommand(has))
	}
	if has("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt") {
		offer("python-tests", pythonCommand(has))
	}
	if has("Cargo.toml") {
		offer("rust-tests", "cargo test")
	}
	if len(rules.Checks) == 1 {
		rules.Checks[0].ID = "tests"
	}
	return rules
}

func hasTestScript(path string) bool {
	var manifest struct{ Scripts struct{ Test string } }
	text, _ := textfile.Read(path, 1<<20)
	// `npm init` writes a test script that always fails.
	return json.Unmarshal([]byte(text), &manifest) == nil &&
		manifest.Scripts.Test != "" && !strings.Contains(manifest.Scripts.Test, "no test specified")
}

func nodeCommand(has func(...string) bool) string {
	switch {
	case has("pnpm-lock.yaml"):
		return "pnpm test"
	case has("yarn.lock"):
		return "yarn test"
	case has("bun.lock", "bun.lockb"):
		return "bun run test"
	}
	return "npm test"
}

func pythonCommand(has func(...string) bool) string {
	switch {
	case has("uv.lock"):
		return "uv run pytest"
	case has("poetry.lock"):
		return "poetry run pytest"
	case has(".venv/bin/python"):
		return ".venv/bin/python -m pytest"
	case has(".venv/Scripts/python.exe"):
		return `.venv\Scripts\python -m pytest`
	case runtime.GOOS == "windows":
		return "python -m pytest"
	}
	return "python3 -m pytest"
}

// WriteSuggested saves what Suggest offered as the folder's checks file, for people to edit and share.
func WriteSuggested(folder string, rules Rules) error {
	text := []byte("# Checks run only after `signalbox trust`. Run it again after you edit this file.\nchecks:\n")
	for _, check := range rules.Checks {
		text = fmt.Appendf(text, "  - id: %s\n    run: %s\n    gates: [%s]\n    timeout: %.0fm\n",
			check.ID, check.Run, strings.Join(check.Gates, ", "), check.Timeout.Minutes())
	}
	// A cloned repository's .signalbox may be a link to somewhere else.
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(FileName), 0o755); err != nil {
		return err
	}
	return root.WriteFile(FileName, text, 0o644)
}
