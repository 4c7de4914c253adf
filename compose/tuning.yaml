# Temporal's dynamic configuration for docker-compose.yml. It suits any self-hosted cluster that serves Signalbox.

# No daily report to Temporal's version service.
frontend.enableServerVersionCheck: [{value: false}]

# At the default of 20, each hop between workflows waits up to 50 ms.
history.transferProcessorMaxPollRPS: [{value: 100000}]
history.timerProcessorMaxPollRPS: [{value: 100000}]
history.visibilityProcessorMaxPollRPS: [{value: 100}]
history.workflowIdReuseMinimalInterval: [{value: 0s}]

# A deleted workflow goes only after the next checkpoint.
history.transferProcessorUpdateAckInterval: [{value: 2s}]

# Each machine polls with a few connections, which more partitions would only spread thin.
matching.numTaskqueueReadPartitions: [{value: 1}]
matching.numTaskqueueWritePartitions: [{value: 1}]

# Many agents may call one goal at once.
history.maxInFlightUpdates: [{value: 1000}]
history.MaxBufferedQueryCount: [{value: 1000}]
frontend.namespaceRPS.visibility: [{value: 1000}]
