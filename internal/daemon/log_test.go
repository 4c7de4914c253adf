package daemon

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
)

func TestTheLogStaysBounded(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	log := newLog(dir)
	for range 10 * logMebibytes {
		log.Error(strings.Repeat("x", 1<<20))
		time.Sleep(2 * time.Millisecond) // full logs are named by the millisecond
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	check(t, await(ctx, func() bool {
		logs, _ := filepath.Glob(path(dir, "daemon*.log"))
		return len(logs) == 2
	}))
}
