package profile

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

func version(n int) string {
	if n == 0 {
		return ""
	}
	return profileOf(Personal, "managed", rule("r", n, Conditions{})).Text()
}

func change(dir datadir.Dir, from, to int) Write {
	return Write{Revision{Place: ManagedPersonalPlace(dir), At: time.Now(), Cause: Approved, Text: version(to)}, version(from), 4}
}

func texts(revisions []Revision) []string {
	var texts []string
	for _, revision := range revisions {
		texts = append(texts, revision.Text)
	}
	return texts
}

// TestMain makes the test binary a writer that is killed at a given step.
func TestMain(m *testing.M) {
	if dir := datadir.Dir(os.Getenv("KILLED_WRITER_DIR")); dir != "" {
		from, to, steps := must(strconv.Atoi(os.Args[1])), must(strconv.Atoi(os.Args[2])), must(strconv.Atoi(os.Args[3]))
		must(change(dir, from, to).commit(dir, func() {
			if steps--; steps < 0 {
				must(0, must(os.FindProcess(os.Getpid())).Kill())
				time.Sleep(time.Minute)
			}
		}))
		return
	}
	m.Run()
}

func TestAKilledWriteLeavesTheOldOrTheNewProfileWithItsRevision(t *testing.T) {
	for _, c := range [][2]int{{0, 1}, {1, 2}, {1, 0}} {
		for step, want := range []int{c[0], c[0], c[1], c[1]} {
			dir := datadir.Dir(t.TempDir())
			if c[0] != 0 {
				must(change(dir, 0, c[0]).Commit(dir))
			}
			writer := exec.Command(must(os.Executable()), strconv.Itoa(c[0]), strconv.Itoa(c[1]), strconv.Itoa(step))
			writer.Env = append(os.Environ(), "KILLED_WRITER_DIR="+string(dir))
			if output, err := writer.CombinedOutput(); err == nil || len(output) > 0 {
				t.Fatalf("the writer was not killed at step %d: %s", step, output)
			}
			history := append([]string{""}, texts(must(Revisions(dir, "")))...)
			if file := must(ManagedPersonalPlace(dir).Read()); file.Text != version(want) || history[len(history)-1] != file.Text {
				t.Errorf("%v killed at step %d: the file is %q and the revisions are %q", c, step, file.Text, history)
			}
			must(change(dir, want, 9).Commit(dir))
			if history = texts(must(Revisions(dir, ""))); !slices.Equal(history[len(history)-2:], []string{version(want), version(9)}) {
				t.Errorf("%v killed at step %d: the next write gave %q", c, step, history)
			}
		}
	}
}

func TestOfConcurrentWritesOneWins(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	var won atomic.Int32
	var writers sync.WaitGroup
	for n := range 8 {
		writers.Go(func() {
			if _, err := change(dir, 0, n+1).Commit(dir); err == nil {
				won.Add(1)
			} else if !models.Refused(err, models.StateConflict) {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if revisions := must(Revisions(dir, "")); won.Load() != 1 || len(revisions) != 2 {
		t.Errorf("%d writes won, leaving %d revisions", won.Load(), len(revisions))
	}
}

func TestAnEditDuringAWriteSurvives(t *testing.T) {
	dir, step := datadir.Dir(t.TempDir()), 0
	_, err := change(dir, 0, 1).commit(dir, func() {
		if step++; step == 2 {
			save(t, ManagedPersonalPlace(dir).Path, version(7))
		}
	})
	if !models.Refused(err, models.StateConflict) || must(ManagedPersonalPlace(dir).Read()).Text != version(7) {
		t.Errorf("the edit was overwritten: %v", err)
	}
}

func TestRevisionsKeepEditsByHandAndOnlyTheLatest(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	must(change(dir, 0, 1).Commit(dir))
	must(change(dir, 1, 2).Commit(dir))
	save(t, ManagedPersonalPlace(dir).Path, version(3))
	must(change(dir, 3, 4).Commit(dir))
	revisions := must(Revisions(dir, ""))
	if !slices.Equal(texts(revisions), []string{version(1), version(2), version(3), version(4)}) || revisions[2].Cause != Found || revisions[3].Number != 5 {
		t.Errorf("got %+v", revisions)
	}
}

func TestAWorkspaceSeesOnlyItsOwnRevisions(t *testing.T) {
	dir, root := datadir.Dir(t.TempDir()), t.TempDir()
	text := profileOf(Workspace, "w", rule("r", 0, Conditions{})).Text()
	for _, place := range []Place{must(WorkspacePlace(root)), ManagedWorkspacePlace(dir, WorkspaceKey(root))} {
		revision := must(Write{Revision{Place: place, Text: text}, "", 2}.Commit(dir))
		must(FindRevision(dir, root, revision.ID))
		if _, err := FindRevision(dir, t.TempDir(), revision.ID); err == nil {
			t.Errorf("another workspace found a revision of %s", place.Path)
		}
	}
}

func TestAWriteDoesNotFollowALinkOutOfTheWorkspace(t *testing.T) {
	dir, root, outside := datadir.Dir(t.TempDir()), t.TempDir(), t.TempDir()
	must(0, os.Symlink(outside, filepath.Join(root, ".signalbox")))
	text := profileOf(Workspace, "w", rule("r", 0, Conditions{})).Text()
	if _, err := (Write{Revision{Place: must(WorkspacePlace(root)), Text: text}, "", 2}).Commit(dir); err == nil || len(must(os.ReadDir(outside))) > 0 {
		t.Error("the write went through the link")
	}
}

func TestAWriteKeepsTheModeOfAWorkspacesFile(t *testing.T) {
	place := must(WorkspacePlace(t.TempDir()))
	from, to := profileOf(Workspace, "w", rule("r", 0, Conditions{})).Text(), profileOf(Workspace, "w", rule("r", 1, Conditions{})).Text()
	save(t, place.Path, from)
	must(0, os.Chmod(place.Path, 0o600))
	want := must(os.Stat(place.Path)).Mode()
	must(Write{Revision{Place: place, Text: to}, from, 2}.Commit(datadir.Dir(t.TempDir())))
	if got := must(os.Stat(place.Path)).Mode(); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestInstallReplacesTheSameProfileAndNeverPassesTheLimit(t *testing.T) {
	dir, source := datadir.Dir(t.TempDir()), filepath.Join(t.TempDir(), "p.json")
	for i := range maxPersonalFiles {
		save(t, PersonalPlace(dir, fmt.Sprint("file", i)).Path, profileOf(Personal, fmt.Sprint("p", i), rule("old", 0, Conditions{})).Text())
	}
	save(t, source, profileOf(Personal, "p3", rule("new", 1, Conditions{})).Text())
	if place, _, err := Install(dir, source, time.Now()); err != nil || place != PersonalPlace(dir, "file3") || len(must(Revisions(dir, ""))) != 2 {
		t.Errorf("got %v, %v", place, err)
	}
	for _, refused := range []*Profile{New(Personal, "one-more"), New(Personal, "file4"), New(Workspace, "w")} {
		refused.Rules = []Rule{rule("r", 5, Conditions{})}
		save(t, source, refused.Text())
		if _, _, err := Install(dir, source, time.Now()); err == nil {
			t.Errorf("%s was installed", refused.ID)
		}
	}
	if got := winner(must(Load(dir, "")), Request{}); got != "new" {
		t.Errorf("got %s", got)
	}
}
