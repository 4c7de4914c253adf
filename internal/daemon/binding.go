package daemon

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/cluster"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// binding records where the directory's runs live.
type binding struct {
	Engine string `json:"engine"`
	// Database is empty for the directory's own, and otherwise stands for the URL, which may hold a password.
	Database string `json:"database,omitempty"`
	// Leave is the user's consent to the next switch.
	Leave bool `json:"leave,omitempty"`
	// Left are the runs that the user chose to leave on some other engine.
	Left []string `json:"left,omitempty"`
}

func databaseStamp(url string) string {
	if url == "" {
		return ""
	}
	return models.ShortHash(16, url)
}

func readBinding(dir datadir.Dir) (b binding, ok bool) {
	data, err := os.ReadFile(path(dir, bindingFile))
	ok = err == nil && json.Unmarshal(data, &b) == nil
	return b, ok
}

func (b binding) write(dir datadir.Dir) error {
	return datadir.WritePrivate(path(dir, bindingFile), models.JSON(b))
}

// Bind ties the daemon to an engine and a database. If the previous daemon had others, it refuses
// while runs are open there. openRuns lists those of a database, given its URL or "" for the local one.
func (d *Daemon) Bind(temporal cluster.Endpoint, database string, openRuns func(database string) ([]string, error)) error {
	d.state.Temporal, d.state.Database = temporal, databaseStamp(database)
	next := binding{Engine: temporal.String(), Database: d.state.Database}
	last, ok := readBinding(d.dir)
	switch {
	case !ok:
		return next.write(d.dir)
	case last.Engine == next.Engine && last.Database == next.Database:
		if !last.Leave {
			return nil
		}
		next.Left = last.Left
		return next.write(d.dir)
	case last.Database != "" && last.Database != next.Database:
		d.Log.Warn("left a shared database; its runs go on with the team", "engine", last.Engine)
		return next.write(d.dir)
	case last.Database == "":
		database = ""
	}
	open, err := openRuns(database)
	if err != nil {
		return err
	}
	stranded := slices.DeleteFunc(slices.Clone(open), func(id string) bool { return slices.Contains(last.Left, id) })
	if len(stranded) > 0 && !last.Leave {
		return strands(last, next, stranded)
	}
	// The runs left earlier may be on the engine that comes next, so only this switch's stay excused.
	next.Left = stranded
	return next.write(d.dir)
}

func strands(last, next binding, runs []string) error {
	change := "switching to " + next.Engine
	if last.Engine == next.Engine {
		change = "switching to a shared database"
	}
	names := strings.Join(runs[:min(len(runs), 5)], ", ")
	if len(runs) > 5 {
		names += ", …"
	}
	return models.Refuse(models.EngineUnavailable, "%s would strand the runs that are open on %s (%d: %s)", change, last.Engine, len(runs), names).
		Try("Go back to the earlier --temporal-address or settings, and finish or cancel them. To leave them where they are, run `signalbox stop --leave-open-runs`.")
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
