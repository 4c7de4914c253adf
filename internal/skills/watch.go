package skills

import (
	"errors"
	"io/fs"
	"os"
	"time"
)

// stamp is what changes when a file or a folder's listing does. It is zero for what is missing.
type stamp struct{ size, modified, changed, inode int64 }

type watched struct {
	path  string
	stamp stamp
}

// A watch records every path that a result depends on, so that one stat each proves that it still holds.
type watch struct {
	paths []watched
	// unsettled is true when a path changed so lately that a further change could get the same time, or could not be read for now.
	unsettled bool
}

// add must come before the path is read. It reports whether the path exists.
func (w *watch) add(path string) bool {
	now, found := time.Now(), stampOf(path)
	tick := 20 * time.Millisecond
	if found.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second // FAT and some network file systems
	}
	w.unsettled = w.unsettled || now.Sub(time.Unix(0, found.changed)).Abs() < tick
	w.paths = append(w.paths, watched{path, found})
	return found != stamp{}
}

// failed takes in an error from reading. One that may pass by itself, such as too many open files, must not be remembered.
func (w *watch) failed(err error) {
	_, fromSystem := errors.AsType[*fs.PathError](err)
	w.unsettled = w.unsettled || fromSystem && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist)
}

func (w *watch) holds() bool {
	if w.unsettled {
		return false
	}
	for _, p := range w.paths {
		if stampOf(p.path) != p.stamp {
			return false
		}
	}
	return true
}

// cause is an error without the path that a diagnostic already gives.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
