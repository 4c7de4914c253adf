package daemon

import (
	"log/slog"
	"os"
	"runtime/debug"

	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
)

const logMebibytes = 2

// LogPath is the daemon's log.
func LogPath(dir datadir.Dir) string { return path(dir, logFile) }

// newLog keeps one full log beside the present one.
func newLog(dir datadir.Dir) *slog.Logger {
	return slog.New(slog.NewTextHandler(&lumberjack.Logger{Filename: LogPath(dir), MaxSize: logMebibytes, MaxBackups: 1}, nil))
}

// captureCrashes moves the previous daemon's panic into the log, and has the runtime keep this one's.
func (d *Daemon) captureCrashes() error {
	if trace, _ := os.ReadFile(path(d.dir, crashFile)); len(trace) > 0 {
		d.Log.Error("the previous daemon panicked", "trace", string(trace[:min(len(trace), 16<<10)]))
	}
	file, err := os.OpenFile(path(d.dir, crashFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	return debug.SetCrashOutput(file, debug.CrashOptions{})
}
