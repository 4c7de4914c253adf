package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	failurepb "go.temporal.io/api/failure/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/server/api/adminservice/v1"
	enumsspb "go.temporal.io/server/api/enums/v1"
	historyspb "go.temporal.io/server/api/history/v1"
	persistencespb "go.temporal.io/server/api/persistence/v1"
	"go.temporal.io/server/common/tasktoken"
	"go.temporal.io/server/service/history/tasks"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/signalbox-mcp/signalbox/internal/cluster"
)

// longestTimeout bounds the search for tasks in flight, each of which has a timeout timer.
const longestTimeout = 25 * time.Hour

// recovery hands out again the tasks that the previous process took with it. Temporal would wait
// for their timeouts, since it cannot know that its only worker lived and died with it.
type recovery struct {
	admin    adminservice.AdminServiceClient
	frontend workflowservice.WorkflowServiceClient
	// boot tells the previous process's tasks from this one's.
	boot time.Time
	// latest is past boot if the clock has been set back.
	latest time.Time
}

// earlier reports whether the previous process recorded a time, perhaps on a clock that has been set back since.
func (r recovery) earlier(at *timestamppb.Timestamp) bool {
	return at.AsTime().Before(r.boot) || at.AsTime().After(time.Now())
}

func recoverTasks(ctx context.Context, conn *grpc.ClientConn, boot, latest time.Time) error {
	r := recovery{adminservice.NewAdminServiceClient(conn), workflowservice.NewWorkflowServiceClient(conn), boot, latest}
	timers, err := r.timeoutTimers(ctx)
	seen := map[string]bool{}
	// The latest timers are the likeliest to belong to unfinished tasks.
	for _, timer := range slices.Backward(timers) {
		if !seen[timer.RunId] && ctx.Err() == nil {
			seen[timer.RunId] = true
			if failure := r.release(ctx, timer); status.Code(failure) != codes.NotFound {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

func (r recovery) timeoutTimers(ctx context.Context) ([]*adminservice.Task, error) {
	request := &adminservice.ListHistoryTasksRequest{
		ShardId:   1,
		Category:  tasks.CategoryIDTimer,
		BatchSize: 1000,
		TaskRange: &historyspb.TaskRange{
			InclusiveMinTaskKey: &historyspb.TaskKey{FireTime: timestamppb.New(r.boot)},
			ExclusiveMaxTaskKey: &historyspb.TaskKey{FireTime: timestamppb.New(r.latest.Add(longestTimeout))},
		},
	}
	var timers []*adminservice.Task
	for {
		page, err := r.admin.ListHistoryTasks(ctx, request)
		for _, timer := range page.GetTasks() {
			if timer.TaskType == enumsspb.TASK_TYPE_WORKFLOW_TASK_TIMEOUT || timer.TaskType == enumsspb.TASK_TYPE_ACTIVITY_TIMEOUT {
				timers = append(timers, timer)
			}
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return timers, err
		}
	}
}

func (r recovery) release(ctx context.Context, timer *adminservice.Task) error {
	execution := &commonpb.WorkflowExecution{WorkflowId: timer.WorkflowId, RunId: timer.RunId}
	described, err := r.admin.DescribeMutableState(ctx, &adminservice.DescribeMutableStateRequest{
		Namespace: cluster.DefaultNamespace, Execution: execution, SkipForceReload: true,
	})
	state := described.GetDatabaseMutableState()
	if state.GetExecutionState().GetStatus() != enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return err
	}
	err = r.releaseWorkflowTask(ctx, execution, state.ExecutionInfo)
	for _, activity := range state.ActivityInfos {
		if activity.StartedEventId != 0 && r.earlier(activity.StartedTime) {
			_, failure := r.frontend.RespondActivityTaskFailedById(ctx, &workflowservice.RespondActivityTaskFailedByIdRequest{
				Namespace: cluster.DefaultNamespace, WorkflowId: timer.WorkflowId, RunId: timer.RunId,
				ActivityId: activity.ActivityId, Failure: interrupted(),
			})
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (r recovery) releaseWorkflowTask(ctx context.Context, execution *commonpb.WorkflowExecution, info *persistencespb.WorkflowExecutionInfo) error {
	switch started := info.WorkflowTaskStartedEventId != 0; {
	case started && r.earlier(info.WorkflowTaskStartedTime):
		token, err := tasktoken.NewSerializer().Serialize(tasktoken.NewWorkflowTaskToken(
			info.NamespaceId, execution.WorkflowId, execution.RunId, info.WorkflowTaskScheduledEventId,
			info.WorkflowTaskStartedEventId, info.WorkflowTaskStartedTime, info.WorkflowTaskAttempt, nil, info.WorkflowTaskVersion))
		if err != nil {
			return err
		}
		_, err = r.frontend.RespondWorkflowTaskFailed(ctx, &workflowservice.RespondWorkflowTaskFailedRequest{
			Namespace: cluster.DefaultNamespace, TaskToken: token,
			Cause: enumspb.WORKFLOW_TASK_FAILED_CAUSE_RESET_STICKY_TASK_QUEUE, Failure: interrupted(),
		})
		return err
	case !started && info.WorkflowTaskScheduledEventId != 0 && info.StickyTaskQueue != "" && r.earlier(info.WorkflowTaskScheduledTime):
		// It waits in the dead worker's own queue. Dispatched afresh, it finds that queue unattended and takes the common one.
		_, err := r.admin.RefreshWorkflowTasks(ctx, &adminservice.RefreshWorkflowTasksRequest{NamespaceId: info.NamespaceId, Execution: execution})
		return err
	}
	return nil
}

func interrupted() *failurepb.Failure {
	return &failurepb.Failure{
		Message: "the daemon exited while this task ran",
		FailureInfo: &failurepb.Failure_ApplicationFailureInfo{ApplicationFailureInfo: &failurepb.ApplicationFailureInfo{
			Type: "DaemonExited", NextRetryDelay: durationpb.New(time.Millisecond),
		}},
	}
}
