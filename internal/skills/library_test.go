package skills

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/signalbox-mcp/signalbox/models"
)

// settled waits until the library trusts the files' times, after which only a stat can tell it of a change.
func settled(t testing.TB, get func() (*Catalog, error)) *Catalog {
	t.Helper()
	for {
		c, err := get()
		must(t, err)
		if c.holds() {
			return c
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func TestEveryChangeIsNoticed(t *testing.T) {
	for _, host := range []models.Host{models.Claude, ""} {
		m, cacheDir := newMachine(t), tempDir(t)
		m.site.Host = host
		a := m.path("home/.claude/skills/a/SKILL.md")
		restarted := func() (*Catalog, error) {
			library := NewLibrary(cacheDir, nil)
			library.systemRoot = m.dir
			return library.Catalog(m.site)
		}
		for _, step := range []struct {
			name   string
			change func()
			want   []string
		}{
			{"nothing yet", func() {}, nil},
			{"a first skill", func() { write(t, m.dir, skillsAt("home/.claude/skills/a")) }, []string{"a"}},
			{"an empty folder", func() { must(t, os.Mkdir(m.path("home/.claude/skills/b"), 0o755)) }, []string{"a"}},
			{"a file in it", func() { write(t, m.dir, skillsAt("home/.claude/skills/b")) }, []string{"a", "b"}},
			{"an edit of the same size and time", func() {
				before, err := os.Stat(a)
				must(t, err)
				must(t, os.WriteFile(a, []byte(skillText("z", "home/.claude/skills/a")), 0o644))
				if runtime.GOOS != "windows" {
					must(t, os.Chtimes(a, before.ModTime(), before.ModTime()))
				}
			}, []string{"b", "z"}},
			{"a removed file", func() { must(t, os.Remove(a)) }, []string{"b"}},
			{"a removed root", func() { must(t, os.RemoveAll(m.path("home/.claude"))) }, nil},
		} {
			step.change()
			equal(t, step.name, names(settled(t, func() (*Catalog, error) { return m.library.Catalog(m.site) })), step.want)
			equal(t, step.name+", in a new process", names(settled(t, restarted)), step.want)
		}
	}
}

func TestUpdatedIndexEqualsANewOne(t *testing.T) {
	base, runs := tempDir(t), 0
	vocabulary := []string{"kafka", "pdf", "tests", "design", "chart", "測試"}
	rapid.Check(t, func(r *rapid.T) {
		runs++
		dir := write(t, filepath.Join(base, fmt.Sprint(runs)), files{"README": ""})
		library := NewLibrary("", nil)
		for range 4 {
			name := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(r, "name")
			if text := rapid.SliceOfN(rapid.SampledFrom(vocabulary), 0, 3).Draw(r, "text"); len(text) == 0 {
				must(t, os.RemoveAll(filepath.Join(dir, name)))
			} else {
				write(t, dir, files{name + "/SKILL.md": skillText(name, text[0]) + fmt.Sprint(text)})
			}
			got, err := library.Folder(dir)
			must(t, err)
			if want := open(t, dir); !reflect.DeepEqual(got.skills, want.skills) || !reflect.DeepEqual(got.indexes, want.indexes) {
				r.Fatalf("got %+v, want %+v", got.indexes, want.indexes)
			}
		}
	})
}

func TestStoredShelfEqualsTheScannedOne(t *testing.T) {
	dir := write(t, write(t, tempDir(t), described(workshop)), files{
		"bad/SKILL.md": "", "py/skill.md": skillText("python-coder", "Implements: Python.", "disable-model-invocation: on"),
		"py/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false", "bare/SKILL.md": "Text.",
	})
	scanned := open(t, dir).shelves[0]
	if stored := decodeShelf(scanned.encode()); !reflect.DeepEqual(stored, scanned) {
		t.Errorf("got %+v, want %+v", stored, scanned)
	}
}

func TestCacheIsUsedButNeverNeeded(t *testing.T) {
	dir, cacheDir := write(t, tempDir(t), described(workshop)), tempDir(t)
	restarted := func() (*Catalog, error) { return NewLibrary(cacheDir, nil).Folder(dir) }
	q := Query{Text: "merge PDF files"}
	want := settled(t, restarted).Rank(q, 3)
	path := cache(cacheDir).path(area{dir, true})
	before := stampOf(path)
	settled(t, restarted)
	equal(t, "the file is left alone", stampOf(path) == before, true)

	good, err := os.ReadFile(path)
	must(t, err)
	flipped := append([]byte{}, good...)
	flipped[len(flipped)-5] ^= 0xff
	for _, damaged := range [][]byte{nil, good[:len(good)/2], flipped} {
		must(t, os.WriteFile(path, damaged, 0o600))
		equal(t, "ranking after damage", settled(t, restarted).Rank(q, 3), want)
		mended, err := os.ReadFile(path)
		must(t, err)
		equal(t, "the file is mended", mended, good)
	}
	cacheDir = filepath.Join(path, "below-a-file")
	equal(t, "ranking without a cache", settled(t, restarted).Rank(q, 3), want)
}

func TestCacheIsBounded(t *testing.T) {
	cacheDir, old := tempDir(t), files{"other": ""}
	for i := range maxCacheFiles + 10 {
		old[fmt.Sprint(i, cacheSuffix)] = ""
	}
	_, err := NewLibrary(write(t, cacheDir, old), nil).Folder(write(t, tempDir(t), skillsAt("a")))
	must(t, err)
	left, err := os.ReadDir(cacheDir)
	must(t, err)
	equal(t, "files", len(left), maxCacheFiles+1)
}

func TestConcurrentCallersSeeTheirOwnChanges(t *testing.T) {
	dir, library := tempDir(t), NewLibrary(tempDir(t), nil)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			name := fmt.Sprint("widget", i)
			write(t, dir, described(map[string]string{name: "Knows " + name}))
			if c, err := library.Folder(dir); err != nil || primary(c, Query{Text: name}) != name {
				t.Errorf("%s is not chosen; error: %v", name, err)
			}
		})
	}
	group.Wait()
}

func TestTooManySkillsAreRefused(t *testing.T) {
	s := &shelf{entries: make([]entry, models.MaxSkills+1)}
	for i := range s.entries {
		s.entries[i].name = fmt.Sprint("s", i)
	}
	if _, err := assemble(&discovery{roots: make([]root, 1)}, []*shelf{s}); !models.Refused(err, models.LimitExceeded) {
		t.Errorf("got %v", err)
	}
}

func FuzzShelfFields(f *testing.F) {
	f.Add(string(open(f, "testdata/saved/crlf").shelves[0].encode()[storedPrefixBytes:]))
	f.Fuzz(func(t *testing.T, data string) {
		s, c := &shelf{}, &codec{in: data}
		if s.fields(c); !c.failed && len(s.entries) == len(s.index.Profiles) && decodeShelf(s.encode()) == nil {
			t.Error("a shelf that was read cannot be stored")
		}
	})
}
