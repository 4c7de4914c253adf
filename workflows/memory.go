package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/signalbox-mcp/signalbox/models"
)

// observeRun lets workflow memory see a run that has ended with this phase.
func observeRun(workflow.Context, *models.Phase) {}
