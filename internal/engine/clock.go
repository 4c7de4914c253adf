package engine

import (
	"time"

	persistencespb "go.temporal.io/server/api/persistence/v1"
	"go.temporal.io/server/service/history/tasks"
	"google.golang.org/protobuf/proto"
	"gorm.io/gorm"
)

// shardRow is Temporal's record of how far its one shard's queues have got.
type shardRow struct {
	ShardID int `gorm:"primaryKey"`
	Data    []byte
}

func (shardRow) TableName() string { return "shards" }

// rewindTimers undoes the effect of a clock that was set back: Temporal fires no new timer before the time
// that its timer queue has reached. A queue with no record starts from the oldest timer that is still stored.
// It returns the latest time that the server has seen.
func rewindTimers(db *gorm.DB, now time.Time) (latest time.Time, err error) {
	var row shardRow
	if err := db.Limit(1).Find(&row).Error; err != nil {
		return now, err
	}
	var shard persistencespb.ShardInfo
	if err := proto.Unmarshal(row.Data, &shard); err != nil {
		return now, err
	}
	reached := shard.QueueStates[tasks.CategoryIDTimer].GetExclusiveReaderHighWatermark().GetFireTime().AsTime()
	if !reached.After(now.Add(time.Second)) {
		return now, nil
	}
	delete(shard.QueueStates, tasks.CategoryIDTimer)
	if row.Data, err = proto.Marshal(&shard); err != nil {
		return now, err
	}
	return reached, db.Model(&row).Update("data", row.Data).Error
}

func (s store) rewind(now time.Time) (latest time.Time, err error) {
	err = s.with(historyFile, false, func(db *gorm.DB) error {
		latest, err = rewindTimers(db, now)
		return err
	})
	return latest, s.explain(historyFile, err)
}
