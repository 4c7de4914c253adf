package mcpserver

import "github.com/signalbox-mcp/signalbox/internal/router"

func loopTools() []Tool {
	return []Tool{
		serving(Tool{
			Name: "plan_work", Readiness: LocalReady, Core: true,
			Description: "Start here. Picks the smallest structure for a request and returns the first work_item with the skills to read. " +
				"Usually objective alone is enough. With workflow_run_id and work_items it replaces a goal's graph.",
		}, (*router.Service).Plan),
		serving(Tool{
			Name: "evaluate_gate", Readiness: ConditionalLocal, Waits: true, Core: true,
			Description: "Finish a phase. Runs the checks that the user trusts; a pass returns the next work_item. Safe to repeat.",
		}, (*router.Service).Gate),
		serving(Tool{
			Name: "get_next_work", Readiness: ConditionalLocal, Waits: true, Core: true,
			Description: "Find your place: the current work_item, objective, notes and last failure. Needs no arguments.",
		}, (*router.Service).Next),
		serving(Tool{
			Name: "record_work_event", Readiness: ConditionalLocal, Core: true,
			Description: "Pause, resume, skip or fail a phase, or cancel the whole run. start and submit are optional: evaluate_gate does both.",
		}, (*router.Service).Event),
		serving(Tool{
			Name: "get_router_status", Readiness: LocalReady, Core: true, ReadOnly: true,
			Description: "List the workspace's runs, or show one run's phases, waits and evidence. Also reads on from any result's cursor.",
		}, (*router.Service).Status),
		serving(Tool{
			Name: "propose_support_consent", Readiness: LocalReady, Waits: true, Core: true,
			Description: "When the user named the skills, ask their consent before using others in this phase.",
		}, (*router.Service).Propose),
		serving(Tool{
			Name: "transition_support_consent", Readiness: LocalReady, Waits: true, Core: true,
			Description: "Relay the user's answer to a support proposal. Never answer for them.",
		}, (*router.Service).Consent),
	}
}
