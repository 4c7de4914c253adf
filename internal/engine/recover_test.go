package engine

import (
	"context"
	"testing"
	"time"

	commandpb "go.temporal.io/api/command/v1"
	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	taskqueuepb "go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/signalbox-mcp/signalbox/internal/cluster"
)

// Every timeout here is longer than the test waits, so only recovery can hand a task out again.
func TestTasksInFlightAreHandedOutAgainAfterARestart(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Second)
	defer cancel()
	dir := awkwardDir(t)
	_, temporal, stop := start(t, dir)
	long := durationpb.New(2 * time.Minute)
	pollWorkflow := func(queue string) *workflowservice.PollWorkflowTaskQueueResponse {
		return must(temporal.WorkflowService().PollWorkflowTaskQueue(ctx, &workflowservice.PollWorkflowTaskQueueRequest{
			Namespace: cluster.DefaultNamespace, TaskQueue: &taskqueuepb.TaskQueue{Name: queue},
		}))
	}
	pollActivity := func() *workflowservice.PollActivityTaskQueueResponse {
		return must(temporal.WorkflowService().PollActivityTaskQueue(ctx, &workflowservice.PollActivityTaskQueueRequest{
			Namespace: cluster.DefaultNamespace, TaskQueue: &taskqueuepb.TaskQueue{Name: "activity"},
		}))
	}
	begin := func(name string) []byte {
		must(temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: name, TaskQueue: name, WorkflowTaskTimeout: long.AsDuration()}, "Any"))
		return pollWorkflow(name).TaskToken
	}

	begin("started")

	must(temporal.WorkflowService().RespondWorkflowTaskCompleted(ctx, &workflowservice.RespondWorkflowTaskCompletedRequest{
		Namespace: cluster.DefaultNamespace, TaskToken: begin("activity"),
		Commands: []*commandpb.Command{{
			CommandType: enumspb.COMMAND_TYPE_SCHEDULE_ACTIVITY_TASK,
			Attributes: &commandpb.Command_ScheduleActivityTaskCommandAttributes{ScheduleActivityTaskCommandAttributes: &commandpb.ScheduleActivityTaskCommandAttributes{
				ActivityId: "1", ActivityType: &commonpb.ActivityType{Name: "Any"}, TaskQueue: &taskqueuepb.TaskQueue{Name: "activity"}, StartToCloseTimeout: long,
			}},
		}},
	}))
	pollActivity()

	own := &taskqueuepb.TaskQueue{Name: "own", Kind: enumspb.TASK_QUEUE_KIND_STICKY, NormalName: "sticky"}
	must(temporal.WorkflowService().RespondWorkflowTaskCompleted(ctx, &workflowservice.RespondWorkflowTaskCompletedRequest{
		Namespace: cluster.DefaultNamespace, TaskToken: begin("sticky"),
		StickyAttributes: &taskqueuepb.StickyExecutionAttributes{WorkerTaskQueue: own, ScheduleToStartTimeout: long},
	}))
	// An empty poll marks the queue as attended. The sleep lets the dispatch to it pass a checkpoint.
	attend, cancelAttend := context.WithTimeout(ctx, 3*time.Second)
	defer cancelAttend()
	_, _ = temporal.WorkflowService().PollWorkflowTaskQueue(attend, &workflowservice.PollWorkflowTaskQueueRequest{Namespace: cluster.DefaultNamespace, TaskQueue: own, Identity: "worker"})
	if err := temporal.SignalWorkflow(ctx, "sticky", "", "wake", nil); err != nil {
		t.Fatal(err)
	}
	time.Sleep(3 * time.Second)

	stop()
	_, temporal, _ = start(t, dir)
	for _, name := range []string{"started", "sticky"} {
		if got := pollWorkflow(name).GetWorkflowExecution().GetWorkflowId(); got != name {
			t.Errorf("queue %s gave workflow %q", name, got)
		}
	}
	if attempt := pollActivity().GetAttempt(); attempt != 2 {
		t.Errorf("the activity came back as attempt %d", attempt)
	}
}
