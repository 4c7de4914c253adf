package skills

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/signalbox-mcp/signalbox/internal/skills/rank"
	"github.com/signalbox-mcp/signalbox/internal/textfile"
	"github.com/signalbox-mcp/signalbox/models"
)

// A shelf is the skills of one area, before any host's rules. It never changes once made.
type shelf struct {
	watch       watch
	diagnostics diagnostics
	// entries[i] is document i of index.
	entries []entry
	index   rank.Index
}

type entry struct {
	location
	name, description, digest string
	bytes                     int
	// warnings holds one a line.
	warnings string
	// undescribed is true when the description is only the body's first paragraph.
	undescribed bool
	// manualOnly comes from the front matter, and explicitOnly from Codex's policy file.
	manualOnly, explicitOnly bool
}

func (l location) folder() string { return filepath.Base(filepath.Dir(l.path)) }

// shelve scans an area, and indexes only the files that differ from those on the earlier shelf.
func (a area) shelve(earlier *shelf) (*shelf, error) {
	s := &shelf{}
	found, err := a.scan(&s.watch, &s.diagnostics)
	if err != nil {
		return nil, err
	}
	for _, at := range found {
		s.watch.add(at.path)
	}
	builder := rank.NewBuilder(earlier.index)
	for i, file := range earlier.readAll(found) {
		at := found[i]
		switch {
		case file.err != nil:
			s.watch.failed(file.err)
			s.diagnostics.add(Error, at.path, "skipped: %v", cause(file.err))
			continue
		case file.unchanged:
			builder.Keep(file.doc)
		default:
			builder.Add(file.terms)
		}
		file.location, file.explicitOnly = at, a.deep && at.hasAgents && s.readPolicy(at)
		s.entries = append(s.entries, file.entry)
	}
	s.index = builder.Index()
	return s, nil
}

// reading is a skill file as it is now: unchanged from a document of the earlier shelf, or with new terms.
type reading struct {
	entry
	unchanged bool
	doc       int
	terms     rank.Terms
	err       error
}

// filesPerWorker keeps a small folder on one core, since each worker has to learn its own stems.
const filesPerWorker = 32

// readAll reads files on all cores, and parses those that differ from this shelf's.
func (s *shelf) readAll(found []location) []reading {
	known := make(map[string]int, len(s.entries))
	for doc, e := range s.entries {
		known[e.path] = doc
	}
	files := make([]reading, len(found))
	workers := min(runtime.GOMAXPROCS(0), (len(found)+filesPerWorker-1)/filesPerWorker)
	var group sync.WaitGroup
	for first := range workers {
		group.Go(func() {
			reader := rank.NewReader()
			for i := first; i < len(found); i += workers {
				data, err := readSkillFile(found[i].path)
				file := reading{entry: entry{location: found[i], digest: models.Digest(data), bytes: len(data)}, err: err}
				if doc, ok := known[file.path]; err == nil && ok && s.entries[doc].digest == file.digest {
					file = reading{entry: s.entries[doc], unchanged: true, doc: doc}
				} else if err == nil {
					file.err = file.parse(data, reader)
				}
				files[i] = file
			}
		})
	}
	group.Wait()
	return files
}

// readSkillFile returns the bytes as they are on disk, since the digest is of those.
func readSkillFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > models.MaxSkillFileBytes:
		return nil, fmt.Errorf("it is too large: the limit is %d MiB", models.MaxSkillFileBytes>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// parse fills in the entry and its terms.
func (e *reading) parse(data []byte, reader *rank.Reader) error {
	text, err := textfile.ReadFrom(bytes.NewReader(data), skillFileName, models.MaxSkillFileBytes)
	if err != nil {
		return err
	}
	file, err := parseSkill(text)
	if err != nil {
		return err
	}
	// The copies let go of the file's text.
	e.name, e.manualOnly = strings.Clone(cmp.Or(file.name, e.folder())), file.manualOnly
	if e.undescribed = file.description == ""; e.undescribed {
		file.description = firstParagraph(file.body)
	}
	if e.description = strings.Clone(file.description); e.description == "" {
		return errors.New("it has no description and no text")
	}
	if name := filepath.Base(e.path); name != skillFileName {
		file.warnings = append(file.warnings, fmt.Sprintf("hosts may miss a file called %s; rename it to %s", name, skillFileName))
	}
	if e.name != e.folder() {
		file.warnings = append(file.warnings, fmt.Sprintf("its name %q differs from its folder's, and hosts disagree on which counts", e.name))
	}
	e.warnings = strings.Join(file.warnings, "\n")
	e.terms = reader.Read(rank.Document{Name: e.name, Description: e.description, Body: file.body})
	return nil
}

func (s *shelf) readPolicy(at location) (explicitOnly bool) {
	path := filepath.Join(filepath.Dir(at.path), "agents", "openai.yaml")
	if !s.watch.add(path) {
		return false
	}
	text, err := textfile.Read(path, models.MaxSkillFileBytes)
	if err != nil {
		s.diagnostics.add(Warning, path, "the skill counts as manual-only, since this cannot be read: %v", cause(err))
	}
	return err != nil || forbidsImplicitUse(text)
}
