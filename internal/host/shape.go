package host

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// shape is what removing our entries cannot tell by itself: that a file or a
// list was there, empty, before the install. With it uninstall restores every byte.
type shape struct {
	// Stripped is the digest of the text to which Edits apply.
	Stripped string       `json:"stripped"`
	Edits    []udiff.Edit `json:"edits"`
}

func (f *file) shapePath(dir datadir.Dir) string {
	return dir.Path("hosts", "installs", models.ShortHash(32, f.path)+".json")
}

func (f *file) rememberShape(dir datadir.Dir, strip func(string) (string, error)) {
	if clean, err := strip(f.before); !f.existed || err != nil || clean != f.before {
		return
	}
	stripped, err := strip(f.after)
	if err != nil || stripped == f.before && !holdsNothing(stripped) {
		return
	}
	f.keepShape = func() error {
		return datadir.WritePrivate(f.shapePath(dir), models.JSON(shape{models.Digest([]byte(stripped)), udiff.Strings(stripped, f.before)}))
	}
}

// restoreShape finishes an uninstall: a file that nobody has edited since becomes what it was, and one that we made goes.
func (f *file) restoreShape(dir datadir.Dir) {
	if !f.changed() {
		return
	}
	f.keepShape = func() error { return os.RemoveAll(f.shapePath(dir)) }
	var s shape
	if data, err := os.ReadFile(f.shapePath(dir)); err == nil && json.Unmarshal(data, &s) == nil && s.Stripped == models.Digest([]byte(f.after)) {
		if original, err := udiff.Apply(f.after, s.Edits); err == nil {
			f.after = original
			return
		}
	}
	f.remove = holdsNothing(f.after) && (!f.isLink() || filepath.Ext(f.path) == ".md")
}

func holdsNothing(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || text == "{}"
}
