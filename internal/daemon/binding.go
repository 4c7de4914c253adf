package daemon

import (
	"encoding/json"
	"maps"
	"os"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// Home is where a data directory's runs live.
type Home struct {
	// Engine names the Temporal for people. NamespaceID recognises an external one under any address.
	Engine      string `json:"engine"`
	NamespaceID string `json:"namespace_id,omitempty"`
	// Database is the shared database's URL, and empty for the directory's own.
	Database string `json:"database,omitempty"`
}

func (h Home) String() string {
	if h.Database != "" {
		return h.Engine + " with a shared database"
	}
	return h.Engine
}

// same ignores a change of the URL, as for a new password: a shared database itself records which engine it serves.
func (h Home) same(other Home) bool {
	return (h.Engine == other.Engine || h.NamespaceID != "" && h.NamespaceID == other.NamespaceID) && (h.Database == "") == (other.Database == "")
}

// OpenRuns lists this machine's open runs in the shared database at a URL, or for "" in the directory's own.
type OpenRuns func(database string) ([]string, error)

// binding records the home of the last daemon.
type binding struct {
	Home
	// Leave is the user's consent to the next switch.
	Leave bool `json:"leave,omitempty"`
	// Left holds the runs that the user chose to leave in some other home.
	Left LeftRuns `json:"left,omitempty"`
}

func readBinding(dir datadir.Dir) (b binding, ok bool) {
	data, err := os.ReadFile(path(dir, bindingFile))
	ok = err == nil && json.Unmarshal(data, &b) == nil
	return b, ok
}

func (b binding) write(dir datadir.Dir) error {
	return datadir.WritePrivate(path(dir, bindingFile), models.JSON(b))
}

// Bind makes home the directory's. If it had another, Bind refuses while runs are open there.
func (d *Daemon) Bind(home Home, openRuns OpenRuns) error {
	d.state.Database = databaseStamp(home.Database)
	last, ok := readBinding(d.dir)
	switch {
	case !ok:
		return binding{Home: home}.write(d.dir)
	case last.Home == home && !last.Leave:
		return nil
	}
	next, err := last.moveTo(home, openRuns)
	if err != nil {
		return err
	}
	return next.write(d.dir)
}

// CheckSwitch says why Bind would refuse. It changes nothing.
func CheckSwitch(dir datadir.Dir, home Home, openRuns OpenRuns) (err error) {
	if last, ok := readBinding(dir); ok {
		_, err = last.moveTo(home, openRuns)
	}
	return err
}

const switchAdvice = "Go back to the earlier --temporal-address or settings, and finish or cancel them. To leave them where they are, run `signalbox stop --leave-open-runs`."

func (b binding) moveTo(home Home, openRuns OpenRuns) (binding, error) {
	next := binding{Home: home, Left: LeftRuns{}}
	maps.Copy(next.Left, b.Left)
	maps.DeleteFunc(next.Left, func(_ string, at Home) bool { return at.same(home) })
	if b.same(home) {
		return next, nil
	}
	open, err := openRuns(b.Database)
	if err != nil && !b.Leave {
		return next, models.Refuse(models.EngineUnavailable, "switching to %s might strand open runs on %s, which cannot be listed: %v", home, b.Home, err).Try(switchAdvice)
	}
	var stranded []string
	for _, id := range open {
		if _, left := b.Left[id]; !left {
			stranded, next.Left[id] = append(stranded, id), b.Home
		}
	}
	if len(stranded) > 0 && !b.Leave {
		return next, models.Refuse(models.EngineUnavailable, "switching to %s would strand the runs that are open on %s (%d: %s)",
			home, b.Home, len(stranded), models.Clip(strings.Join(stranded, ", "), 100)).Try(switchAdvice)
	}
	return next, nil
}

// LeaveOpenRuns lets the next daemon use another engine although runs are open on the present one.
func LeaveOpenRuns(dir datadir.Dir) error {
	b, ok := readBinding(dir)
	if !ok {
		return nil
	}
	b.Leave = true
	return b.write(dir)
}

// LeftRuns gives the home of each run that stayed behind at a switch.
type LeftRuns map[string]Home

// Left holds for as long as the present daemon lives.
func Left(dir datadir.Dir) LeftRuns {
	b, _ := readBinding(dir)
	return b.Left
}

// Check refuses work on a run that stayed behind, which would otherwise start a second copy of it here.
func (l LeftRuns) Check(runID string) error {
	home, left := l[runID]
	if !left {
		return nil
	}
	return models.Refuse(models.EngineUnavailable, "run %s was left on %s", runID, home).
		Try("plan_work starts a new run. The user can go back to the earlier settings to finish this one, or run `signalbox forget %s`.", runID)
}
