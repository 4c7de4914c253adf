package models

import (
	"cmp"
	"fmt"
	"slices"
)

// How much text a work item shows. The rest is read through its cursor.
const (
	shownObjectiveBytes = 2500
	shownNotesBytes     = 2500
	shownNotes          = 16
)

// WorkItem is a phase as it is handed to an agent. It has this shape everywhere.
type WorkItem struct {
	RunID           string      `json:"workflow_run_id"`
	WorkItemID      string      `json:"work_item_id"`
	PhaseID         string      `json:"phase_id"`
	Status          PhaseStatus `json:"status"`
	StateVersion    int         `json:"state_version"`
	Objective       string      `json:"objective,omitempty"`
	PrimarySkillID  string      `json:"primary_skill_id,omitempty"`
	SupportSkillIDs []string    `json:"support_skill_ids,omitempty"`
	ExitGate        string      `json:"exit_gate,omitempty"`
	SkillPaths      []string    `json:"skill_paths,omitempty"`
	// UnavailableSkillIDs are intended but not installed. Nothing replaces them.
	UnavailableSkillIDs []string `json:"unavailable_skill_ids,omitempty"`
	AlternativeSkillIDs []string `json:"alternative_skill_ids,omitempty"`
	DependencyIDs       []string `json:"dependency_ids,omitempty"`
	// WorkspaceRoot and ItemObjective are set for a goal's item, where they add something.
	WorkspaceRoot string `json:"workspace_root,omitempty"`
	ItemObjective string `json:"item_objective,omitempty"`
	Notes         []Note `json:"notes,omitempty"`
	Notice        string `json:"notice,omitempty"`
	// Cursor is set when text was cut; get_router_status reads it whole.
	Cursor string `json:"cursor,omitempty"`
}

// WorkItemID is the ID of the goal's item, or outside a goal that of the phase.
func (p *Phase) WorkItemID() string {
	if p.Run.Item != nil {
		return p.Run.Item.ID
	}
	return p.ID()
}

// WorkItem is the phase as an agent is given it.
func (p *Phase) WorkItem() *WorkItem {
	item := &WorkItem{RunID: p.Run.ID, WorkItemID: p.WorkItemID(), PhaseID: p.ID(), Status: p.Status, StateVersion: p.Version}
	cut := false
	clip := func(text string, limit int) string {
		cut = cut || len(text) > limit
		return Clip(text, limit)
	}
	item.Objective = clip(p.Objective(), shownObjectiveBytes)
	if p.Status == AwaitingApproval {
		return item
	}

	item.ExitGate = p.Spec().ExitGate
	item.setRoute(p.Route())
	switch {
	case p.Run.Item != nil:
		item.DependencyIDs = p.Run.Item.DependsOn
		if p.Spec().Objective != "" {
			item.ItemObjective = clip(p.Run.Objective, shownObjectiveBytes)
		}
		if p.Site.Workspace != p.Run.Place.Workspace {
			item.WorkspaceRoot = p.Site.Workspace
		}
	case p.Index > 0:
		item.DependencyIDs = []string{p.Run.PhaseID(p.Index - 1)}
	}

	notes := p.AllNotes()
	cut = cut || len(notes) > shownNotes
	notes = notes[max(0, len(notes)-shownNotes):]
	share := FairShare(notes, shownNotesBytes)
	for _, note := range notes {
		item.Notes = append(item.Notes, Note{From: note.From, Text: clip(note.Text, share)})
	}
	if cut {
		item.Cursor = TextCursor(p.ID(), 0)
	}
	return item
}

func (w *WorkItem) setRoute(route Route) {
	w.AlternativeSkillIDs, w.Notice = route.Alternatives, route.Notice
	for i, skill := range route.Skills {
		if i == 0 {
			w.PrimarySkillID = skill.ID
		} else {
			w.SupportSkillIDs = append(w.SupportSkillIDs, skill.ID)
		}
		if skill.Path == "" {
			w.UnavailableSkillIDs = append(w.UnavailableSkillIDs, skill.ID)
		} else {
			w.SkillPaths = append(w.SkillPaths, skill.Path)
		}
	}
}

