package skills

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/signalbox-mcp/signalbox/internal/textfile"
	"github.com/signalbox-mcp/signalbox/internal/workspace"
	"github.com/signalbox-mcp/signalbox/models"
)

const maxSettingsBytes = 4 << 20

// root is an area as one host sees it.
type root struct {
	area
	// plugin comes before the names of the skills here.
	plugin string
	// lenient is true when a skill needs no description.
	lenient bool
}

// discovery is where a host looks for skills, the winner of a name first, and what its settings turn off.
type discovery struct {
	site        models.Site
	systemRoot  string
	watch       watch
	diagnostics diagnostics
	roots       []root
	// disabled and manualOnly hold names in lower case, and disabledPaths the real paths of skill files.
	disabled, manualOnly, disabledPaths []string
}

// add appends a root that exists. A folder that two hosts share is searched as the more thorough one does.
func (d *discovery) add(r root) {
	if r.dir == "" {
		return
	}
	if i := slices.IndexFunc(d.roots, func(other root) bool { return other.dir == r.dir }); i >= 0 {
		d.roots[i].deep = d.roots[i].deep || r.deep
	} else if !slices.ContainsFunc(d.watch.paths, func(w watched) bool { return w.path == r.dir && w.stamp == stamp{} }) && d.watch.add(r.dir) {
		d.roots = append(d.roots, r)
	}
}

// addEach adds the skills folder under each of the named folders of each base.
func (d *discovery) addEach(like root, bases []string, names ...string) {
	for _, base := range bases {
		for _, name := range names {
			like.dir = under(base, name, "skills")
			d.add(like)
		}
	}
}

// findExtra adds a folder from the user's own configuration.
func (d *discovery) findExtra(dir string) {
	path := d.resolve(dir, d.site.Workspace)
	if d.add(root{area: area{path, true}}); filepath.IsAbs(dir) && !isDir(path) {
		d.diagnostics.add(Warning, path, "skill_dirs names this folder, but it does not exist")
	}
}

// resolve makes a path from a settings file absolute.
func (d *discovery) resolve(path, base string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		return under(d.site.Home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return under(base, path)
}

// under joins a path, or is empty when base is: a site without a home must not reach the current directory.
func under(base string, elem ...string) string {
	if base == "" {
		return ""
	}
	return filepath.Join(base, filepath.Join(elem...))
}

// projectDirs leads from the folder that the agent started in up to the workspace.
func (d *discovery) projectDirs() []string {
	var dirs []string
	for dir := d.site.StartDir; dir != "" && dir != d.site.Workspace && dir != filepath.Dir(dir) && workspace.Contains(d.site.Workspace, dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return append(dirs, d.site.Workspace)
}

// subfolders lists the names of the folders in dir that are not hidden.
func (d *discovery) subfolders(dir string) []string {
	if dir == "" || !d.watch.add(dir) {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if !entry.Type().IsRegular() && entry.Name()[0] != '.' {
			names = append(names, entry.Name())
		}
	}
	return names
}

// readSettings decodes a file over into, and reports whether it could.
func readSettings[T any](d *discovery, path string, into *T, decode func([]byte, *T) error) bool {
	if path == "" || !d.watch.add(path) {
		return false
	}
	text, err := textfile.Read(path, maxSettingsBytes)
	if err == nil && strings.TrimSpace(text) != "" {
		err = decode([]byte(text), into)
	}
	if err != nil {
		d.watch.failed(err)
		d.diagnostics.add(Error, path, "these settings are ignored: %v", cause(err))
	}
	return err == nil
}

// fromJSON takes comments and trailing commas, as some hosts do.
func fromJSON[T any](data []byte, into *T) error {
	// The standard parser bounds the nesting, and is all that most files need.
	err := json.Unmarshal(data, into)
	if err == nil || strings.Count(string(data), "[")+strings.Count(string(data), "{") > maxLenientBrackets {
		return err
	}
	if data, err = hujson.Standardize(append(data, '\n')); err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

const maxLenientBrackets = 10000

// oneOrMany is a JSON array, or a single value in its place.
type oneOrMany[T any] []T

func (o *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]T)(o))
	}
	*o = make([]T, 1)
	return json.Unmarshal(data, &(*o)[0])
}
