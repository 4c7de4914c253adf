package config

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
)

func load(t *testing.T, text string) (datadir.Dir, Config, error) {
	t.Helper()
	dir := datadir.Dir(t.TempDir())
	if err := datadir.WritePrivate(Path(dir), []byte(text)); err != nil {
		t.Fatal(err)
	}
	cfg, err := Load(dir)
	return dir, cfg, err
}

func TestDefaultsHoldHoweverLittleIsSaid(t *testing.T) {
	for _, text := range []string{"", "# nothing\n", "\uFEFF---\r\n", "lease:\nskill_dirs: []", "---\nskill_dirs: []\n---\n", "# top\n---\nskill_dirs: [a]\n...\n"} {
		if _, cfg, err := load(t, text); err != nil || cfg.Lease != 2*time.Hour || cfg.IdleTimeout != 30*time.Minute {
			t.Errorf("%q: lease %v, idle %v, %v", text, cfg.Lease, cfg.IdleTimeout, err)
		}
	}
}

func TestPathsDoNotDependOnTheWorkingDirectory(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	dir, cfg, err := load(t, "workspace_roots: [~/code, more]")
	if want := []string{filepath.Join(home, "code"), dir.Path("config", "more")}; err != nil || !slices.Equal(cfg.WorkspaceRoots, want) {
		t.Errorf("got %v, %v; want %v", cfg.WorkspaceRoots, err, want)
	}
	dir, cfg, err = load(t, "evaluation: {adapters: {a: {skills: ~/skills, dir: work}}}")
	if got := cfg.Evaluation.Adapters["a"]; err != nil || got.Skills != filepath.Join(home, "skills") || got.Dir != dir.Path("config", "work") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBadSettingsNameTheirCause(t *testing.T) {
	for text, cause := range map[string]string{
		"leese: 1h": "leese", "lease: soon": "soon", "lease: -1h": "positive", "workspace_roots: !!str x": "tag", "workspace_roots: [~]": "empty",
		"lease: 30": "[1:8] this value must be a duration", "temporal: {encrypt: no}": "true or false", "lease: 1h\n---\nidle_timeout: 1h": "---",
	} {
		if _, _, err := load(t, text); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "signalbox.yaml") {
			t.Errorf("%q: %v", text, err)
		}
	}
}
