package engine

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/headers"
	"go.temporal.io/server/common/log/tag"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/signalbox-mcp/signalbox/internal/cluster"
	"github.com/signalbox-mcp/signalbox/internal/database"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
)

var quiet = slog.New(slog.DiscardHandler)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// awkwardDir has the characters that break a path inside a URL.
func awkwardDir(t testing.TB) datadir.Dir {
	return datadir.Dir(filepath.Join(t.TempDir(), "my dätä #1 100%"))
}

func start(t testing.TB, dir datadir.Dir) (*Server, client.Client, func()) {
	t.Helper()
	server, err := Start(t.Context(), dir, quiet, func(err error) { t.Errorf("the server failed: %v", err) })
	if err != nil {
		t.Fatal(err)
	}
	temporal := must(server.Endpoint.Client(quiet))
	stopped := false
	stop := func() {
		if !stopped {
			stopped = true
			temporal.Close()
			server.Stop()
		}
	}
	t.Cleanup(stop)
	return server, temporal, stop
}

func TestEveryPortDemandsTheSecret(t *testing.T) {
	server, _, _ := start(t, awkwardDir(t))
	own := must(server.Endpoint.TLSConfig())
	_, stranger, err := newSecret(awkwardDir(t), server.Endpoint.Address)
	if err != nil {
		t.Fatal(err)
	}
	callers := []struct {
		name      string
		transport credentials.TransportCredentials
		served    bool
	}{
		{"the owner", credentials.NewTLS(own), true},
		{"plain text", insecure.NewCredentials(), false},
		{"no certificate", credentials.NewTLS(&tls.Config{RootCAs: own.RootCAs}), false},
		{"another directory's certificate", credentials.NewTLS(&tls.Config{RootCAs: own.RootCAs, Certificates: stranger.client.Certificates}), false},
		{"a client that expects another server", credentials.NewTLS(&tls.Config{RootCAs: stranger.client.RootCAs, Certificates: own.Certificates}), false},
	}
	if len(server.Listeners) != len(services) {
		t.Fatalf("listeners: %v", server.Listeners)
	}
	for _, address := range server.Listeners {
		for _, caller := range callers {
			conn := must(grpc.NewClient(address, grpc.WithTransportCredentials(caller.transport)))
			_, err := grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
			conn.Close()
			if (err == nil) != caller.served {
				t.Errorf("%s at %s: error %v", caller.name, address, err)
			}
		}
	}
}

func TestRetentionIsDeliberate(t *testing.T) {
	_, temporal, _ := start(t, awkwardDir(t))
	namespace := must(temporal.WorkflowService().DescribeNamespace(t.Context(), &workflowservice.DescribeNamespaceRequest{Namespace: cluster.DefaultNamespace}))
	if got := namespace.Config.WorkflowExecutionRetentionTtl.AsDuration(); got != 30*24*time.Hour {
		t.Errorf("retention is %s", got)
	}
}

func TestEachServerVersionHasAFormat(t *testing.T) {
	formats := []string{"1.32."}
	for name, steps := range migrations {
		if len(steps) != len(formats) || !strings.HasPrefix(headers.ServerVersion, formats[len(formats)-1]) {
			t.Errorf("server %s needs a new migration of %s, and format 1 needs a frozen copy of its schema", headers.ServerVersion, name)
		}
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	dir := awkwardDir(t)
	db := must(database.SQLite(dir.Path("engine", historyFile)))
	if err := errors.Join(database.Migrate(db, "", append(migrations[historyFile], createSchema("sqlite/v3/visibility/schema.sql"))), database.Close(db)); err != nil {
		t.Fatal(err)
	}
	_, err := Start(t.Context(), dir, quiet, nil)
	if _, ok := errors.AsType[*database.NewerFormatError](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestDamageMetWhileRunningIsRefusedAtTheNextStart(t *testing.T) {
	dir := awkwardDir(t)
	files := storeIn(dir)
	if err := files.prepareFile(visibilityFile, false); err != nil {
		t.Fatal(err)
	}
	db := must(database.SQLite(files.path(visibilityFile)))
	var page int
	if err := errors.Join(db.Raw("SELECT rootpage FROM sqlite_schema WHERE name = 'executions_visibility'").Scan(&page).Error, database.Close(db)); err != nil {
		t.Fatal(err)
	}
	data := must(os.ReadFile(files.path(visibilityFile)))
	copy(data[(page-1)*4096:], bytes.Repeat([]byte{0xff}, 4096))
	if err := os.WriteFile(files.path(visibilityFile), data, 0o600); err != nil {
		t.Fatal(err)
	}

	failed, fail := context.WithCancelCause(t.Context())
	server := must(Start(t.Context(), dir, quiet, fail))
	temporal := must(server.Endpoint.Client(quiet))
	must(temporal.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: "q"}, "Any"))
	<-failed.Done()
	temporal.Close()
	server.Stop()

	_, err := Start(t.Context(), dir, quiet, nil)
	if err == nil || !strings.Contains(err.Error(), visibilityFile+" is corrupt") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyStorageFaultsEndTheServer(t *testing.T) {
	for text, fatal := range map[string]bool{
		"UpdateWorkflowExecution failed: database or disk is full (13)": true,
		"commit: disk I/O error (778)":                                  true,
		"context deadline exceeded":                                     false,
	} {
		failed := false
		(&logger{log: quiet, fail: func(error) { failed = true }}).Error("Operation failed", tag.Error(errors.New(text)))
		if failed != fatal {
			t.Errorf("%q: failed = %v", text, failed)
		}
	}
}

// The server only logs a misspelt key or a value of the wrong type, and goes on untuned.
func TestTheComposeStackIsTunedWithRealSettings(t *testing.T) {
	loaded := dynamicconfig.LoadYamlFile(must(os.ReadFile("../../compose/tuning.yaml")))
	if err := errors.Join(append(loaded.Errors, loaded.Warnings...)...); err != nil {
		t.Error(err)
	}
	for _, key := range []dynamicconfig.Key{dynamicconfig.TransferProcessorMaxPollRPS.Key(), dynamicconfig.EnableServerVersionCheck.Key()} {
		if values := loaded.Map[key]; len(values) != 1 || values[0].Value != tuning()[key] {
			t.Errorf("%v is %v", key, values)
		}
	}
}
