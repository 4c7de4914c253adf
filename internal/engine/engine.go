// Package engine runs the real Temporal server inside this process, on SQLite files in the data directory.
package engine

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/server/common/authorization"
	servercluster "go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/common/telemetry"
	"go.temporal.io/server/common/testing/freeport"
	"go.temporal.io/server/temporal"
	"go.uber.org/dig"
	"google.golang.org/grpc"

	"github.com/signalbox-mcp/signalbox/internal/cluster"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
)

const (
	clusterName  = "active"
	loopback     = "127.0.0.1"
	startTimeout = 30 * time.Second
)

// Temporal's own worker service is left out: it serves schedules, batch jobs and replication.
var services = []primitives.ServiceName{primitives.FrontendService, primitives.HistoryService, primitives.MatchingService}

// Server is a running Temporal server. Every port of it demands the certificate that Endpoint names.
type Server struct {
	Endpoint cluster.Endpoint
	// Listeners are the addresses of all its ports.
	Listeners []string

	temporal     temporal.Server
	stopRecovery func()
}

// Start returns once the server answers. Only one may run on a data directory at a time.
// fail is called if the server later cannot go on, as when the disk fills up.
func Start(ctx context.Context, dir datadir.Dir, log *slog.Logger, fail func(error)) (_ *Server, err error) {
	// Temporal reports some faults of its start, a taken port among them, only by logging them as fatal.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("start Temporal: %v", cause)
		}
	}()
	boot := time.Now()
	files := storeIn(dir)
	if err := files.prepare(); err != nil {
		return nil, err
	}
	latest, err := files.rewind(boot)
	if err != nil {
		return nil, err
	}
	if latest.After(boot) {
		log.Warn("the clock was set back; timers that were set before then fire late", "by", latest.Sub(boot).Round(time.Second))
	}
	settings := &config.Config{Persistence: files.persistence(), Services: map[string]config.Service{}}
	server := &Server{}
	hosts := map[primitives.ServiceName]static.Hosts{}
	var names []string
	for _, service := range services {
		port := freeport.MustGetFreePort()
		address := net.JoinHostPort(loopback, strconv.Itoa(port))
		settings.Services[string(service)] = config.Service{RPC: config.RPC{BindOnIP: loopback, GRPCPort: port}}
		hosts[service] = static.SingleLocalHost(address)
		server.Listeners = append(server.Listeners, address)
		names = append(names, string(service))
	}
	frontend := hosts[primitives.FrontendService].Self
	// Temporal insists on an address for this service, which it never dials.
	hosts[primitives.WorkerService] = static.SingleLocalHost(frontend)
	settings.PublicClient.HostPort = frontend
	settings.ClusterMetadata = singleCluster(frontend)

	var secret mutualTLS
	if server.Endpoint, secret, err = newSecret(dir, frontend); err != nil {
		return nil, err
	}
	// Agent hosts set this for their own tracing, and Temporal would start exporting too.
	os.Unsetenv(telemetry.OtelTracesExporterTypesEnvKey)
	server.temporal, err = temporal.NewServer(
		temporal.WithConfig(settings),
		temporal.ForServices(names),
		temporal.WithStaticHosts(hosts),
		temporal.WithTLSConfigFactory(secret),
		temporal.WithAuthorizer(authorization.NewNoopAuthorizer()),
		temporal.WithDynamicConfigClient(tuning()),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithLogger(&logger{log: log, dir: dir, fail: fail}),
	)
	if err == nil {
		err = server.temporal.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start Temporal: %w", dig.RootCause(err))
	}
	if err := server.settle(ctx, log, boot, latest); err != nil {
		_ = server.temporal.Stop()
		return nil, fmt.Errorf("start Temporal: %w", err)
	}
	return server, nil
}

// Stop ends the server. Everything that it acknowledged is on disk already.
func (s *Server) Stop() {
	s.stopRecovery()
	_ = s.temporal.Stop()
}

func singleCluster(frontend string) *servercluster.Config {
	return &servercluster.Config{
		FailoverVersionIncrement: 10,
		MasterClusterName:        clusterName,
		CurrentClusterName:       clusterName,
		ClusterInformation: map[string]servercluster.ClusterInformation{
			clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: frontend},
		},
	}
}

// settle waits until the server answers, and sets off the recovery of what the previous one left unfinished.
func (s *Server) settle(ctx context.Context, log *slog.Logger, boot, latest time.Time) error {
	conn, err := s.Endpoint.Conn()
	if err != nil {
		return err
	}
	if err := awaitFrontend(ctx, conn); err != nil {
		conn.Close()
		return err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s.stopRecovery = cancel
	go func() {
		defer conn.Close()
		if err := recoverTasks(ctx, conn, boot, latest); err != nil && ctx.Err() == nil {
			log.Warn("some interrupted tasks are left to their timeouts", "error", err)
		}
	}()
	return nil
}

// awaitFrontend spares the first client the SDK's back-off: the frontend turns calls away for a moment after it starts.
func awaitFrontend(ctx context.Context, conn *grpc.ClientConn) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		_, err := workflowservice.NewWorkflowServiceClient(conn).GetSystemInfo(ctx, &workflowservice.GetSystemInfoRequest{})
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(time.Millisecond)
	}
}
