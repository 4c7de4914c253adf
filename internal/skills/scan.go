package skills

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/workspace"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	skillFileName = "SKILL.md"
	// deepLevels is how far below a root the hosts that search deeply look.
	deepLevels = 6
	// A scan opens spareFolders, and foldersPerSkill more for each skill, so a link to a huge tree cannot hold it up.
	spareFolders    = 2000
	foldersPerSkill = 20
)

// area is a folder of skills and the way to search it.
type area struct {
	dir string
	// deep searches below the folder's own subfolders, and reads Codex's policy files.
	deep bool
}

// location is where a scan found a skill file.
type location struct {
	path string
	// real is path without symbolic links.
	real string
	// linked is true when the file itself is a link.
	linked bool
	// hasAgents is true when an agents folder lies beside it.
	hasAgents bool
}

type folder struct {
	path, real string
	level      int
}

type scanner struct {
	area
	watch       *watch
	diagnostics *diagnostics
	found       []location
	// Links wait until the real folders are done, so that a skill is listed under its own path.
	queue, links []folder
}

// scan finds the skill files of an area, each once however many links lead to it.
func (a area) scan(w *watch, d *diagnostics) ([]location, error) {
	s := &scanner{area: a, watch: w, diagnostics: d}
	top := realPath(a.dir)
	s.queue = []folder{{a.dir, top, 0}}
	opened := map[string]bool{}
	for len(s.queue)+len(s.links) > 0 {
		if len(s.queue) == 0 {
			s.queue, s.links = s.links, nil
		}
		next := s.queue[0]
		s.queue = s.queue[1:]
		switch {
		case opened[next.real], next.level > 0 && workspace.Contains(next.real, top):
			w.add(next.path)
			continue
		case len(opened) > spareFolders+foldersPerSkill*len(s.found):
			d.add(Error, a.dir, "the search stopped after %d folders; move what is not a skill out of here", len(opened))
			return s.found, nil
		}
		opened[next.real] = true
		if s.open(next); len(s.found) > models.MaxSkills {
			return nil, tooManySkills(a.dir)
		}
	}
	return s.found, nil
}

func (s *scanner) open(f folder) {
	s.watch.add(f.path)
	entries, err := os.ReadDir(f.path)
	if err != nil {
		s.watch.failed(err)
		s.diagnostics.add(Error, f.path, "skipped: %v", cause(err))
		return
	}
	descends := f.level == 0 || s.deep && f.level < deepLevels
	// Names are sorted, so SKILL.md comes before skill.md.
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), skillFileName) }); i >= 0 {
		s.addFile(f, entries[i], slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "agents" }))
		if !descends && entries[i].Name() == skillFileName {
			// Only the file matters here, which halves the work of seeing that nothing changed.
			s.watch.paths = s.watch.paths[:len(s.watch.paths)-1]
		}
	} else if f.level == 1 && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return s.deep && !e.Type().IsRegular() }) {
		s.diagnostics.add(Note, f.path, "skipped: there is no %s directly in this folder", skillFileName)
	}
	if descends {
		for _, entry := range entries {
			s.enqueue(f, entry)
		}
	}
}

func (s *scanner) addFile(f folder, entry fs.DirEntry, hasAgents bool) {
	at := location{path: filepath.Join(f.path, entry.Name()), real: filepath.Join(f.real, entry.Name()), linked: entry.Type()&fs.ModeSymlink != 0, hasAgents: hasAgents}
	if at.linked {
		at.real = realPath(at.path)
	}
	s.found = append(s.found, at)
}

func (s *scanner) enqueue(parent folder, entry fs.DirEntry) {
	name := entry.Name()
	if entry.Type().IsRegular() || name[0] == '.' || name == "node_modules" || strings.EqualFold(name, skillFileName) {
		return
	}
	child := folder{filepath.Join(parent.path, name), filepath.Join(parent.real, name), parent.level + 1}
	switch {
	case entry.IsDir():
		s.queue = append(s.queue, child)
	case isDir(child.path):
		child.real = realPath(child.path)
		s.links = append(s.links, child)
	case !s.watch.add(child.path) && parent.level == 0:
		s.diagnostics.add(Error, child.path, "skipped: the link leads nowhere")
	}
}

// realPath is path without symbolic links, or path itself if it leads nowhere.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}
