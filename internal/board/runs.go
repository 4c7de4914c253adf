package board

import (
	"net/http"
	"path/filepath"
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/router"
)

// shownWorkspaces is how many of the latest checkouts the list offers.
const shownWorkspaces = 12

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
		row := runRow{run, runState(run.RunStatus, p.Inbox.holds(run.RunID))}
		if run.RunStatus.Open() {
			list.Open = append(list.Open, row)
		} else {
			list.Closed = append(list.Closed, row)
		}
	}
	return nil
}
