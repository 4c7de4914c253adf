package mcpserver

import "github.com/signalbox-mcp/signalbox/internal/router"

func hostTools() []Tool {
	return []Tool{
		serving(Tool{
			Name: "sync_runtime_context", Readiness: VerifiedHost, Ready: (*router.Service).CheckHost,
			Description: "Snapshot usable skills, with provenance, availability by risk and drift. Needs Signalbox's hooks.",
		}, (*router.Service).Sync),
		serving(Tool{
			Name: "validate_route", Readiness: VerifiedHost, Ready: (*router.Service).CheckHost,
			Description: "Check a route against that snapshot, the skill lock, consent and risk; a valid one gets a single-use lease.",
		}, (*router.Service).Validate),
	}
}
