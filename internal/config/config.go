// Package config reads the user's settings from config/signalbox.yaml in the data directory.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/goccy/go-yaml"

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
	cfg := Config{Lease: 2 * time.Hour, IdleTimeout: 30 * time.Minute}
	text, err := textfile.Read(Path(dir), maxBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return cfg, err
	}
	if err := yaml.UnmarshalWithOptions([]byte(text), &cfg, yaml.Strict()); err != nil {
		return cfg, fmt.Errorf("%s: %s", Path(dir), yaml.FormatError(err, false, false))
	}
	cfg.Temporal.Address = cmp.Or(os.Getenv("SIGNALBOX_TEMPORAL_ADDRESS"), cfg.Temporal.Address)
	return cfg, nil
}
