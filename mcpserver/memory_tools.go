package mcpserver

import "github.com/signalbox-mcp/signalbox/internal/router"

func memoryTools() []Tool {
	return []Tool{
		serving(Tool{
			Name: "get_memory_status", Readiness: LocalReady, ReadOnly: true,
			Description: "Whether workflow memory is on (off by default), why, the patterns it sees and recent profile revisions.",
		}, (*router.Service).MemoryStatus),
		serving(Tool{
			Name: "remember_workflow", Readiness: LocalReady,
			Description: "Tell memory an ended run's risk and side effects, when its last gate asks.",
		}, (*router.Service).Remember),
		serving(Tool{
			Name: "record_route_feedback", Readiness: LocalReady,
			Description: "Tell memory that the user accepted, rejected or corrected a run's skills, during or after the run.",
		}, (*router.Service).RecordFeedback),
		serving(Tool{
			Name: "list_workflow_candidates", Readiness: LocalReady,
			Description: "List the habits that have enough evidence to become profile rules.",
		}, (*router.Service).Candidates),
		serving(Tool{
			Name: "preview_profile_update", Readiness: LocalReady, ReadOnly: true,
			Description: "Get a candidate's proposal: the diff and backtest to show the user.",
		}, (*router.Service).PreviewProposal),
		serving(Tool{
			Name: "transition_profile_update", Readiness: ConditionalLocal, Waits: true, Destructive: true, Ready: (*router.Service).CheckMemoryMayPropose,
			Description: "Relay the user's decision on a profile proposal. Never decide for them.",
		}, (*router.Service).RelayReview),
		serving(Tool{
			Name: "rollback_profile_revision", Readiness: ConditionalLocal, Ready: (*router.Service).CheckMemoryMayPropose,
			Description: "Propose returning a profile to a revision, or undoing the one that it is at. The user then decides.",
		}, (*router.Service).ProposeRollback),
		serving(Tool{
			Name: "purge_workflow_memory", Readiness: LocalReady, Destructive: true,
			Description: "Erase memory's data for good, only when the user asks. Profiles stay.",
		}, (*router.Service).PurgeMemory),
	}
}
