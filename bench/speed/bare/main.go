// Command bare is the least that Temporal can do for a three-phase run, on Signalbox's embedded engine:
// a parent, three children and four updates. It prints its endpoint and serves until its input ends.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/engine" //nolint:depguard // the baseline must run on the same engine settings
)

func main() {
	if err := serve(datadir.Dir(os.Args[1])); err != nil {
		log.Fatal(err)
	}
}

func serve(dir datadir.Dir) error {
	quiet := slog.New(slog.DiscardHandler)
	server, err := engine.Start(context.Background(), dir, quiet, func(err error) { log.Fatal(err) })
	if err != nil {
		return err
	}
	defer server.Stop()
	temporal, err := server.Endpoint.Client(quiet)
	if err != nil {
		return err
	}
	defer temporal.Close()
	w := worker.New(temporal, "bare", worker.Options{MaxConcurrentWorkflowTaskPollers: 4})
	w.RegisterWorkflow(Parent)
	w.RegisterWorkflow(Child)
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()
	if err := json.NewEncoder(os.Stdout).Encode(server.Endpoint); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// Parent answers one update, then runs three children in turn.
func Parent(ctx workflow.Context) error {
	if err := Child(ctx); err != nil {
		return err
	}
	for i := range 3 {
		options := workflow.ChildWorkflowOptions{WorkflowID: fmt.Sprint(workflow.GetInfo(ctx).WorkflowExecution.ID, "/", i)}
		if err := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), Child).Get(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

// Child ends with its first update, which runs one local activity.
func Child(ctx workflow.Context) error {
	done := false
	err := workflow.SetUpdateHandler(ctx, "step", func(ctx workflow.Context) error {
		defer func() { done = true }()
		ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{StartToCloseTimeout: time.Minute})
		return workflow.ExecuteLocalActivity(ctx, nothing).Get(ctx, nil)
	})
	if err != nil {
		return err
	}
	return workflow.Await(ctx, func() bool { return done })
}

func nothing(context.Context) error { return nil }
