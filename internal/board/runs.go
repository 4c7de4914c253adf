package board

import (
	"context"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/router"
)

const (
	// shownWorkspaces is how many of the latest checkouts the list offers, and memory is asked about.
	shownWorkspaces = 12
	keptOutlines    = 500
)

type runList struct {
	Workspaces   []string
	Open, Closed []runRow
	// Older is the address of the next page.
	Older string
}

type runRow struct {
	router.RunOutline
	State state
}

func (b *board) runs(r *http.Request, p *page) error {
	overview, err := b.service.Overview(r.Context(), p.Workspace, r.URL.Query().Get("cursor"))
	if err != nil {
		return err
	}
	list := &runList{}
	if list.Workspaces, err = b.service.Roots(r.Context(), shownWorkspaces); err != nil {
		return err
	}
	p.Template, p.Title, p.Runs = "runs", "All workspaces", list
	if p.Workspace != "" {
		p.Title = filepath.Base(p.Workspace)
		list.Workspaces = append(list.Workspaces, p.Workspace)
	}
	// In order of use, the links would trade places under the pointer.
	slices.Sort(list.Workspaces)
	list.Workspaces = slices.Compact(list.Workspaces)
	if overview.Cursor != "" {
		list.Older = address("./", "workspace", p.Workspace, "cursor", overview.Cursor)
	}
	for _, run := range overview.Runs {
		row := runRow{b.outline(r.Context(), run), runState(run.RunStatus, p.Inbox.holds(run.RunID))}
		if run.RunStatus.Open() {
			list.Open = append(list.Open, row)
		} else {
			list.Closed = append(list.Closed, row)
		}
	}
	return nil
}

// outline works out an ended run's only once: a goal's takes reading all its items.
func (b *board) outline(ctx context.Context, run router.RunSummary) router.RunOutline {
	if outline, known := b.ended.Get(run); known {
		return outline
	}
	// One run that is damaged, or has just been forgotten, must not hide the others. Its own page says why.
	outline, err := b.service.Outline(ctx, run)
	if err == nil && !run.RunStatus.Open() {
		b.ended.Add(run, outline)
	}
	return outline
}
