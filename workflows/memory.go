package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/signalbox-mcp/signalbox/models"
)

// observeRun lets workflow memory see a run that has ended with this phase. A local
// activity's input is not recorded, and this one has no result, so history learns nothing of memory.
func observeRun(ctx workflow.Context, last *models.Phase) {
	_ = local(ctx, act.ObserveRun, new(*last)).Get(ctx, nil) // the run is over whatever becomes of memory
}
