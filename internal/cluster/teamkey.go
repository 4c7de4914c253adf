package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"

	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	taskqueuepb "go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// keyMarker is the ID of a workflow that never runs and whose type names the namespace's key.
// A worker with another key would take teammates' tasks and fail them. A workflow is the one record
// that every user of a namespace may write, and that only one of two racing users can create.
const keyMarker = "signalbox-payload-key"

func (e Endpoint) checkKey(ctx context.Context, service workflowservice.WorkflowServiceClient, join bool) error {
	agreed, err := e.markedKey(ctx, service)
	if err == nil && agreed == "" && join && e.PayloadKeyFile != "" {
		agreed, err = e.markKey(ctx, service)
	}
	if err != nil || agreed == "" {
		return err
	}
	return e.hasKey(agreed)
}

func (e Endpoint) ownMark() (string, error) {
	own, err := loadCodec(e.PayloadKeyFile)
	if err != nil {
		return "", err
	}
	return keyMarker + "-" + own.keyID, nil
}

func (e Endpoint) hasKey(agreed string) error {
	if e.PayloadKeyFile == "" {
		return models.Refuse(models.EngineUnavailable, "the runs on %s are encrypted, and encryption is off here", e).
			Try("Set temporal.encrypt to true and copy a teammate's config/payload.key.")
	}
	switch mark, err := e.ownMark(); {
	case errors.Is(err, fs.ErrNotExist):
		return e.needsKey("is missing")
	case err == nil && mark != agreed:
		return e.needsKey("is another one")
	default:
		return err
	}
}

func (e Endpoint) needsKey(state string) error {
	return models.Refuse(models.EngineUnavailable, "the runs on %s are encrypted with your team's key, and %s %s", e, e.PayloadKeyFile, state).
		Try("Copy a teammate's config/payload.key to that path, or use a namespace of your own.")
}

// markedKey is empty when the namespace has no key yet.
func (e Endpoint) markedKey(ctx context.Context, service workflowservice.WorkflowServiceClient) (string, error) {
	marker, err := service.DescribeWorkflowExecution(ctx, &workflowservice.DescribeWorkflowExecutionRequest{
		Namespace: e.Namespace, Execution: &commonpb.WorkflowExecution{WorkflowId: keyMarker},
	})
	if err != nil && status.Code(err) != codes.NotFound {
		return "", e.Explain(err)
	}
	if info := marker.GetWorkflowExecutionInfo(); info.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return info.GetType().GetName(), nil
	}
	return "", nil
}

// markKey returns the mark that stands afterwards, which is a teammate's if they were quicker.
func (e Endpoint) markKey(ctx context.Context, service workflowservice.WorkflowServiceClient) (string, error) {
	if _, err := datadir.ReadOrCreate(e.PayloadKeyFile, newKey); err != nil {
		return "", err
	}
	mark, err := e.ownMark()
	if err != nil {
		return "", err
	}
	_, err = service.StartWorkflowExecution(ctx, &workflowservice.StartWorkflowExecutionRequest{
		Namespace:                e.Namespace,
		RequestId:                rand.Text(),
		WorkflowId:               keyMarker,
		WorkflowType:             &commonpb.WorkflowType{Name: mark},
		TaskQueue:                &taskqueuepb.TaskQueue{Name: keyMarker},
		WorkflowIdConflictPolicy: enumspb.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	})
	if err != nil {
		return "", e.Explain(err)
	}
	return e.markedKey(ctx, service)
}
