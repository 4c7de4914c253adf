package board

import (
	"net/http"
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/models"
)

var person = router.Caller{Person: true}

// inbox is all that waits for a person on this machine.
type inbox struct {
	Waits  []router.PlacedWait
	Memory survey
}

// Count is the number of open decisions.
func (i inbox) Count() int { return len(i.Waits) + len(i.Memory.Proposals) }

func (i inbox) holds(runID string) bool {
	return slices.ContainsFunc(i.Waits, func(wait router.PlacedWait) bool { return wait.RunID == runID })
}

func (b *board) inbox(r *http.Request, p *page) error {
	// Whoever opens the inbox is about to decide. After that, polls bring what is new.
	if r.Header.Get(pollHeader) == "" {
		p.Inbox.Memory = b.memory.fresh()
	}
	p.Template, p.Title = "inbox", "Inbox"
	return nil
}

// decide records a decision and returns to the page on which it was made.
func (b *board) decide(w http.ResponseWriter, r *http.Request, load loader) {
	var err error
	action := r.PostFormValue("action")
	if r.PostForm.Has("digest") {
		err = b.review(r.Context(), r.PostForm)
	} else {
		_, err = b.service.Decide(r.Context(), person, r.PostFormValue("decision"), action, models.ViaBoard)
	}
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
