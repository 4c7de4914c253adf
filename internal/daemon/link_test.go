package daemon

import (
	"context"
	"net"
	"os"
	"strings"
	"testing"

	"go.temporal.io/sdk/client"

	"github.com/signalbox-mcp/signalbox/internal/cluster"
	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// withoutTemporal is a daemon whose cluster hangs up on every caller.
func withoutTemporal(t testing.TB) datadir.Dir {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	d := claim(t, datadir.Dir(t.TempDir()))
	d.state.Temporal = cluster.Endpoint{Address: listener.Addr().String(), Namespace: "default"}
	serve(t, d, 0)
	return d.dir
}

func TestCurrentStartsAndWritesNothing(t *testing.T) {
	dir := t.TempDir()
	_, running := Current(datadir.Dir(dir))
	if entries, _ := os.ReadDir(dir); running || len(entries) > 0 {
		t.Errorf("running %v, files %v", running, entries)
	}
}

func TestALostClusterIsNamedInsteadOfRetriedForAMinute(t *testing.T) {
	t.Parallel()
	link := NewLink(withoutTemporal(t), config.Config{})
	defer link.Close()
	err := link.Do(t.Context(), func(ctx context.Context, c client.Client) error {
		return c.SignalWorkflow(ctx, "any", "", "any", nil)
	})
	if !models.Refused(err, models.EngineUnavailable) || !strings.Contains(err.Error(), "Temporal at localhost:") {
		t.Errorf("got %v", err)
	}
}

func TestAClientThatAsksForAnotherEngineIsRefused(t *testing.T) {
	dir := withoutTemporal(t)
	for want, cfg := range map[string]config.Config{
		"not localhost:1":  {Temporal: config.Temporal{Address: "localhost:1"}},
		"database setting": {Database: "postgres://team"},
	} {
		err := NewLink(dir, cfg).Do(t.Context(), func(context.Context, client.Client) error { return nil })
		if !models.Refused(err, models.EngineUnavailable) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkDo(b *testing.B) {
	link := NewLink(withoutTemporal(b), config.Config{})
	defer link.Close()
	for b.Loop() {
		check(b, link.Do(b.Context(), func(context.Context, client.Client) error { return nil }))
	}
}
