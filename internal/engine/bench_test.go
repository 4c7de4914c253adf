package engine

import (
	"context"
	"crypto/rand"
	"testing"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

func nothing(context.Context) error { return nil }

// step ends with its first update, which runs one local activity.
func step(ctx workflow.Context) error {
	done := false
	err := workflow.SetUpdateHandler(ctx, "pass", func(ctx workflow.Context) error {
		defer func() { done = true }()
		ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{StartToCloseTimeout: time.Minute})
		return workflow.ExecuteLocalActivity(ctx, nothing).Get(ctx, nil)
	})
	if err != nil {
		return err
	}
	return workflow.Await(ctx, func() bool { return done })
}

func leaf(workflow.Context) error { return nil }

func threeChildren(ctx workflow.Context) error {
	for range 3 {
		if err := workflow.ExecuteChildWorkflow(ctx, leaf).Get(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

func startWorker(b *testing.B, temporal client.Client) worker.Worker {
	w := worker.New(temporal, "bench", worker.Options{})
	w.RegisterWorkflow(step)
	w.RegisterWorkflow(leaf)
	w.RegisterWorkflow(threeChildren)
	if err := w.Start(); err != nil {
		b.Fatal(err)
	}
	return w
}

func updateWithStart(b *testing.B, temporal client.Client) {
	update := must(temporal.UpdateWithStartWorkflow(b.Context(), client.UpdateWithStartWorkflowOptions{
		StartWorkflowOperation: temporal.NewWithStartWorkflowOperation(client.StartWorkflowOptions{
			ID: rand.Text(), TaskQueue: "bench", WorkflowIDConflictPolicy: enumspb.WORKFLOW_ID_CONFLICT_POLICY_FAIL,
		}, step),
		UpdateOptions: client.UpdateWorkflowOptions{UpdateName: "pass", WaitForStage: client.WorkflowUpdateStageCompleted},
	}))
	if err := update.Get(b.Context(), nil); err != nil {
		b.Fatal(err)
	}
}

func BenchmarkStartToFirstUpdate(b *testing.B) {
	dir := awkwardDir(b)
	for b.Loop() {
		_, temporal, stop := start(b, dir)
		w := startWorker(b, temporal)
		updateWithStart(b, temporal)
		b.StopTimer()
		w.Stop()
		stop()
		b.StartTimer()
	}
}

func BenchmarkUpdateWithStart(b *testing.B) {
	_, temporal, _ := start(b, awkwardDir(b))
	defer startWorker(b, temporal).Stop()
	for b.Loop() {
		updateWithStart(b, temporal)
	}
}

func BenchmarkThreeChildren(b *testing.B) {
	_, temporal, _ := start(b, awkwardDir(b))
	defer startWorker(b, temporal).Stop()
	for b.Loop() {
		run := must(temporal.ExecuteWorkflow(b.Context(), client.StartWorkflowOptions{TaskQueue: "bench"}, threeChildren))
		if err := run.Get(b.Context(), nil); err != nil {
			b.Fatal(err)
		}
	}
}
