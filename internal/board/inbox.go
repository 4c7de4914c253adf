package board

import (
	"context"
	"net/http"
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/models"
)

// inbox is all that waits for a person on this machine.
type inbox struct {
	Waits []router.PlacedWait
	// roots are the checkouts that have runs, the latest used first.
	roots []string
}

// Count is the number of open decisions.
func (i inbox) Count() int { return len(i.Waits) }

func (i inbox) holds(runID string) bool {
	return slices.ContainsFunc(i.Waits, func(wait router.PlacedWait) bool { return wait.RunID == runID })
}

func (b *board) openDecisions(ctx context.Context) (inbox, error) {
	waits, err := b.service.PlacedWaits(ctx)
	if err != nil {
		return inbox{}, err
	}
	roots, err := b.service.Roots(ctx, shownWorkspaces)
	return inbox{Waits: waits, roots: roots}, err
}

func (b *board) inbox(_ *http.Request, p *page) error {
	p.Template, p.Title = "inbox", "Inbox"
	return nil
}

// decide records a decision and returns to the page on which it was made.
func (b *board) decide(w http.ResponseWriter, r *http.Request, load loader) {
	action := r.PostFormValue("action")
	_, err := b.service.Decide(r.Context(), router.Caller{Person: true}, r.PostFormValue("wait"), action, models.ViaBoard)
	query := r.URL.Query()
	query.Del("decided")
	if err != nil {
		r.URL.RawQuery = query.Encode()
		b.show(w, r, load, b.explain(err))
		return
	}
	query.Set("decided", action)
	// http.Redirect would make this absolute, without the door's secret prefix.
	w.Header().Set("Location", "?"+query.Encode())
	w.WriteHeader(http.StatusSeeOther)
}