// FairShare is the longest that any note may be for all to fit the budget; short notes leave room to long ones.
func FairShare(notes []Note, budget int) int {
	bySize := slices.SortedFunc(slices.Values(notes), func(a, b Note) int { return cmp.Compare(len(a.Text), len(b.Text)) })
	for i, note := range bySize {
		if share := budget / (len(bySize) - i); len(note.Text) > share {
			return share
		}
		budget -= len(note.Text)
	}
	return MaxNotesBytes
}

// TextCursor addresses a byte of a phase's whole text, or with no phase of the run's objective.
func TextCursor(phaseID string, offset int) string { return fmt.Sprintf("text:%d:%s", offset, phaseID) }

// NextCall is the call that tells where a run stands.
func NextCall(runID string) string {
	return fmt.Sprintf(`get_next_work {"workflow_run_id": %q}`, runID)
}

// WayForward is the call that moves the phase on from where it stands.
func (p *Phase) WayForward() string {
	switch {
	case p.Status == Paused:
		return p.eventCall(Resume)
	case p.Status == AwaitingApproval:
		return fmt.Sprintf(`Ask the user to run: %s. Then get_next_work {"workflow_run_id": %q, "wait_seconds": 45}`, ApproveCommand(p.WorkflowID()), p.Run.ID)
	case !p.Status.Ended():
		return fmt.Sprintf(`evaluate_gate {%s, "check_ids": [%q]}`, p.address(), p.Spec().ExitGate)
	case p.RunStatus == RunRunning || p.Run.Item != nil:
		return NextCall(p.Run.ID)
	default:
		return "The run is over; start another with plan_work."
	}
}

func (p *Phase) address() string {
	return fmt.Sprintf(`"workflow_run_id": %q, "phase_id": %q`, p.Run.ID, p.ID())
}

func (p *Phase) eventCall(trigger Trigger) string {
	return fmt.Sprintf(`record_work_event {%s, "observation": {"transition": %q}}`, p.address(), trigger)
}

// Reply is a phase's answer to a command.
type Reply struct {
	Receipt  Receipt `json:"receipt"`
	Replayed bool    `json:"replayed,omitempty"`
	// Running is set in place of a receipt while a gate's checks go on.
	Running   bool      `json:"running,omitempty"`
	Verdict   *Verdict  `json:"verdict,omitempty"`
	RunStatus RunStatus `json:"run_status"`
	// Item is what to work on now: this phase, the next one, or nothing once the run has ended.
	Item *WorkItem `json:"item,omitempty"`
	// Report is set once a goal's item has ended.
	Report *ItemReport `json:"report,omitempty"`
}

// Reply is the answer that goes with a receipt.
func (p *Phase) Reply(receipt Receipt, replayed bool) Reply {
	reply := Reply{Receipt: receipt, Replayed: replayed, RunStatus: p.RunStatus, Report: p.Report()}
	if receipt.EvidenceDigest != "" && p.Verdict != nil && slices.Equal(receipt.Failures, p.Verdict.Failures) {
		reply.Verdict = p.Verdict
	}
	switch {
	case p.RunGoesOn():
		next := p.Successor()
		reply.Item = next.WorkItem()
	case !p.Status.Ended():
		reply.Item = p.WorkItem()
	}
	return reply
}

// Report tells the goal how an attempt at its item ended. It is nil until then, and outside a goal.
func (p *Phase) Report() *ItemReport {
	if p.Run.Item == nil || p.RunStatus == RunRunning {
		return nil
	}
	report := &ItemReport{Attempt: Attempt{ID: p.Run.Item.ID, Number: p.Run.Item.Number}, Completed: p.RunStatus == RunCompleted, Used: p.Used}
	switch {
	case !report.Completed:
		report.Failure = Line(cmp.Or(p.Reason, string(p.RunStatus)), 120)
	case p.Status == Completed:
		report.Evidence = p.Verdict.EvidenceClass
	default:
		report.Evidence = SkippedEvidence
	}
	return report
}
