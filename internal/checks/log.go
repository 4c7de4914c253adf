package checks

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	// A log keeps this much of the start and of the end of a check's output.
	logHeadBytes = 15 << 20
	logEndBytes  = 1 << 20

	keptLogs     = 500
	keptLogBytes = 256 << 20
	keptLogAge   = 30 * 24 * time.Hour
)

// logFile takes a check's output. It never fails a write: a full disk must not change a verdict.
type logFile struct {
	file *os.File
	size int64
	// end is the latest output past logHeadBytes.
	end []byte
}

func logFolder(dir datadir.Dir) string { return dir.Path("checks", "logs") }

func logPrefix(runID string) string { return models.ShortHash(12, runID) + "-" }

func createLog(dir datadir.Dir, runID, phaseID, checkID string) (*logFile, error) {
	if err := os.MkdirAll(logFolder(dir), 0o700); err != nil {
		return nil, err
	}
	label := strings.FieldsFunc(phaseID+" "+checkID, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	file, err := os.CreateTemp(logFolder(dir), logPrefix(runID)+models.Head(strings.Join(label, "-"), 60)+"-*.log")
	return &logFile{file: file}, err
}

func (l *logFile) Write(data []byte) (int, error) {
	head := max(0, min(int64(len(data)), logHeadBytes-l.size))
	if head > 0 {
		_, _ = l.file.Write(data[:head])
	}
	l.size += int64(len(data))
	l.end = append(l.end, data[head:]...)
	if len(l.end) > 2*logEndBytes {
		l.end = append(l.end[:0], l.end[len(l.end)-logEndBytes:]...)
	}
	return len(data), nil
}

// finish completes the file and returns what it holds.
func (l *logFile) finish() string {
	end := l.end[max(0, len(l.end)-logEndBytes):]
	if dropped := l.size - logHeadBytes - int64(len(end)); dropped > 0 {
		fmt.Fprintf(l.file, "\n[%d bytes left out]\n", dropped)
	}
	_, _ = l.file.Write(end)
	l.file.Close()
	output, _ := os.ReadFile(l.file.Name())
	return string(output)
}

func pruneLogs(dir datadir.Dir, now time.Time) {
	_ = datadir.Prune(logFolder(dir), datadir.Keep{Entries: keptLogs, Bytes: keptLogBytes, Since: now.Add(-keptLogAge)})
}

// ForgetLogs deletes the logs of a run's checks.
func ForgetLogs(dir datadir.Dir, runID string) error {
	entries, err := os.ReadDir(logFolder(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), logPrefix(runID)) {
			err = errors.Join(err, os.Remove(filepath.Join(logFolder(dir), entry.Name())))
		}
	}
	return err
}
