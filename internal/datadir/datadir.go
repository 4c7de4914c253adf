// Package datadir locates the data directory and writes private files in it.
package datadir

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"
	"github.com/moby/sys/atomicwriter"

	"github.com/signalbox-mcp/signalbox/models"
)

// Dir is the absolute path of a data directory, which need not exist yet.
type Dir string

// Resolve picks the flag, else SIGNALBOX_DATA_DIR, else the platform's state directory.
func Resolve(flag string) (Dir, error) {
	path, err := filepath.Abs(ExpandHome(cmp.Or(flag, os.Getenv("SIGNALBOX_DATA_DIR"), filepath.Join(xdg.StateHome, "signalbox"))))
	return Dir(path), err
}

// ExpandHome reads a leading ~/ as the home directory. No shell does that for a path in a host's settings, or in ours.
func ExpandHome(path string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}

// Path is a path inside the directory.
func (d Dir) Path(elem ...string) string {
	return filepath.Join(string(d), filepath.Join(elem...))
}

// MachineID names this data directory among those that share a Temporal cluster.
func (d Dir) MachineID() (string, error) {
	id, err := ReadOrCreate(d.Path("machine-id"), func() ([]byte, error) {
		return []byte(strings.ToLower(rand.Text()[:10])), nil
	})
	return strings.TrimSpace(string(id)), err
}

// Unwritable is the refusal for a full, read-only or failing disk.
func (d Dir) Unwritable(cause error) error {
	return models.Refuse(models.EngineUnavailable, "%s cannot be written: %v", d, cause).
		Try("Free some disk space or make the directory writable, then repeat the call. Nothing is lost.")
}

// WritePrivate atomically replaces a file that only the user may read, making its folders as needed.
func WritePrivate(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicwriter.WriteFile(path, data, 0o600)
}

// ReadOrCreate reads a private file, generating it first if it is missing.
// Racing processes all get the same content.
func ReadOrCreate(path string, generate func() ([]byte, error)) ([]byte, error) {
	data, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if data, err = generate(); err != nil {
		return nil, err
	}
	draft := path + "." + rand.Text()
	if err := WritePrivate(draft, data); err != nil {
		return nil, err
	}
	defer os.Remove(draft)
	// Unlike a rename, a link never replaces the winner's file.
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.ReadFile(path)
}
