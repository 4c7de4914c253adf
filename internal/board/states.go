package board

import (
	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/models"
)

// state is how something stands. Look names both its colour and its icon, so that colour is never the only sign.
type state struct{ Look, Word string }

var (
	needsYou         = state{"attention", "Needs you"}
	working          = state{"active", "In progress"}
	ready            = state{"ready", "Ready"}
	waitingForOthers = state{"pending", "Waiting"}
	notDone          = state{"pending", "Not done"}
	lapsed           = state{"paused", "Lease ran out"}
	done             = state{"done", "Completed"}
	failed           = state{"failed", "Failed"}
	skipped          = state{"skipped", "Skipped"}
)

func runState(status models.RunStatus, awaitsPerson bool) state {
	switch {
	case status == models.RunCompleted:
		return done
	case status == models.RunFailed:
		return failed
	case !status.Open():
		return state{skipped.Look, sentence(string(status))}
	case awaitsPerson:
		return needsYou
	case status == models.RunDormant:
		return state{lapsed.Look, "Dormant"}
	default:
		return working
	}
}

func phaseState(status models.PhaseStatus) state {
	switch status {
	case models.Pending:
		return state{notDone.Look, "Not entered"}
	case models.Ready:
		return ready
	case models.Verifying:
		return state{working.Look, "At the gate"}
	case models.Paused:
		return state{lapsed.Look, "Paused"}
	case models.AwaitingApproval:
		return needsYou
	case models.Completed:
		return done
	case models.Skipped:
		return skipped
	case models.Failed:
		return failed
	default:
		return working
	}
}

func itemState(item router.ItemStatus, awaitsPerson, goalOpen bool) state {
	switch {
	case item.Status == models.ItemCompleted && item.Evidence == models.SkippedEvidence:
		return skipped
	case item.Status == models.ItemCompleted:
		return done
	case item.Status == models.ItemFailed:
		return failed
	case !goalOpen:
		return notDone
	case awaitsPerson:
		return needsYou
	case item.Lapsed:
		return lapsed
	case item.Status == models.ItemActive:
		return working
	case item.Status == models.ItemReady:
		return ready
	default:
		return waitingForOthers
	}
}
