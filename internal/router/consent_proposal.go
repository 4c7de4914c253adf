package router

import (
	"cmp"
	"context"
	"slices"

	"github.com/signalbox-mcp/signalbox/models"
	"github.com/signalbox-mcp/signalbox/workflows"
)

const (
	maxPurposeBytes = 2 << 10
	bytesPerToken   = 4
	ifRefused       = "The phase goes on with the user's own skills only, and these are not proposed for it again."
)

// ProposeArgs are the arguments of propose_support_consent.
type ProposeArgs struct {
	models.Common
	RunID           string   `json:"workflow_run_id" doc:"" required:"true"`
	PhaseID         string   `json:"phase_id" doc:"" required:"true"`
	SupportSkillIDs []string `json:"support_skill_ids" doc:"1 to 3" required:"true"`
	Purpose         string   `json:"purpose,omitempty" doc:"Why, for the user"`

	Anchor          string `json:"scope_anchor_id,omitempty"`
	Fingerprint     string `json:"context_fingerprint,omitempty"`
	PrimarySkillID  string `json:"primary_skill_id,omitempty"`
	PlanRevision    *int   `json:"plan_revision,omitempty"`
	GoalRevision    *int   `json:"goal_revision,omitempty"`
	ExpectedVersion *int   `json:"expected_state_version,omitempty"`
}

func (a ProposeArgs) check() error {
	switch {
	case len(a.SupportSkillIDs) == 0:
		return models.Refuse(models.InvalidArguments, "support_skill_ids is empty").Try("Name 1 to %d skills.", models.MaxSupports)
	case len(a.Purpose) > maxPurposeBytes:
		return models.TooLong("purpose", len(a.Purpose), maxPurposeBytes)
	case max(len(a.Anchor), len(a.Fingerprint), len(a.PrimarySkillID)) > maxLabelBytes:
		return models.TooLong("scope_anchor_id, context_fingerprint or primary_skill_id", max(len(a.Anchor), len(a.Fingerprint), len(a.PrimarySkillID)), maxLabelBytes)
	}
	return checkSkillNames("support_skill_ids", a.SupportSkillIDs, models.MaxSupports)
}

// Propose stores a proposal of support and only then, if the user can be asked directly, asks.
func (s *Service) Propose(ctx context.Context, caller Caller, args ProposeArgs) (ConsentResult, error) {
	if err := args.check(); err != nil {
		return ConsentResult{}, err
	}
	key := newKey()
	result, err := do(ctx, s, caller, 0, func(c *call) (ConsentResult, error) { return c.propose(args, key) })
	if err != nil || caller.Ask == nil || result.Status != models.ProposalPending {
		return result, err
	}
	return s.askConsent(ctx, caller, result)
}

func (c *call) propose(args ProposeArgs, key string) (ConsentResult, error) {
	run, err := c.run(args.RunID, args.Common)
	if err != nil {
		return ConsentResult{}, err
	}
	if err := run.Lock.CheckAllowsSupport(); err != nil {
		return ConsentResult{}, err
	}
	if isGoal(run) {
		if _, err := c.takeUp(run, args.PhaseID, "", models.Command{Trigger: models.Gate, Origin: c.caller.origin(args.Common)}); err != nil {
			return ConsentResult{}, err
		}
	}
	_, phase, err := c.phaseAt(models.PhaseWorkflowID(run.ID, args.PhaseID), args.Common)
	if err != nil {
		return ConsentResult{}, err
	}
	proposal, err := c.draft(run, &phase, args)
	if err != nil {
		return ConsentResult{}, err
	}
	proposal.Key = cmp.Or(proposal.Key, key)
	proposed, err := onPhase(c, run, phase.ID(),
		func(workflowID string) (workflows.Proposed, error) {
			return update[workflows.Proposed](c, workflowID, workflows.ProposeUpdate, proposal)
		},
		func(ended *models.Phase) (workflows.Proposed, error) {
			earlier, err := ended.AdmitProposal(proposal)
			if err != nil {
				return workflows.Proposed{}, err
			}
			return workflows.Proposed{Proposal: *earlier, Replayed: true}, nil
		})
	return consentResult(&phase, proposed.Proposal, proposed.Replayed), err
}

// draft fills in what the caller left out, and holds it to what the caller sent.
func (c *call) draft(run models.Run, phase *models.Phase, args ProposeArgs) (models.Proposal, error) {
	revision, err := c.planRevision(run)
	switch {
	case err != nil:
		return models.Proposal{}, err
	case args.PlanRevision != nil && *args.PlanRevision != revision:
		return models.Proposal{}, models.WrongPlanRevision(revision, *args.PlanRevision)
	// Version 1 also stands for the plan's own, which never changes.
	case args.ExpectedVersion != nil && *args.ExpectedVersion != 1 && *args.ExpectedVersion != phase.Version:
		return models.Proposal{}, models.Refuse(models.StateConflict, "phase %s is at state_version %d, not %d", phase.ID(), phase.Version, *args.ExpectedVersion).
			Try("Leave expected_state_version out.")
	}
	catalog, err := c.routing.Catalog(phase.Site)
	if err != nil {
		return models.Proposal{}, err
	}
	proposal := models.Proposal{
		Purpose: args.Purpose, PlanRevision: revision, GoalRevision: args.GoalRevision, Direct: c.caller.Ask != nil,
		Anchor: cmp.Or(args.Anchor, "phase:"+phase.ID()), Fingerprint: cmp.Or(args.Fingerprint, models.Digest([]byte(phase.WorkflowID()+phase.Objective()))),
	}
	if args.PrimarySkillID != "" {
		proposal.PrimarySkillID = skillIDs([]string{args.PrimarySkillID})[0]
	}
	for _, id := range skillIDs(args.SupportSkillIDs) {
		// By its own ID, so that a skill's other name is no way round a rejection.
		if skill, installed := catalog.Find(id); installed {
			id = skill.ID
			proposal.ContextTokens += skill.Bytes / bytesPerToken
		}
		proposal.SupportSkillIDs = append(proposal.SupportSkillIDs, id)
	}
	slices.Sort(proposal.SupportSkillIDs)
	proposal.SupportSkillIDs = slices.Compact(proposal.SupportSkillIDs)
	proposal.Call = models.NewCall("proposals", args.Common, models.ShortHash(24, phase.WorkflowID(), string(models.JSON(proposal))))
	return proposal, nil
}

func (c *call) planRevision(run models.Run) (int, error) {
	if !isGoal(run) {
		return 1, nil
	}
	head, err := c.store.GoalHead(c.ctx, run.ID)
	return head.Revision().Number, err
}
