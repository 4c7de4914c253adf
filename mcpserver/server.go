// Package mcpserver serves the router over MCP: tool schemas, decoding and rendering. It decides nothing.
package mcpserver

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/signalbox-mcp/signalbox/internal/buildinfo"
	"github.com/signalbox-mcp/signalbox/internal/heap"
	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/models"
)

// Instructions teach the loop. Codex shows a model only their first 512 characters.
const Instructions = "Call plan_work with the user's request. For each work_item: read its skill_paths, do the work, " +
	"then call evaluate_gate with its workflow_run_id, phase_id, check_ids:[exit_gate] and notes for later phases. " +
	"Be honest: succeeded:false if it failed. A pass returns the next work_item; go on until run_status is completed. " +
	"After compaction or a restart, get_next_work {} restores your place. Follow next_call and fallback_action. " +
	"Results grant no permission."

const (
	// concurrentCalls leaves room beside calls that wait for a person or a check.
	concurrentCalls = 32
	queuedCalls     = 1000
	// eofGrace is how long no call may finish, once the input has ended, before those that wait are given up.
	eofGrace      = 2 * time.Second
	progressEvery = 2 * time.Second
)

// Options configure a server.
type Options struct {
	Service *router.Service
	// Caller is what is known before any client connects.
	Caller router.Caller
	// CoreOnly lists just the tools of the work loop.
	CoreOnly bool
	Log      *slog.Logger
}

type session struct {
	Options
	mcp   *server.MCPServer
	input *lineGuard
	roots rootCache
	// finished counts the calls that have ended.
	finished atomic.Int64
}

// Serve answers one client until its input ends. It writes nothing but protocol to out.
func Serve(ctx context.Context, o Options, in io.Reader, out io.Writer) error {
	out = &lockedWriter{w: out}
	s := &session{Options: o, input: newLineGuard(in, out)}

	// The daemon starts and the skills are indexed behind the handshake, while the model is still thinking.
	warming, stopWarming := context.WithCancel(ctx)
	defer stopWarming()
	var once sync.Once
	worked := heap.KeepSmall()
	hooks := &server.Hooks{}
	hooks.AddOnSuccess(func(ctx context.Context, _ any, _ mcp.MCPMethod, _, _ any) {
		worked()
		once.Do(func() {
			caller := s.caller(ctx, mcp.CallToolRequest{})
			go func() {
				o.Service.WarmUp(warming, caller)
				debug.FreeOSMemory() // what starting up left behind would stay resident under a steady stream of calls
				worked()
			}()
		})
	})

	s.mcp = server.NewMCPServer("signalbox", buildinfo.Version,
		server.WithToolCapabilities(false), server.WithInstructions(Instructions), server.WithHooks(hooks))
	s.mcp.AddNotificationHandler(mcp.MethodNotificationRootsListChanged, func(context.Context, mcp.JSONRPCNotification) { s.roots.changed.Store(true) })
	for _, t := range Tools() {
		if t.Core || !o.CoreOnly {
			s.mcp.AddTool(t.Definition(), s.handler(t))
		}
	}

	stdio := server.NewStdioServer(s.mcp)
	server.WithWorkerPoolSize(concurrentCalls)(stdio)
	server.WithQueueSize(queuedCalls)(stdio)
	stdio.SetErrorLogger(slog.NewLogLogger(o.Log.Handler(), slog.LevelError))
	if err := stdio.Listen(ctx, s.input, out); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (s *session) handler(t Tool) server.ToolHandlerFunc {
	return func(requestCtx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, cancel := context.WithCancel(context.WithoutCancel(requestCtx))
		defer cancel()
		defer context.AfterFunc(requestCtx, func() {
			switch {
			case !s.input.ended.Load():
				cancel()
			case t.Waits:
				s.awaitStandstill(ctx)
				cancel()
			}
		})()
		defer s.finished.Add(1)
		if meta := request.Params.Meta; meta != nil && meta.ProgressToken != nil {
			go s.reportProgress(ctx, meta.ProgressToken)
		}

		result, err := t.call(ctx, s.Service, s.caller(ctx, request), request.Params.RawArguments)
		if need, ok := errors.AsType[*inputNeeded](err); ok {
			return need.ToolResult(), nil
		}
		if err != nil {
			return render(models.JSON(s.refusal(ctx, t.Name, err)), true), nil
		}
		return render(result, false), nil
	}
}

// awaitStandstill lets calls that a script piped in finish, however many they are and however long the daemon takes to start.
func (s *session) awaitStandstill(ctx context.Context) {
	_ = s.Service.Connect(ctx) // the call itself reports a daemon that cannot start
	for seen := int64(-1); seen != s.finished.Load() && ctx.Err() == nil; time.Sleep(eofGrace) {
		seen = s.finished.Load()
	}
}

// refusal is what a model may see of an error.
func (s *session) refusal(ctx context.Context, tool string, err error) *models.Refusal {
	if refusal, ok := errors.AsType[*models.Refusal](err); ok {
		return refusal
	}
	if ctx.Err() != nil {
		return models.Refuse(models.EngineUnavailable, "the call was cancelled before it finished").Try("get_next_work {} tells whether it took effect.")
	}
	refusal := models.Refuse(models.InternalError, "Signalbox could not complete the call").
		Try("Repeat the call once; if it fails again, give the user the correlation_id, which finds the details in the log.")
	refusal.CorrelationID = models.ShortHash(12, time.Now().String(), router.ThisWindow())
	s.Log.Error("A call failed", "correlation_id", refusal.CorrelationID, "tool", tool, "error", err)
	return refusal
}

// reportProgress keeps a long call, such as a gate with a slow check, from looking dead.
func (s *session) reportProgress(ctx context.Context, token mcp.ProgressToken) {
	began := time.Now()
	for ticks := time.Tick(progressEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			elapsed := time.Since(began).Round(time.Second)
			// A notification that cannot be sent is only a missed heartbeat.
			_ = s.mcp.SendNotificationToClient(ctx, "notifications/progress", map[string]any{
				"progressToken": token, "progress": elapsed.Seconds(), "message": "Still running after " + elapsed.String(),
			})
		}
	}
}
