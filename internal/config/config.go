// Package config reads the user's settings from config/signalbox.yaml in the data directory.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/textfile"
)

const maxBytes = 256 << 10

// Config is the user's settings. Every field is optional.
type Config struct {
	// WorkspaceRoots are trusted besides the client's roots and the start directory.
	WorkspaceRoots []string `yaml:"workspace_roots"`
	// SkillDirs are searched besides the host's own skill folders.
	SkillDirs []string `yaml:"skill_dirs"`
	// Lease is how long a goal's item stays claimed without a call.
	Lease time.Duration `yaml:"lease"`
	// IdleTimeout is how long the daemon stays without a client.
	IdleTimeout time.Duration `yaml:"idle_timeout"`
	Temporal    Temporal      `yaml:"temporal"`
	// Database is a PostgreSQL URL that a team shares. Empty means SQLite in the data directory.
	Database   string     `yaml:"database"`
	Evaluation Evaluation `yaml:"evaluation"`
}

// Path is where the settings of a data directory are kept.
func Path(dir datadir.Dir) string { return dir.Path("config", "signalbox.yaml") }

// Load reads the settings, applies SIGNALBOX_* variables and fills in defaults.
func Load(dir datadir.Dir) (Config, error) {
	var cfg Config
	text, err := textfile.Read(Path(dir), maxBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return cfg, err
	}
	if err := decode(text, &cfg); err != nil {
		return cfg, fmt.Errorf("%s: %w", Path(dir), err)
	}
	cfg.Lease, cfg.IdleTimeout = cmp.Or(cfg.Lease, 2*time.Hour), cmp.Or(cfg.IdleTimeout, 30*time.Minute)
	cfg.Temporal.Address = cmp.Or(os.Getenv("SIGNALBOX_TEMPORAL_ADDRESS"), cfg.Temporal.Address)
	for _, paths := range [][]string{cfg.WorkspaceRoots, cfg.SkillDirs} {
		for i, path := range paths {
			paths[i] = Locate(dir, path)
		}
	}
	for name, adapter := range cfg.Evaluation.Adapters {
		adapter.Skills, adapter.Dir = Locate(dir, adapter.Skills), Locate(dir, adapter.Dir)
		cfg.Evaluation.Adapters[name] = adapter
	}
	return cfg, nil
}

// Locate makes a path of the settings absolute: ~/ is the home directory, and a relative path starts at the settings' folder.
// An empty one stays empty.
func Locate(dir datadir.Dir, path string) string {
	if path = datadir.ExpandHome(path); path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(Path(dir)), path)
}
