//go:build unix

package checks

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func (f fixture) commitSample() {
	for _, name := range []string{"src/a.go", "src/b.go", "docs/guide.md", "tracked.log"} {
		f.write(name, name)
	}
	f.git("add", "-A")
	f.write(".gitignore", "*.log\n")
	f.git("add", "-A")
	f.git("commit", "-qm", "first")
}

func (f fixture) gitFiles() (files []string) {
	f.must(filepath.Walk(filepath.Join(f.root, ".git"), func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			files = append(files, fmt.Sprint(path, info.Size(), info.ModTime()))
		}
		return err
	}))
	return files
}

func TestTreeIsWhatGitWouldCommit(t *testing.T) {
	for name, change := range map[string]func(*fixture){
		"clean":     func(*fixture) {},
		"edited":    func(f *fixture) { f.write("src/a.go", "src/x.go"); f.write("tracked.log", "new") },
		"untracked": func(f *fixture) { f.write("new dir/日本語\n.txt", "x"); f.write("ignored.log", "x") },
		"excluded":  func(f *fixture) { f.write(".git/info/exclude", "mine"); f.write("mine", "x") },
		"intended":  func(f *fixture) { f.write("new", "x"); f.git("add", "-N", "new") },
		"file and folder swapped": func(f *fixture) {
			f.git("mv", "README", "moved")
			f.must(os.RemoveAll(filepath.Join(f.root, "docs")))
			f.must(os.Symlink("src", filepath.Join(f.root, "docs")))
			f.must(os.Remove(filepath.Join(f.root, "src/a.go")))
			f.write("src/a.go/inner", "x")
		},
		"line ends":   func(f *fixture) { f.git("config", "core.autocrlf", "true"); f.write("new", "a\r\nb\r\n") },
		"split index": func(f *fixture) { f.git("update-index", "--split-index"); f.write("README", "x") },
		"sparse":      func(f *fixture) { f.git("sparse-checkout", "set", "--sparse-index", "src"); f.write("src/c.go", "x") },
		"submodule":   func(f *fixture) { f.git("clone", "-q", ".", "lib"); f.git("add", "lib") },
		"no commit, SHA-256": func(f *fixture) {
			f.must(os.RemoveAll(filepath.Join(f.root, ".git")))
			f.git("init", "-q", "--object-format=sha256")
		},
		"worktree": func(f *fixture) {
			f.git("worktree", "add", "-q", "../other")
			f.root = filepath.Join(f.root, "../other")
			f.write("README", "x")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setup(t)
			f.commitSample()
			change(&f)
			before := f.gitFiles()
			got := Tree(t.Context(), filepath.Join(f.root, "src"))
			// Expanding a sparse index refreshes the times of its tree objects.
			if diff := cmp.Diff(before, f.gitFiles()); diff != "" && name != "sparse" {
				t.Errorf("the repository changed:\n%s", diff)
			}
			f.git("add", "-A")
			if want := f.git("write-tree"); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestTreeRunsNothingThatTheRepositoryConfigures(t *testing.T) {
	f := setup(t)
	f.commitSample()
	f.git("clone", "-q", ".", "lib")
	f.git("add", "lib")
	marker := filepath.Join(t.TempDir(), "ran")
	program := filepath.Join(f.root, ".git/hooks/post-index-change")
	f.write(".git/hooks/post-index-change", "#!/bin/sh\ntouch '"+marker+"'\ncat\n")
	f.must(os.Chmod(program, 0o700))
	for _, repository := range []string{".", "lib"} {
		f.git("-C", repository, "config", "filter.mine.clean", program)
		f.git("-C", repository, "config", "core.fsmonitor", program)
		f.write(repository+"/.gitattributes", "* filter=mine\n")
		f.write(repository+"/README", "HELLO\n")
	}
	if Tree(t.Context(), f.root) == "" {
		t.Error("no tree")
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("the repository's program ran")
	}
	f.git("status")
	if _, err := os.Stat(marker); err != nil {
		t.Error("plain git does not run the program either, so this test shows nothing")
	}
}

func TestTreeIsEmptyOutsideGit(t *testing.T) {
	if got := Tree(t.Context(), t.TempDir()); got != "" {
		t.Errorf("got %q", got)
	}
}
