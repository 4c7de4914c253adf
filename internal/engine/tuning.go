package engine

import (
	"time"

	dc "go.temporal.io/server/common/dynamicconfig"
)

// unthrottled is a rate that one machine never reaches.
const unthrottled = 100_000

// tuning fits a server made for fleets to one user on one machine.
func tuning() dc.StaticClient {
	return dc.StaticClient{
		// The server would report to Temporal's version service once a day.
		dc.EnableServerVersionCheck.Key(): false,

		// At the default of 20, each hop between workflows waits up to 50 ms.
		dc.TransferProcessorMaxPollRPS.Key():   unthrottled,
		dc.TimerProcessorMaxPollRPS.Key():      unthrottled,
		dc.VisibilityProcessorMaxPollRPS.Key(): 100,
		// No timer fires sooner than this after it is set.
		dc.TimerProcessorMaxTimeShift.Key():          50 * time.Millisecond,
		dc.WorkflowIdReuseMinimalInterval.Key():      time.Duration(0),
		dc.MatchingNumTaskqueueReadPartitions.Key():  1,
		dc.MatchingNumTaskqueueWritePartitions.Key(): 1,

		dc.FrontendRPS.Key():                                  unthrottled,
		dc.FrontendMaxNamespaceRPSPerInstance.Key():           unthrottled,
		dc.FrontendMaxNamespaceVisibilityRPSPerInstance.Key(): unthrottled,
		dc.HistoryRPS.Key():                                   unthrottled,
		dc.MatchingRPS.Key():                                  unthrottled,
		dc.FrontendPersistenceMaxQPS.Key():                    unthrottled,
		dc.HistoryPersistenceMaxQPS.Key():                     unthrottled,
		dc.MatchingPersistenceMaxQPS.Key():                    unthrottled,
		// Many agents may call one goal at once.
		dc.MaxBufferedQueryCount.Key():               1000,
		dc.WorkflowExecutionMaxInFlightUpdates.Key(): 1000,

		// Finished tasks are done again after a restart, back to the last checkpoint.
		dc.TransferProcessorUpdateAckInterval.Key():   2 * time.Second,
		dc.VisibilityProcessorUpdateAckInterval.Key(): 2 * time.Second,
		dc.TimerProcessorUpdateAckInterval.Key():      5 * time.Second,

		// A deletion would back off for seconds. One visibility worker keeps it from overtaking the closing before it.
		dc.TransferProcessorEnsureCloseBeforeDelete.Key(): false,
		dc.VisibilityProcessorSchedulerWorkerCount.Key():  1,

		// These need the worker service.
		dc.EnableParentClosePolicyWorker.Key(): false,
		dc.FrontendEnableSchedules.Key():       false,
		dc.FrontendEnableBatcher.Key():         false,

		// Memory and idle work.
		dc.HistoryCacheHostLevelMaxSize.Key():                        512,
		dc.NamespaceCacheRefreshInterval.Key():                       time.Minute,
		dc.TransferProcessorSchedulerWorkerCount.Key():               32,
		dc.TimerProcessorSchedulerWorkerCount.Key():                  16,
		dc.MemoryTimerProcessorSchedulerWorkerCount.Key():            4,
		dc.ArchivalProcessorSchedulerWorkerCount.Key():               1,
		dc.ReplicationProcessorSchedulerWorkerCount.Key():            1,
		dc.ReplicationLowPriorityProcessorSchedulerWorkerCount.Key(): 1,
	}
}
