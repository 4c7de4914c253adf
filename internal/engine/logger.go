package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"go.temporal.io/server/common/log/tag"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
)

// Temporal flattens SQLite's errors into text, so they are told apart by SQLite's wording.
var (
	damage     = []string{"database disk image is malformed", "file is not a database", "malformed database schema"}
	unwritable = []string{"database or disk is full", "disk I/O error", "attempt to write a readonly database"}
)

func mentions(text string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// logger passes on the server's warnings and errors. It is also the one place where a storage fault
// shows: the server itself would retry it for ever, and callers would see only a timeout.
type logger struct {
	log  *slog.Logger
	dir  datadir.Dir
	fail func(error)
}

func (*logger) Debug(string, ...tag.Tag) {}
func (*logger) Info(string, ...tag.Tag)  {}

// Warn drops what every start and every stop would log.
func (l *logger) Warn(message string, tags ...tag.Tag) {
	if !mentions(message, []string{"HTTP API port has not been set", "network dial error"}) {
		l.write(slog.LevelWarn, message, tags)
	}
}

func (l *logger) Error(message string, tags ...tag.Tag)  { l.write(slog.LevelError, message, tags) }
func (l *logger) DPanic(message string, tags ...tag.Tag) { l.Error(message, tags...) }
func (l *logger) Panic(message string, tags ...tag.Tag)  { l.Fatal(message, tags...) }

func (l *logger) Fatal(message string, tags ...tag.Tag) {
	l.Error(message, tags...)
	panic(fmt.Sprintf("%s: %s", message, errorText(tags)))
}

func (l *logger) write(level slog.Level, message string, tags []tag.Tag) {
	cause := errorText(tags)
	if cause == "shard closed" { // every task that a stop interrupts
		return
	}
	attributes := make([]slog.Attr, len(tags))
	for i, t := range tags {
		attributes[i] = slog.Any(t.Key(), t.Value())
	}
	l.log.LogAttrs(context.Background(), level, message, attributes...)

	switch {
	case mentions(cause, damage):
		files := storeIn(l.dir)
		l.fail(errors.Join(files.corrupt("a database of Temporal's", errors.New(cause)), os.WriteFile(files.suspectMark(), nil, 0o600)))
	case mentions(cause, unwritable):
		l.fail(l.dir.Unwritable(errors.New(cause)))
	}
}

func errorText(tags []tag.Tag) string {
	for _, t := range tags {
		if t.Key() == "error" {
			return fmt.Sprint(t.Value())
		}
	}
	return ""
}
