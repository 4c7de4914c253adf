package models

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Struct tags shape each tool's schema: `doc` advertises a field, `enum` lists
// its values and `required` marks it. A field with no `doc` is accepted but not advertised.

// Common holds the optional arguments that every tool accepts.
type Common struct {
	Context        *CallContext `json:"context,omitempty"`
	CorrelationID  string       `json:"correlation_id,omitempty"`
	IdempotencyKey string       `json:"idempotency_key,omitempty"`
}

// Session is the session that the caller named, if any.
func (c Common) Session() string {
	if c.Context == nil {
		return ""
	}
	return c.Context.SessionID
}

// Observation is what record_work_event reports.
type Observation struct {
	Transition      Trigger  `json:"transition" doc:"" enum:"start,submit,pause,resume,fail,skip,cancel" required:"true"`
	Reason          string   `json:"reason,omitempty" doc:"Needed for skip and cancel"`
	CheckIDs        []string `json:"check_ids,omitempty" doc:"On submit"`
	ReportedOutcome string   `json:"reported_outcome,omitempty"`
	WorkItemID      string   `json:"work_item_id,omitempty"`
}

// UnmarshalJSON also takes a bare transition, as in "pause".
func (o *Observation) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &o.Transition) == nil {
		return nil
	}
	type plain Observation
	return json.Unmarshal(data, (*plain)(o))
}

// EventArgs are the arguments of record_work_event and the payload of the event signal.
type EventArgs struct {
	Common
	RunID                string      `json:"workflow_run_id" doc:"" required:"true"`
	PhaseID              string      `json:"phase_id,omitempty" doc:"Default: the current phase"`
	Observation          Observation `json:"observation" doc:"" required:"true"`
	Notes                string      `json:"notes,omitempty" doc:"Progress so far, kept for whoever resumes"`
	Reason               string      `json:"reason,omitempty"`
	Claimant             string      `json:"claimant,omitempty" doc:"Goals: your name"`
	ExpectedVersion      *int        `json:"expected_state_version,omitempty"`
	ActivationReceiptRef string      `json:"activation_receipt_ref,omitempty"`
	GoalBindingID        string      `json:"goal_binding_id,omitempty"`
}

// Command checks the arguments and turns them into a command.
func (a EventArgs) Command() (Command, error) {
	o := a.Observation
	cmd := Command{
		Trigger: o.Transition, ExpectedVersion: a.ExpectedVersion, WorkItemID: o.WorkItemID, CheckIDs: o.CheckIDs,
		Outcome: o.ReportedOutcome, Notes: a.Notes, Reason: strings.TrimSpace(cmp.Or(o.Reason, a.Reason, o.ReportedOutcome)),
	}
	switch {
	case !slices.Contains(Events, cmd.Trigger):
		return cmd, Refuse(InvalidArguments, "observation.transition is %q", Clip(string(cmd.Trigger), 40)).
			Try("Use one of %v.", Events)
	case len(o.CheckIDs) > 0 && cmd.Trigger != Submit:
		return cmd, Refuse(InvalidArguments, "observation.check_ids belongs to submit, not %s", cmd.Trigger).
			Try("Leave check_ids out, or pass them to evaluate_gate.")
	case cmd.Reason == "" && (cmd.Trigger == Skip || cmd.Trigger == Cancel):
		return cmd, Refuse(InvalidArguments, "%s needs a reason", cmd.Trigger).
			Try(`record_work_event with "observation": {"transition": %q, "reason": "…"}`, cmd.Trigger)
	}
	return cmd.sealed(a.Common, a.RunID, a.PhaseID)
}

// GateArgs are the arguments of evaluate_gate and the payload of the gate signal.
type GateArgs struct {
	Common
	RunID                  string   `json:"workflow_run_id" doc:"" required:"true"`
	PhaseID                string   `json:"phase_id" doc:"" required:"true"`
	CheckIDs               []string `json:"check_ids,omitempty" doc:"Must include work_item.exit_gate"`
	Succeeded              *bool    `json:"succeeded,omitempty" doc:"false fails the gate"`
	ReportedOutcome        string   `json:"reported_outcome,omitempty" doc:"What you saw, briefly"`
	Notes                  string   `json:"notes,omitempty" doc:"What later phases should know"`
	Claimant               string   `json:"claimant,omitempty" doc:"Goals: your name"`
	ExpectedVersion        *int     `json:"expected_state_version,omitempty"`
	ExpectedPlanRevision   *int     `json:"expected_plan_revision,omitempty"`
	ExpectedEvidenceDigest string   `json:"expected_evidence_digest,omitempty"`
	EvidenceRefs           []string `json:"evidence_refs,omitempty"`
	GoalBindingID          string   `json:"goal_binding_id,omitempty"`
}

// Command checks the arguments and turns them into a command.
func (a GateArgs) Command() (Command, error) {
	cmd := Command{
		Trigger: Gate, CheckIDs: a.CheckIDs, Succeeded: a.Succeeded, Outcome: a.ReportedOutcome, Notes: a.Notes,
		ExpectedVersion: a.ExpectedVersion, ExpectedPlanRevision: a.ExpectedPlanRevision, ExpectedEvidence: a.ExpectedEvidenceDigest,
	}
	if len(a.EvidenceRefs) > 0 {
		return cmd, Refuse(InvalidArguments, "evidence_refs must be empty: evidence comes from check_ids and trusted checks").
			Try("evaluate_gate without evidence_refs")
	}
	return cmd.sealed(a.Common, a.RunID, a.PhaseID)
}
