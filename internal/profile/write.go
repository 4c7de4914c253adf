package profile

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// DefaultRevisions is how many revisions of a profile are kept unless a policy says otherwise.
const DefaultRevisions = 20

// Write replaces a profile file if it is still as it was read, and records a revision.
type Write struct {
	// Revision gives the place, time, cause, digests of the decision, and the new Text. Empty text removes the file.
	Revision Revision
	// Expected is the text that the file must have now.
	Expected string
	// Keep is how many revisions of the file remain. Zero keeps them all.
	Keep int
}

// Commit does the write. A crash at any step leaves the old file or the new
// one, and the last revision holds that same text.
func (w Write) Commit(dir datadir.Dir) (Revision, error) { return w.commit(dir, func() {}) }

// commit calls reached before and after each step that changes a file.
func (w Write) commit(dir datadir.Dir, reached func()) (Revision, error) {
	if err := os.MkdirAll(revisionsFolder(dir), 0o700); err != nil {
		return Revision{}, err
	}
	lock := flock.New(filepath.Join(revisionsFolder(dir), "lock"))
	if err := lock.Lock(); err != nil {
		return Revision{}, err
	}
	defer lock.Close()

	history, next, err := w.prepare(dir)
	if err != nil {
		return Revision{}, err
	}
	path, kept := ledgerPath(dir, next.Place), append(history, next)
	if w.Keep > 0 {
		kept = kept[max(0, len(kept)-w.Keep):]
	}
	for _, step := range []func() error{
		func() error { return datadir.WritePrivate(path, models.JSON(ledger{history, &next})) },
		func() error {
			// An editor takes no lock, so look again at the last moment.
			if _, err := w.current(); err != nil {
				return err
			}
			return next.replace(next.Text)
		},
		func() error { return datadir.WritePrivate(path, models.JSON(ledger{Revisions: kept})) },
	} {
		reached()
		if err := step(); err != nil {
			return Revision{}, err
		}
	}
	reached()
	return next, nil
}

func (w Write) current() (File, error) {
	file, err := w.Revision.Read()
	if err == nil && file.Text != w.Expected {
		err = models.Refuse(models.StateConflict, "%s has changed since it was read", w.Revision.Path).Try("Preview the change again.")
	}
	return file, err
}

// prepare returns the revisions up to the file's present state, and the one to follow them.
func (w Write) prepare(dir datadir.Dir) (history []Revision, next Revision, err error) {
	place := w.Revision.Place
	from, err := w.current()
	if err != nil {
		return nil, next, err
	}
	to, err := place.FileOf(w.Revision.Text)
	if err != nil {
		return nil, next, err
	}
	if place.Source == models.FromPersonal && from.Profile == nil {
		if _, err := personalPlaces(dir, 1); err != nil {
			return nil, next, err
		}
	}
	if history, err = readLedger(ledgerPath(dir, place)); err != nil {
		return nil, next, err
	}
	var last File
	if len(history) > 0 {
		if last, err = place.FileOf(history[len(history)-1].Text); err != nil {
			return nil, next, err
		}
	}
	if len(history) == 0 || last.Text != from.Text {
		history = append(history, Revision{Place: place, At: w.Revision.At, Cause: Found}.after(history, last, from))
	}
	return history, w.Revision.after(history, from, to), nil
}

func (p Place) replace(text string) error {
	folder := filepath.Dir(p.Path)
	if info, err := os.Lstat(folder); p.Source == models.FromWorkspace && err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return invalid(folder, "%s is a symbolic link, which could lead out of the workspace", folder)
	}
	switch {
	case text == "":
		return os.Remove(p.Path)
	case p.Source != models.FromWorkspace:
		return datadir.WritePrivate(p.Path, []byte(text))
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(p.Path); err == nil {
		mode = info.Mode().Perm()
	}
	return atomicwriter.WriteFile(p.Path, []byte(text), mode)
}
