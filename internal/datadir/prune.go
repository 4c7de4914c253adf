package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Keep bounds what a folder holds. A Bytes or Since of zero is no bound.
type Keep struct {
	Entries int
	Bytes   int64
	Since   time.Time
}

// Prune removes a folder's oldest entries until it is within the bounds.
func Prune(folder string, keep Keep) error {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var found []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			found = append(found, info)
		}
	}
	slices.SortFunc(found, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for i, info := range found {
		total += info.Size()
		if i >= keep.Entries || (keep.Bytes > 0 && total > keep.Bytes) || info.ModTime().Before(keep.Since) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(folder, info.Name())))
		}
	}
	return err
}
