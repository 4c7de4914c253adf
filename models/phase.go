package models

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// How much of its own past a phase keeps. History has the rest.
const (
	keptRoutes   = 20
	keptReceipts = 200
	keptRefusals = 10
)

// maxCarriedBytes bounds a phase's inherited notes as JSON, where one character may take six bytes.
const maxCarriedBytes = 768 << 10

// Note is what one phase tells those after it.
type Note struct {
	From string `json:"from"`
	Text string `json:"text"`
}

// Origin is where a call came from.
type Origin struct {
	// Conversation is the host's ID for the conversation, or the best stand-in for one.
	Conversation string `json:"conversation,omitempty"`
	// Window identifies the server process that relayed the call.
	Window string `json:"window,omitempty"`
}

// Entry is what is worked out as a phase is entered.
type Entry struct {
	Route         Route `json:"route"`
	NeedsApproval bool  `json:"needs_approval,omitempty"`
}

// Approval is a person's decision on a phase.
type Approval struct {
	Approved   bool   `json:"approved"`
	DecidedVia string `json:"decided_via"`
}

// RefusedSignal records a signal that changed nothing, since a signal has no reply.
type RefusedSignal struct {
	Signal string `json:"signal"`
	CallID string `json:"call_id,omitempty"`
	Refusal
}

