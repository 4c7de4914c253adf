package daemon

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/signalbox-mcp/signalbox/internal/cluster"
	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	// livenessInterval is how often a waiting call makes sure that its daemon is still there.
	livenessInterval = 20 * time.Millisecond
	// patience is how long Temporal may be unavailable under a live daemon before calls are refused.
	patience = 3 * time.Second
	// updateAborted is how a healthy server asks for an update again, as after a workflow task that timed out in a burst.
	updateAborted = "workflow update was aborted"
)

// session is a connection that lasts as long as one daemon does.
type session struct {
	dir       datadir.Dir
	published string
	endpoint  cluster.Endpoint
	client    client.Client
	ended     context.Context
	end       context.CancelCauseFunc
	outage    atomic.Pointer[outage]
}

// outage is an unbroken series of calls that found Temporal unavailable.
type outage struct {
	since time.Time
	cause error
}

// openSession connects to the engine that the running daemon uses.
func openSession(dir datadir.Dir, cfg config.Config) (*session, error) {
	s := &session{dir: dir, published: publishedState(dir)}
	var state State
	if json.Unmarshal([]byte(s.published), &state) != nil {
		return nil, errGone
	}
	if err := state.serves(dir, cfg); err != nil {
		return nil, err
	}
	s.endpoint = state.Temporal
	var err error
	if s.client, err = s.endpoint.Client(slog.New(slog.DiscardHandler), grpc.WithChainUnaryInterceptor(s.observe)); err != nil {
		if publishedState(dir) != s.published {
			return nil, errGone
		}
		return nil, models.Refuse(models.EngineUnavailable, "cannot connect to %s: %v", s.endpoint, err).
			Try("Run `signalbox stop`, then repeat the call.")
	}
	s.ended, s.end = context.WithCancelCause(context.Background())
	context.AfterFunc(s.ended, s.client.Close)
	return s, nil
}

// serves refuses a client that asks for another engine than the daemon's. One that names none follows the daemon.
func (s State) serves(dir datadir.Dir, cfg config.Config) error {
	if databaseStamp(cfg.Database) != s.Database {
		return models.Refuse(models.EngineUnavailable, "the database setting has changed since this process or the daemon (pid %d) started", s.PID).
			Try("Run `signalbox stop`, and restart this window's Signalbox server.")
	}
	if cfg.Temporal.AddressOverride() == "" {
		return nil
	}
	cfg.Temporal.Namespace = s.Temporal.Namespace
	wanted, err := cluster.External(dir, cfg.Temporal)
	if err != nil || wanted.String() == s.Temporal.String() {
		return err
	}
	return models.Refuse(models.EngineUnavailable, "the daemon of %s (pid %d) uses %s, not %s", dir, s.PID, s.Temporal, wanted.Address).
		Try("Run `signalbox stop` to switch, or give each engine its own --data-dir.")
}

func (s *session) alive() bool {
	if publishedState(s.dir) != s.published {
		s.end(errGone)
	}
	return s.ended.Err() == nil
}

// run returns errGone if call failed because the daemon went away.
func (s *session) run(ctx context.Context, call func(context.Context, client.Client) error) error {
	attempt, cancel := context.WithCancel(ctx)
	defer cancel()
	go s.watch(attempt, cancel)
	err := call(attempt, s.client)
	if err == nil || ctx.Err() != nil {
		return err
	}
	trouble := s.outage.Load()
	if trouble != nil {
		// A dying process closes its sockets and its locks in no fixed order.
		time.Sleep(livenessInterval)
	}
	if !s.alive() {
		return context.Cause(s.ended)
	}
	if trouble != nil {
		s.end(errGone)
		return s.endpoint.Explain(trouble.cause)
	}
	return err
}

// watch cancels a call that cannot succeed, which the SDK would go on retrying for a minute.
func (s *session) watch(attempt context.Context, cancel context.CancelFunc) {
	defer cancel()
	ticker := time.NewTicker(livenessInterval)
	defer ticker.Stop()
	for {
		select {
		case <-attempt.Done():
			return
		case <-ticker.C:
		}
		if trouble := s.outage.Load(); trouble != nil && time.Since(trouble.since) > patience {
			s.end(s.endpoint.Explain(trouble.cause))
		}
		if !s.alive() {
			return
		}
	}
}

// observe sees each attempt of each call, beneath the SDK's retries.
func (s *session) observe(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	err := invoke(ctx, method, request, reply, conn, options...)
	switch answer := status.Convert(err); {
	case answer.Code() == codes.Unauthenticated, answer.Code() == codes.Unavailable && answer.Message() != updateAborted:
		s.outage.CompareAndSwap(nil, &outage{since: time.Now(), cause: err})
	case answer.Code() == codes.Canceled, answer.Code() == codes.DeadlineExceeded:
	default:
		s.outage.Store(nil)
	}
	return err
}
