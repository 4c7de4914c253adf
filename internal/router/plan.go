package router

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/signalbox-mcp/signalbox/activities"
	"github.com/signalbox-mcp/signalbox/internal/checks"
	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/models"
)

// PlanResult is the answer of plan_work.
type PlanResult struct {
	RunID    string          `json:"workflow_run_id,omitempty"`
	Status   WorkStatus      `json:"status,omitempty"`
	Envelope models.Envelope `json:"routing_envelope,omitempty"`
	Signals  *models.Signals `json:"signals,omitempty"`
	Decision models.Decision `json:"decision"`
	Phases   []string        `json:"phases,omitempty"`

	SelectionMode    string             `json:"selection_mode,omitempty"`
	RouteSource      models.RouteSource `json:"route_source,omitempty"`
	ActivationStatus string             `json:"activation_status,omitempty"`
	PlannedSkillIDs  []string           `json:"planned_skill_ids,omitempty"`
	ProfileIDs       []string           `json:"routing_profile_ids,omitempty"`
	ProfileDigest    string             `json:"routing_profile_digest,omitempty"`
	RuleID           string             `json:"matched_profile_rule_id,omitempty"`
	SkillTree        []models.SkillStep `json:"planned_skill_tree,omitempty"`

	WorkItem *models.WorkItem `json:"work_item,omitempty"`
	*GoalStanding
	RunStatus models.RunStatus `json:"run_status,omitempty"`
	Diff      *models.Diff     `json:"diff,omitempty"`
	// Runs answers a control query.
	Runs          []RunSummary `json:"runs,omitempty"`
	NextCall      string       `json:"next_call,omitempty"`
	Notice        string       `json:"notice,omitempty"`
	Replayed      bool         `json:"replayed,omitempty"`
	AuthorityMode string       `json:"authority_mode"`
}

// Plan classifies a request and starts its run, steers a goal, or answers a status question.
func (s *Service) Plan(ctx context.Context, caller Caller, args PlanArgs) (PlanResult, error) {
	if err := args.check(); err != nil {
		return PlanResult{}, err
	}
	key := newKey()
	if args.steers() {
		return do(ctx, s, caller, 0, func(c *call) (PlanResult, error) { return c.steer(args, key) })
	}
	root, err := s.Workspace(ctx, caller, args.workspaceRoot())
	if err != nil {
		return PlanResult{}, err
	}
	site := caller.site(root)
	classified, err := s.routing.Classify(routing.Request{
		Objective: args.Objective, Site: site, Mode: args.Mode, Phases: args.Phases, Lock: args.lock(),
		Domains: args.Routing.Domains, Tags: args.Routing.Tags, HasItems: len(args.WorkItems) > 0, NativeGoal: args.GoalBindingID != "",
	})
	run := classified.Run
	switch {
	case err != nil:
		return PlanResult{}, err
	case run.Decision.ExecutionKind == models.ControlQuery:
		return s.answerControlQuery(ctx, caller, args, run.Decision)
	case args.RunID != "":
		return PlanResult{}, steeringNeedsItems()
	}

	run.ID, run.GoalBindingID, run.NoMemory, run.CreatedAt = "run-"+key, args.GoalBindingID, args.NoMemory, time.Now().UTC()
	if run.Approvals, err = checks.Approvals(s.dir, site, nil); err != nil {
		return PlanResult{}, err
	}
	if args.Context != nil {
		run.Context = *args.Context
	}
	// RequestDigest holds this call's own key when the caller gave none, so that only this call's retries match it.
	run.RequestDigest = key
	if args.IdempotencyKey != "" {
		run.RequestDigest = models.ShortHash(24, root, string(models.JSON(args)))
	}
	created := false
	return do(ctx, s, caller, 0, func(c *call) (PlanResult, error) {
		run.Place = c.place(root)
		if args.IdempotencyKey != "" {
			run.ID = "run-" + models.ShortHash(14, cmp.Or(args.Session(), c.machine+run.Place.Root), args.IdempotencyKey)
		}
		create := c.createRun
		if isGoal(run) {
			create = c.createGoal
		}
		result, err := create(run, site, args, &created)
		if err != nil {
			return result, err
		}
		c.resumed.Add(caller.origin(args.Common).Conversation, run.ID)
		result.Replayed, result.Notice = !created, cmp.Or(result.Notice, checks.Notice(c.dir, site))
		return result, nil
	})
}

