package worker

import (
	"go.temporal.io/sdk/worker"

	"github.com/signalbox-mcp/signalbox/workflows"
)

func init() {
	registrations = append(registrations, func(registry worker.WorkflowRegistry) { registry.RegisterWorkflow(workflows.Promotion) })
}
