package router

import "github.com/signalbox-mcp/signalbox/models"

// Tool is a call of the work loop, as far as native Goals are concerned.
type Tool int

// The calls that need a verified host under a native Goal.
const (
	NextTool Tool = iota
	EventTool
	GateTool
)

var hostCapabilities = [...][]string{
	NextTool:  {"verified-host-scheduler"},
	EventTool: {"verified-event-store", "activation-receipt-verifier"},
	GateTool:  {"verified-evidence-store", "gate-authority"},
}

func needsVerifiedHost(tool Tool) error {
	return models.Refuse(models.CapabilityUnavailable, "work under a native Goal needs a verified host").Needs(hostCapabilities[tool]...).
		Try("Have the user run signalbox install codex, or call plan_work without goal_binding_id.")
}

// admitNativeGoal decides whether a tool may act on a run that is bound to a native Goal.
func (c *call) admitNativeGoal(_ models.Run, tool Tool) error { return needsVerifiedHost(tool) }

// authority names who stands behind a result about a run.
func authority(models.Run) string { return Local }
