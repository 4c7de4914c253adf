package cluster_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/signalbox-mcp/signalbox/internal/cluster"
	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/engine"
)

var quiet = slog.New(slog.DiscardHandler)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

// startCluster gives the settings for a real Temporal that demands mutual TLS.
func startCluster(t *testing.T) config.Temporal {
	server := must(engine.Start(t.Context(), datadir.Dir(t.TempDir()), quiet, func(err error) { t.Error(err) }))
	t.Cleanup(server.Stop)
	e := server.Endpoint
	return config.Temporal{Address: e.Address, CAFile: e.CAFile, CertFile: e.CertFile, KeyFile: e.KeyFile}
}

func machine(t *testing.T, settings config.Temporal) cluster.Endpoint {
	return must(cluster.External(datadir.Dir(t.TempDir()), settings))
}

func TestEncryptionIsOnBeyondLoopback(t *testing.T) {
	for address, want := range map[string]bool{
		"localhost:7233": false, "LocalHost:7233": false, " 127.0.0.2:7233 ": false, "[::1]:7233": false,
		"temporal.example.test:7233": true, "192.0.2.1:7233": true, "localhost.example.test:7233": true,
	} {
		if got := machine(t, config.Temporal{Address: address}).PayloadKeyFile != ""; got != want {
			t.Errorf("%q: encrypted = %v", address, got)
		}
	}
	if machine(t, config.Temporal{Address: "192.0.2.1:7233", Encrypt: new(false)}).PayloadKeyFile != "" {
		t.Error("encrypt: false was ignored")
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for _, address := range []string{"localhost", "http://localhost:7233", ":7233", "localhost:http", "localhost:99999"} {
		_, err := cluster.External("/", config.Temporal{Address: address})
		wantError(t, err, "is not host:port")
	}
	_, err := cluster.External("/", config.Temporal{Address: "localhost:7233", CertFile: "client.pem"})
	wantError(t, err, "key_file")
}

func TestCheckNamesWhatIsMissing(t *testing.T) {
	good := startCluster(t)
	if err := machine(t, good).Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	for want, change := range map[string]func(*config.Temporal){
		`has no namespace "team"`: func(s *config.Temporal) { s.Namespace = "team" },
		"unknown authority":       func(s *config.Temporal) { s.CAFile = "" },
		"handshake":               func(s *config.Temporal) { s.ServerName = "other.test" },
		"temporal.ca_file":        func(s *config.Temporal) { s.CAFile = "absent.pem" },
		"temporal.api_key_file":   func(s *config.Temporal) { s.APIKeyFile = "absent.key" },
	} {
		settings := good
		change(&settings)
		wantError(t, machine(t, settings).Check(t.Context()), want)
	}
}

func TestAPIKeyTravelsOverTLSWithTheNamespace(t *testing.T) {
	settings := startCluster(t)
	identity := must(tls.LoadX509KeyPair(settings.CertFile, settings.KeyFile))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	server := grpc.NewServer(grpc.Creds(credentials.NewServerTLSFromCert(&identity)), grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		headers, _ := metadata.FromIncomingContext(stream.Context())
		return status.Error(codes.Unauthenticated, headers.Get("authorization")[0]+" for "+headers.Get("temporal-namespace")[0])
	}))
	go server.Serve(listener) //nolint:errcheck // it ends through Stop
	defer server.Stop()

	keyFile := filepath.Join(t.TempDir(), "api.key")
	if err := os.WriteFile(keyFile, []byte("\ufeffs3cret\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := machine(t, config.Temporal{Address: listener.Addr().String(), Namespace: "team", CAFile: settings.CAFile, APIKeyFile: keyFile}).Check(t.Context())
	wantError(t, err, "refused the credentials: Bearer s3cret for team")
}

func TestTeammatesMustShareOneKey(t *testing.T) {
	settings := startCluster(t)
	plain := machine(t, settings)
	settings.Encrypt = new(true)
	first, second := machine(t, settings), machine(t, settings)
	if err := errors.Join(second.Check(t.Context()), plain.Join(t.Context())); err != nil {
		t.Fatalf("a check set the namespace's key: %v", err)
	}
	if err := first.Join(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantError(t, plain.Check(t.Context()), "encryption is off here")
	wantError(t, second.Join(t.Context()), "payload.key is missing")
	withKey := func(text string) error {
		return errors.Join(datadir.WritePrivate(second.PayloadKeyFile, []byte(text)), second.Check(t.Context()))
	}
	wantError(t, withKey(strings.Repeat("A", 43)+"="), "payload.key is another one")
	wantError(t, withKey("hunter2"), "does not hold 32 bytes")
	if err := withKey("\ufeff " + strings.TrimSpace(string(must(os.ReadFile(first.PayloadKeyFile)))) + "\r\n"); err != nil {
		t.Error(err)
	}
}

const secret = "the launch plan"

func failWith(_ context.Context, text string) error { return errors.New(text) }

// leaky puts its input wherever a workflow can.
func leaky(ctx workflow.Context, text string) error {
	updated := false
	if err := workflow.SetUpdateHandler(ctx, "echo", func(ctx workflow.Context, text string) (string, error) {
		updated = true
		return text, workflow.UpsertMemo(ctx, map[string]any{"later": text})
	}); err != nil {
		return err
	}
	if err := workflow.Await(ctx, func() bool { return updated }); err != nil {
		return err
	}
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{ScheduleToCloseTimeout: time.Second / 2})
	return workflow.ExecuteLocalActivity(ctx, failWith, text).Get(ctx, nil)
}

func TestTheClusterNeverSeesPlainText(t *testing.T) {
	ctx := t.Context()
	settings := startCluster(t)
	operator := machine(t, settings)
	settings.Encrypt = new(true)
	member := machine(t, settings)
	if err := member.Join(ctx); err != nil {
		t.Fatal(err)
	}
	temporal := must(member.Client(quiet))
	defer temporal.Close()
	w := worker.New(temporal, "q", worker.Options{})
	w.RegisterWorkflow(leaky)
	if err := w.Start(); err != nil {
		t.Fatal(err)
	}
	defer w.Stop()

	run := must(temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: "run", TaskQueue: "q", StaticSummary: secret, Memo: map[string]any{"first": secret},
	}, leaky, secret))
	var echoed string
	update := must(temporal.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: "run", UpdateName: "echo", Args: []any{secret}, WaitForStage: client.WorkflowUpdateStageCompleted,
	}))
	if err := update.Get(ctx, &echoed); err != nil || echoed != secret {
		t.Errorf("the update gave %q, %v", echoed, err)
	}
	wantError(t, run.Get(ctx, nil), secret)

	mentions := func(e cluster.Endpoint) int {
		conn := must(e.Conn())
		defer conn.Close()
		history := must(workflowservice.NewWorkflowServiceClient(conn).GetWorkflowExecutionHistory(ctx, &workflowservice.GetWorkflowExecutionHistoryRequest{
			Namespace: e.Namespace, Execution: &commonpb.WorkflowExecution{WorkflowId: "run"},
		}))
		return bytes.Count(must(proto.Marshal(history)), []byte(secret))
	}
	if hidden, shown := mentions(operator), mentions(member); hidden != 0 || shown < 7 {
		t.Errorf("the history shows the secret %d times without the key and %d times with it", hidden, shown)
	}
}
