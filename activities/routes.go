package activities

import (
	"cmp"
	"context"

	"github.com/signalbox-mcp/signalbox/internal/checks"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/models"
)

// EntryOf works out a phase's first route and whether a person must approve it.
// It fails closed: with an error, the entry has no skills or needs approval.
func EntryOf(dir datadir.Dir, router *routing.Router, p *models.Phase) (models.Entry, error) {
	route, routeErr := router.Route(p)
	approvals, approvalErr := checks.Approvals(dir, p.Site, p.Run.Approvals)
	return models.Entry{Route: route, NeedsApproval: target(p).NamedIn(approvals) || approvalErr != nil}, cmp.Or(routeErr, approvalErr)
}

// EnterPhase is EntryOf for a run under way. Work that is done must still be
// recorded, so a broken profile or checks file becomes a notice on the route.
func (a *Activities) EnterPhase(_ context.Context, p *models.Phase) (models.Entry, error) {
	entry, err := EntryOf(a.Dir, a.Routing, p)
	entry.Route.Notice = notice(err)
	return entry, nil
}

// RoutePhase routes a phase again.
func (a *Activities) RoutePhase(_ context.Context, p *models.Phase) (models.Route, error) {
	route, err := a.Routing.Route(p)
	route.Notice = notice(err)
	return route, nil
}

func notice(err error) string {
	if err == nil {
		return ""
	}
	return "Routing failed closed: " + models.Clip(err.Error(), 500) + ". Once that is mended, pause and resume the phase to route it again."
}
