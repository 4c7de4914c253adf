package daemon

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
)

func TestSwitchingNeverStrandsARunSilently(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	embedded, external, alias := Home{Engine: "embedded"}, Home{Engine: "a:1", NamespaceID: "n"}, Home{Engine: "b:1", NamespaceID: "n"}
	team, newPassword := Home{"a:1", "n", "postgres://old"}, Home{"a:1", "n", "postgres://new"}
	for i, step := range []struct {
		home Home
		// open is what the last home's database lists, and "down" makes that fail.
		open, refusal, left string
		leave               bool
	}{
		{home: external},
		{home: embedded},
		{home: external, open: "r1", refusal: "r1"},
		{home: embedded, open: "r1", leave: true},
		{home: external, open: "r1", refusal: "r1"}, // the consent was for one start
		{home: external, open: "r1", leave: true, left: "r1"},
		{home: alias, open: "r1 r2", left: "r1"},
		{home: embedded, open: "r1 r2", refusal: "(1: r2)", left: "r1"},
		{home: team, open: "r1 r2", refusal: "shared database", left: "r1"},
		{home: team, open: "r1 r2", leave: true, left: "r1 r2"},
		{home: newPassword, open: "down", left: "r1 r2"},
		{home: embedded, open: "r3", refusal: "r3", left: "r1 r2"},
		{home: embedded, open: "down", refusal: "cannot be listed", left: "r1 r2"},
		{home: embedded, open: "down", leave: true, left: "r2"},
		{home: external, open: "r2"},
	} {
		if step.leave {
			check(t, LeaveOpenRuns(dir))
		}
		last, _ := readBinding(dir)
		openRuns := func(database string) ([]string, error) {
			if step.open == "down" || database != last.Database {
				return nil, errors.New("no answer")
			}
			return strings.Fields(step.open), nil
		}
		d := claim(t, dir)
		for _, err := range []error{CheckSwitch(dir, step.home, openRuns), d.Bind(step.home, openRuns)} {
			if (err != nil) != (step.refusal != "") || err != nil && !strings.Contains(err.Error(), step.refusal) {
				t.Errorf("step %d: %v", i, err)
			}
		}
		d.Close()
		if left := strings.Join(slices.Sorted(maps.Keys(Left(dir))), " "); left != step.left {
			t.Errorf("step %d left %q", i, left)
		}
	}
}
