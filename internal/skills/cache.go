package skills

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/buildinfo"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/skills/rank"
	"github.com/signalbox-mcp/signalbox/internal/skills/words"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	// shelfRevision is raised whenever a shelf's fields, or the way that files fill them, change.
	shelfRevision = 1
	maxCacheFiles = 256
	maxCacheBytes = 256 << 20
	cacheSuffix   = ".shelf"
)

// cache is the folder in which shelves outlive a process, or empty for none.
// It only saves time, so its failures are not reported.
type cache string

func (c cache) path(a area) string {
	format := fmt.Sprint(buildinfo.Version, shelfRevision, rank.Revision, words.Fingerprint(), a.deep)
	return filepath.Join(string(c), models.ShortHash(24, format, a.dir)+cacheSuffix)
}

// load returns nil when there is no usable shelf.
func (c cache) load(a area) *shelf {
	if c == "" {
		return nil
	}
	data, _ := os.ReadFile(c.path(a))
	return decodeShelf(data)
}

func (c cache) save(a area, s *shelf) {
	if c != "" && len(s.entries) > 0 && datadir.WritePrivate(c.path(a), s.encode()) == nil {
		c.prune()
	}
}

// prune removes the oldest shelves past the limits.
func (c cache) prune() {
	entries, _ := os.ReadDir(string(c))
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == cacheSuffix {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for i, file := range files {
		if total += file.Size(); i > 0 && (i >= maxCacheFiles || total > maxCacheBytes) {
			_ = os.Remove(filepath.Join(string(c), file.Name()))
		}
	}
}