// Phase is the whole state of one phase, and all that is needed to go on with its run.
// It is the Phase workflow's input and result, its explain query and its projection.
type Phase struct {
	Run   Run  `json:"run"`
	Index int  `json:"index"`
	Site  Site `json:"site"`
	// Inherited are the notes of earlier phases and of the item's dependencies.
	Inherited []Note `json:"inherited_notes,omitempty"`
	// Owed are the skills of an `all` lock that have not had a phase yet, and Used those that have.
	Owed []string `json:"owed_skill_ids,omitempty"`
	Used []string `json:"used_skill_ids,omitempty"`

	Status  PhaseStatus `json:"status"`
	Version int         `json:"state_version"`
	// RerouteCause is set while a new route is due.
	RerouteCause RouteCause `json:"reroute_cause,omitempty"`
	Routes       []Route    `json:"routes,omitempty"`
	Approval     *Approval  `json:"approval,omitempty"`
	Consent      Consent    `json:"consent,omitzero"`

	CheckIDs []string `json:"submitted_check_ids,omitempty"`
	Outcome  string   `json:"reported_outcome,omitempty"`
	Notes    string   `json:"notes,omitempty"`
	// Checking is the gate call whose trusted checks are running.
	Checking    *Command `json:"checking,omitempty"`
	Verdict     *Verdict `json:"last_gate,omitempty"`
	FailedGates int      `json:"failed_gates,omitempty"`

	// Reason says why the phase was paused, skipped, failed or cancelled.
	Reason string `json:"reason,omitempty"`
	// RunStatus is that of the run, or of the attempt at an item, as far as this phase knows.
	RunStatus RunStatus `json:"run_status"`
	// Next is the following phase's entry, worked out as this one ends.
	Next *Entry `json:"next,omitempty"`

	Receipts []Receipt       `json:"receipts,omitempty"`
	Refused  []RefusedSignal `json:"refused_signals,omitempty"`
	Origin
	EnteredAt time.Time `json:"entered_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// FirstPhase is a run's first phase, not yet entered.
func FirstPhase(run Run, site Site, origin Origin) Phase {
	return Phase{
		Run: run, Site: site, Origin: origin, Status: Pending, Version: 1, RunStatus: RunRunning,
		Owed: run.Lock.Owed(), EnteredAt: run.CreatedAt, UpdatedAt: run.CreatedAt,
	}
}

// ID is the public phase_id.
func (p *Phase) ID() string { return p.Run.PhaseID(p.Index) }

// WorkflowID names the phase's workflow.
func (p *Phase) WorkflowID() string { return PhaseWorkflowID(p.Run.ID, p.ID()) }

// Spec is the phase as it was planned.
func (p *Phase) Spec() PhaseSpec { return p.Run.Phases[p.Index] }

// Objective is the phase's part of the objective.
func (p *Phase) Objective() string { return cmp.Or(p.Spec().Objective, p.Run.Objective) }

// PhasesLeft counts this phase and those after it.
func (p *Phase) PhasesLeft() int { return len(p.Run.Phases) - p.Index }

// Route is the phase's latest route.
func (p *Phase) Route() Route {
	if len(p.Routes) == 0 {
		return Route{}
	}
	return p.Routes[len(p.Routes)-1]
}

// Enter gives a pending phase its first route, and hands it out or holds it for a person.
func (p *Phase) Enter(entry Entry) {
	p.addRoute(entry.Route, OnEntry)
	if entry.NeedsApproval {
		p.move(hold)
	} else {
		p.move(handOut)
	}
}

// Reroute records the route that RerouteCause asked for.
func (p *Phase) Reroute(route Route) {
	cause := p.RerouteCause
	p.RerouteCause = ""
	p.addRoute(route, cause)
	switch {
	case p.Status != Rerouting:
	case cause == OnApproval:
		p.move(handOut)
	default:
		p.move(backToWork)
	}
}

func (p *Phase) addRoute(route Route, cause RouteCause) {
	route.Revision, route.Cause = p.Route().Revision+1, cause
	p.Routes = appendKeeping(p.Routes, route, keptRoutes)
}

// RunGoesOn reports whether the phase has ended and another follows.
func (p *Phase) RunGoesOn() bool { return p.Status.Ended() && p.RunStatus == RunRunning }

// Successor is the phase after one for which RunGoesOn. It is entered once Next is set.
func (p *Phase) Successor() Phase {
	next := p.restartedAt(p.Index + 1)
	if p.Next != nil {
		next.Enter(*p.Next)
	}
	return next
}

// TakenOver is the same phase, with the progress so far, for a new attempt at its item.
func (p *Phase) TakenOver(attempt *Attempt, place Place, site Site, origin Origin, now time.Time) Phase {
	index := p.Index
	if p.RunGoesOn() {
		index++
	}
	fresh := p.restartedAt(index)
	fresh.Run.Item, fresh.Run.Place, fresh.Site, fresh.Origin = attempt, place, site, origin
	fresh.EnteredAt, fresh.UpdatedAt = now, now
	return fresh
}

func (p *Phase) restartedAt(index int) Phase {
	next := FirstPhase(p.Run, p.Site, p.Origin)
	next.Index, next.EnteredAt, next.UpdatedAt = index, p.UpdatedAt, p.UpdatedAt
	next.Inherited, next.Owed, next.Used = carried(p.AllNotes()), p.Owed, p.Used
	next.Consent.Rejected = p.Consent.Rejected
	return next
}

// carried shortens the longest notes until all fit a workflow's input. The phase that wrote a note keeps it whole.
func carried(notes []Note) []Note {
	for budget := maxCarriedBytes / 2; ; budget /= 2 {
		if encoded, _ := json.Marshal(notes); len(encoded) <= maxCarriedBytes || budget == 0 {
			return notes
		}
		share := FairShare(notes, budget)
		notes = slices.Clone(notes)
		for i := range notes {
			notes[i].Text = Clip(notes[i].Text, share)
		}
	}
}

// AllNotes is the inherited notes and the phase's own.
func (p *Phase) AllNotes() []Note {
	if p.Notes == "" {
		return p.Inherited
	}
	return append(slices.Clone(p.Inherited), Note{From: p.ID(), Text: p.Notes})
}

// Close ends the run from outside the work loop, as cancelled or abandoned.
func (p *Phase) Close(status RunStatus, reason string, now time.Time) {
	p.move(Cancel)
	p.Reason, p.UpdatedAt = reason, now
	p.end(status)
}

// end finishes a phase that has reached an ended status.
func (p *Phase) end(runStatus RunStatus) {
	p.Checking, p.RerouteCause, p.RunStatus = nil, "", runStatus
	p.Consent.expire()
	if runStatus == RunRunning && p.PhasesLeft() == 1 {
		p.RunStatus = RunCompleted
	}
}

// Refuse notes a signal that changed nothing.
func (p *Phase) Refuse(refused RefusedSignal) {
	p.Refused = appendKeeping(p.Refused, refused, keptRefusals)
}

// move makes a transition that the caller has already checked.
func (p *Phase) move(trigger Trigger) { p.Status, _ = Transition(p.Status, trigger) }

func appendKeeping[T any](list []T, item T, limit int) []T {
	return append(slices.Clip(list[max(0, len(list)+1-limit):]), item)
}

// without is list less the entries of drop.
func without(list, drop []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(id string) bool { return slices.Contains(drop, id) })
}

// union is the sorted set of both lists.
func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// CheckIntact reports a stored or carried phase that cannot be one of ours.
func (p *Phase) CheckIntact() error {
	if p.Run.ID == "" || p.Index < 0 || p.Index >= len(p.Run.Phases) {
		return fmt.Errorf("phase %d of run %q is corrupt", p.Index, p.Run.ID)
	}
	return nil
}