func (c *call) createRun(run models.Run, site models.Site, args PlanArgs, created *bool) (PlanResult, error) {
	phase := models.FirstPhase(run, site, c.caller.origin(args.Common))
	entry, err := activities.EntryOf(c.dir, c.routing, &phase)
	if err != nil {
		return PlanResult{}, err
	}
	phase.Enter(entry)
	fresh, err := c.store.CreateRun(c.ctx, &phase)
	if err != nil {
		return PlanResult{}, err
	}
	if fresh {
		*created = true
		err = c.launch(run, func() error { return c.startRun(&phase) })
	} else if run, err = c.sameRequest(run); err == nil {
		if phase, err = c.current(run.ID, nil); err == nil && !phase.Status.Ended() {
			err = c.revive(&phase)
		}
	}
	if err != nil {
		return PlanResult{}, err
	}
	result := planned(run)
	for i := range run.Phases {
		result.Phases = append(result.Phases, run.PhaseID(i))
	}
	result.offer(&phase)
	if at := slices.IndexFunc(result.SkillTree, func(step models.SkillStep) bool { return step.PhaseID == args.Routing.CurrentPhaseID }); at >= 0 {
		result.PlannedSkillIDs = append([]string{result.SkillTree[at].PrimarySkillID}, result.SkillTree[at].SupportSkillIDs...)
	}
	return result, nil
}

// launch starts a run that has just been stored. The row comes first so that an
// acknowledged run can always be found; if Temporal refuses, it goes again.
func (c *call) launch(run models.Run, start func() error) error {
	err := start()
	if err != nil && c.ctx.Err() == nil {
		return errors.Join(err, c.store.Forget(c.ctx, run.ID))
	}
	c.runs.Add(run.ID, run)
	return err
}

// sameRequest is the stored run under run's ID, provided that the same request made it.
func (c *call) sameRequest(run models.Run) (models.Run, error) {
	stored, err := c.store.Run(c.ctx, run.ID)
	if err == nil && stored.RequestDigest != run.RequestDigest {
		err = models.KeyReused()
	}
	return stored, err
}

func planned(run models.Run) PlanResult {
	result := PlanResult{
		RunID: run.ID, Status: Planned, Envelope: run.Decision.Envelope, Signals: &run.Signals, Decision: run.Decision,
		SelectionMode: "auto", RouteSource: models.FromBuiltin, ActivationStatus: unverified, AuthorityMode: Local,
	}
	if run.Lock.Mode != "" {
		result.SelectionMode, result.RouteSource, result.PlannedSkillIDs = "explicit-locked", models.FromLock, run.Lock.SkillIDs
	}
	if match := run.Profile; match != nil {
		result.ProfileIDs, result.ProfileDigest, result.RuleID, result.SkillTree = []string{match.ProfileID}, match.ProfileDigest, match.RuleID, match.Tree
	}
	return result
}

// offer adds the phase to work on first.
func (r *PlanResult) offer(phase *models.Phase) {
	if phase.Status.Ended() {
		r.RunStatus = phase.RunStatus
		return
	}
	r.WorkItem, r.RouteSource = phase.WorkItem(), phase.Route().Source
	if phase.Run.Lock.Mode == "" {
		r.PlannedSkillIDs = phase.Route().SkillIDs()
	}
	// The caller has just sent it.
	if phase.Run.Item == nil && strings.TrimSpace(phase.Objective()) == strings.TrimSpace(phase.Run.Objective) && len(phase.AllNotes()) == 0 {
		r.WorkItem.Objective, r.WorkItem.Cursor = "", ""
	}
	if phase.Status == models.AwaitingApproval {
		r.Status, r.NextCall = AwaitingApproval, approvalHint(r.WorkItem)
	}
}

// answerControlQuery reads the projection only: a status question starts no daemon and writes nothing.
func (s *Service) answerControlQuery(ctx context.Context, caller Caller, args PlanArgs, decision models.Decision) (PlanResult, error) {
	status, err := peek(ctx, s, caller, func(c *call) (Status, error) {
		return c.status(StatusArgs{Common: args.Common, RunID: args.RunID, WorkspaceRoot: args.workspaceRoot()})
	})
	result := PlanResult{
		Decision: decision, Runs: status.Runs, GoalStanding: status.GoalStanding, AuthorityMode: Local,
		Notice: "Read as a question, so nothing was planned. To plan it as work, pass phases.",
	}
	if len(status.Runs) == 0 {
		result.Status = NoReadyWork
	}
	return result, err
}
