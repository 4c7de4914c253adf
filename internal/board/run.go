package board

import (
	"net/http"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/models"
)

const headingBytes = 160

type runView struct {
	router.Record
	Summary router.RunSummary
	State   state
	// Abridged says that the heading is not the whole objective.
	Abridged bool
	Timeline []phaseView
	Goal     *goalView
}

type phaseView struct {
	router.PhaseStatus
	Name  string
	State state
	// Route is the latest of Routes, and nil until the phase is entered.
	Route *models.Route
	// Wait is the decision that the phase holds open.
	Wait *router.Wait
}

func (b *board) run(r *http.Request, p *page) error {
	query := r.URL.Query()
	record, err := b.service.Record(r.Context(), query.Get("id"), query.Get("item"))
	if models.Refused(err, models.CapabilityUnavailable) {
		return models.Refuse(models.CapabilityUnavailable, "%s; it may have been forgotten", err)
	} else if err != nil {
		return err
	}
	view := &runView{Record: record, Summary: record.Runs[0]}
	view.State = runState(view.Summary.RunStatus, len(record.Waits) > 0)
	for _, phase := range record.Phases {
		view.Timeline = append(view.Timeline, viewPhase(phase, record.Waits))
	}
	if record.GoalStanding != nil {
		view.Goal = viewGoal(record)
	}
	p.Template, p.Title, p.Workspace, p.Run = "run", models.Line(record.Objective, headingBytes), record.Run.Place.Root, view
	view.Abridged = p.Title != strings.TrimSpace(record.Objective)
	return nil
}

func viewPhase(phase router.PhaseStatus, waits []router.Wait) phaseView {
	view := phaseView{PhaseStatus: phase, Name: phase.PhaseID[strings.Index(phase.PhaseID, "/")+1:], State: phaseState(phase.Status)}
	if n := len(phase.Routes); n > 0 {
		view.Route = &phase.Routes[n-1]
	}
	if at := slices.IndexFunc(waits, func(wait router.Wait) bool { return wait.PhaseID == phase.PhaseID }); at >= 0 {
		view.Wait, view.State = &waits[at], needsYou
	}
	return view
}
