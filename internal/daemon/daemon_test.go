package daemon

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func claim(t testing.TB, dir datadir.Dir) *Daemon {
	t.Helper()
	d, err := Claim(t.Context(), dir)
	check(t, err)
	return d
}

// serve runs a claimed daemon in this process, and delivers why it exited.
func serve(t testing.TB, d *Daemon, idleTimeout time.Duration) <-chan string {
	temporal := d.state.Temporal
	exited := make(chan string, 1)
	go func() {
		reason, err := d.Serve(t.Context(), temporal, nil, "", idleTimeout)
		if err != nil {
			reason = err.Error()
		}
		d.Close()
		exited <- reason
		close(exited)
	}()
	t.Cleanup(func() { <-exited })
	check(t, await(t.Context(), func() bool { return publishedState(d.dir) != "" }))
	return exited
}

func recordNewerBuild(t *testing.T, dir datadir.Dir) Build {
	binary := filepath.Join(t.TempDir(), "signalbox")
	check(t, os.WriteFile(binary, nil, 0o700))
	info, err := os.Stat(binary)
	check(t, err)
	binary, err = filepath.EvalSymlinks(binary)
	check(t, err)
	build := Build{Version: "999.0.0", Path: binary, Modified: info.ModTime().UnixNano()}
	check(t, datadir.WritePrivate(path(dir, newestFile), models.JSON(build)))
	return build
}

func TestHeldWorkOutlastsEveryVoluntaryExit(t *testing.T) {
	for want, c := range map[string]struct {
		idleTimeout time.Duration
		provoke     func(*testing.T, datadir.Dir)
	}{
		"idle":    {time.Millisecond, func(*testing.T, datadir.Dir) {}},
		"a newer": {0, func(t *testing.T, dir datadir.Dir) { recordNewerBuild(t, dir) }},
		"the settings changed": {0, func(t *testing.T, dir datadir.Dir) {
			check(t, datadir.WritePrivate(config.Path(dir), []byte("lease: 1h")))
		}},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			d := claim(t, datadir.Dir(t.TempDir()))
			first, second := d.Hold(), d.Hold()
			exited := serve(t, d, c.idleTimeout)
			c.provoke(t, d.dir)
			first()
			first()
			select {
			case reason := <-exited:
				t.Fatalf("exited under a hold: %s", reason)
			case <-time.After(4 * watchInterval):
			}
			second()
			if reason := <-exited; !strings.HasPrefix(reason, want) {
				t.Errorf("exited because %s", reason)
			}
		})
	}
}

func TestCrashedLastsUntilACleanExit(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	d := claim(t, dir)
	if d.Crashed {
		t.Error("the first daemon follows a crash")
	}
	exited := serve(t, d, 0)
	if _, err := Claim(t.Context(), dir); !models.Refused(err, models.StateConflict) {
		t.Errorf("a second claim: %v", err)
	}
	d.Fail(errors.New("disk full"))
	<-exited
	claim(t, dir).Close() // a start that fails must not clear the mark
	if d = claim(t, dir); !d.Crashed {
		t.Error("the crash is forgotten")
	}
	exited = serve(t, d, 0)
	_, err := Stop(t.Context(), dir)
	check(t, err)
	<-exited
	d = claim(t, dir)
	defer d.Close()
	if d.Crashed {
		t.Error("a clean exit counts as a crash")
	}
}

func TestWhichBuildIsNewer(t *testing.T) {
	for _, c := range []struct {
		a, b Build
		want bool
	}{
		{Build{"0.10.0", "a", 1}, Build{"0.9.0", "b", 2}, true},
		{Build{"1.0.0", "a", 1}, Build{"v1.0.0-rc.1", "b", 2}, true},
		{Build{"1.0.0", "a", 2}, Build{"1.0.0", "a", 1}, true},
		{Build{"2.0.0", "a", 1}, Build{"1.0.0", "a", 1}, false},
		{Build{"1.0.0", "a", 1}, Build{"1.0.0", "b", 1}, false},
	} {
		if c.a.supersedes(c.b) != c.want || c.b.supersedes(c.a) {
			t.Errorf("%v against %v", c.a, c.b)
		}
	}
}

func TestAnOldClientStartsTheNewestBuildWhileItIsInstalled(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	newer := recordNewerBuild(t, dir)
	if got, err := newestBuild(dir); got != newer {
		t.Errorf("got %v, %v", got, err)
	}
	check(t, os.Remove(newer.Path))
	// This test is no Signalbox, and must never offer itself.
	if got, err := newestBuild(dir); !errors.Is(err, errNotSignalbox) {
		t.Errorf("after it was removed: %v, %v", got, err)
	}
}
