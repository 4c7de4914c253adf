package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/database"
	"github.com/signalbox-mcp/signalbox/internal/store"
)

func (w *world) storeFiles() []string {
	return []string{store.Path(w.dir()), w.dir().Path("engine", "history.db"), w.dir().Path("engine", "visibility.db")}
}

func (w *world) execSQL(path, statement string) {
	w.t.Helper()
	db, err := database.SQLite(path)
	if err == nil {
		err = errors.Join(db.Exec(statement).Error, database.Close(db))
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

func TestANewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	step := a.plan(threePhases)
	for _, path := range w.storeFiles() {
		w.stopDaemon()
		w.execSQL(path, "INSERT INTO format_versions VALUES (99)")
		a.refused("engine-unavailable", "evaluate_gate", step.gate()).mentions(filepath.Base(path), "format 99", "upgrade")
		out, _ := w.try("doctor")
		contains(t, out, "format 99")
		w.execSQL(path, "DELETE FROM format_versions WHERE version = 99")
		step = a.pass(step)
	}
	step.want("run_status", "completed")
}

func TestACorruptDatabaseIsNamedAndItsBackupWorks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	step := w.json("plan", threePhases)
	for _, path := range w.storeFiles() {
		w.stopDaemon()
		w.execSQL(path, "PRAGMA wal_checkpoint(TRUNCATE)")
		backup, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		w.write(path, strings.Repeat("garbage!", 4096))
		if _, err := w.try("next"); err == nil || !strings.Contains(err.Error(), filepath.Base(path)+" is corrupt") {
			t.Errorf("%s: %v", path, err)
		}
		out, _ := w.try("doctor")
		contains(t, out, filepath.Base(path)+" is corrupt")
		w.write(path, string(backup))
		w.json("next").want("work_item", step.get("work_item"))
	}
}

func TestADamagedPageIsFoundAndTheAdviceWorksUnderAnOpenWindow(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	step := a.plan(threePhases)
	for _, damage := range []struct{ file, table, moved string }{
		{"signalbox.db", "phases", "signalbox.db"},
		{"engine/history.db", "executions", "engine"},
	} {
		w.stopDaemon()
		w.overwriteRootPage(w.dir().Path(damage.file), damage.table)
		out, _ := w.try("doctor")
		contains(t, out, filepath.Base(damage.file)+" is corrupt")
		if _, err := w.try("next"); err == nil || !strings.Contains(err.Error(), "is corrupt") || !strings.Contains(err.Error(), "aside") {
			t.Errorf("%s: %v", damage.file, err)
		}
		w.stopDaemon()
		if err := os.Rename(w.dir().Path(damage.moved), filepath.Join(w.home, damage.moved)); err != nil {
			t.Fatal(err)
		}
		step = a.pass(step)
	}
	a.pass(step).want("run_status", "completed")
}

// overwriteRootPage damages one table, and leaves a file that opens.
func (w *world) overwriteRootPage(path, table string) {
	w.t.Helper()
	w.execSQL(path, "UPDATE sqlite_dbpage SET data = zeroblob(length(data)) WHERE pgno = (SELECT rootpage FROM sqlite_schema WHERE name = '"+table+"')")
}

func TestStaleFilesAndTakenPortsAreIgnored(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	step := a.plan(threePhases)
	frontend := w.daemonListeners()[0]
	w.killDaemon()
	// A parallel test's daemon cannot have taken it: the port was in use a moment ago.
	squat(t, frontend)
	step = a.pass(step)
	if w.daemonListeners()[0] == frontend {
		t.Error("the daemon claims the squatter's port")
	}

	w.killDaemon()
	for _, name := range []string{"state.json", "newest.json", "engine.json", "owner.lock", "ready.lock", "start.lock", "stop", "../engine/secret.pem"} {
		w.write(w.dir().Path("daemon", name), `{"pid": 1, "id": "left beh`)
	}
	contains(t, w.cli("stop"), "No daemon")
	a.pass(a.pass(step)).want("run_status", "completed")
}

func TestAnUnreachableClusterIsNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	address, _ := squat(t, "127.0.0.1:0")
	a := w.agentOn(hostOptions{args: []string{"--temporal-address", address}})
	a.refused("engine-unavailable", "plan_work", obj{"objective": threePhases}).mentions(address[strings.Index(address, ":"):])
	w.json("plan", threePhases)
	a.refused("engine-unavailable", "plan_work", obj{"objective": threePhases}).mentions("uses the embedded Temporal", "signalbox stop")
}
