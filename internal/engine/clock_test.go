package engine

import (
	"context"
	"errors"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	persistencespb "go.temporal.io/server/api/persistence/v1"
	"go.temporal.io/server/service/history/tasks"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
	"gorm.io/gorm"
)

func TestTimersFireAfterTheClockWasSetBack(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	dir := awkwardDir(t)
	_, c, stop := start(t, dir)
	must(c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: "q"}, "Any"))
	stop()

	// The record of a server whose clock was a day ahead.
	if err := storeIn(dir).with(historyFile, false, func(db *gorm.DB) error {
		var row shardRow
		var shard persistencespb.ShardInfo
		if err := errors.Join(db.Take(&row).Error, proto.Unmarshal(row.Data, &shard)); err != nil {
			return err
		}
		shard.QueueStates = map[int32]*persistencespb.QueueState{
			tasks.CategoryIDTimer: {ExclusiveReaderHighWatermark: &persistencespb.TaskKey{FireTime: timestamppb.New(time.Now().Add(24 * time.Hour))}},
		}
		return db.Model(&row).Update("data", must(proto.Marshal(&shard))).Error
	}); err != nil {
		t.Fatal(err)
	}

	_, c, _ = start(t, dir)
	run := must(c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: "q", WorkflowRunTimeout: 100 * time.Millisecond}, "Any"))
	if err := run.Get(ctx, nil); !temporal.IsTimeoutError(err) {
		t.Errorf("the workflow's timeout did not fire: %v", err)
	}
}
