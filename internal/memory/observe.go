package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

// maxLabels bounds the domains and the tags that are kept of a run.
const maxLabels = 8

// Mode is the effective mode in a workspace.
func (m *Memory) Mode(workspaceRoot string) Mode { return effectivePolicy(m.dir, workspaceRoot).Mode }

// Observe records an ended run, once, if the policy allows it. It never waits for the database.
func (m *Memory) Observe(ctx context.Context, run Run) error {
	s := m.session(run.Workspace)
	if s.Mode == Disabled || run.NoMemory || run.EndedAt.IsZero() {
		return nil
	}
	return s.post(ctx, s.arrivalOf(run))
}

func (s *session) arrivalOf(run Run) arrival {
	return arrival{s.observationOf(run), observationID(run.GoalID)}
}

// admit stores an observation unless it is there already or its run is kept out.
func admit(tx *gorm.DB, a arrival) error {
	if out, err := keptOut(tx, a.Observation.ID, a.Goal); out || err != nil {
		return err
	}
	return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&a.Observation).Error
}

func (s *session) observationOf(run Run) observation {
	// A cluster's clock may run ahead of ours.
	ended := time.Unix(min(run.EndedAt.Unix(), s.now.Unix()), 0).UTC()
	row := observation{
		ID: observationID(run.ID), EndedAt: ended.Unix(), ExpiresAt: ended.AddDate(0, 0, s.RetentionDays).Unix(),
		Workspace: s.key, Ceiling: s.ceiling(), Shape: string(models.JSON(s.shapeOf(run))),
	}
	if s.Objective == digestOnly {
		row.Wording = models.ShortHash(4, run.Objective)
	}
	if s.target() != s.personal.target() {
		row.Target = s.target()
	}
	return row
}

// ceiling is the most that the workspace's policy lets its runs be used for.
func (s *session) ceiling() Mode {
	switch {
	case s.Mining == off && s.personal.Mining != off, s.Promotion == off && s.personal.Promotion != off:
		return Observe
	case s.Promotion != s.personal.Promotion, s.Automatic != s.personal.Automatic:
		return Reviewed
	}
	return cmp.Or(s.requested, Automatic)
}

func (p *policy) target() Target {
	if p.DefaultTarget == ManagedWorkspace && !p.PromotionTarget.local() {
		return ManagedWorkspace
	}
	return cmp.Or(p.PromotionTarget, p.DefaultTarget)
}

func (s *session) shapeOf(run Run) shape {
	sh := shape{Envelope: run.Envelope, Domains: labels(run.Domains), Tags: labels(run.Tags), Completed: run.Completed, Imposed: run.Imposed}
	for _, phase := range run.Phases[:min(len(run.Phases), models.MaxPhases)] {
		kept := phaseShape{Stage: cmp.Or(phase.Stage, models.Implement), Source: phase.Source, UnknownSkill: phase.UnknownSkill, Gate: phase.Gate}
		if profile.IsSkillID(phase.Primary) {
			kept.Primary = phase.Primary
			kept.Supports = slices.DeleteFunc(slices.Clone(phase.Supports), func(id string) bool { return !profile.IsSkillID(id) })
		}
		if s.Feedback == withMetadata {
			kept.GateFailures = phase.GateFailures
		}
		sh.Phases = append(sh.Phases, kept)
	}
	// Profiles that do not load are reported by routing and stop mining; the run is still worth keeping.
	if layers, err := profile.Load(s.dir, s.root); err == nil {
		request := sh.request()
		request.Objective = run.Objective
		if match, ok := layers.UserOwned().Match(request); ok {
			sh.UserRule = ruleKey(match.ProfileID, match.RuleID)
		}
	}
	return sh
}

func (sh *shape) request() profile.Request {
	request := profile.Request{Domains: sh.Domains, Tags: sh.Tags, Envelope: sh.Envelope}
	for _, phase := range sh.Phases {
		request.Stages = append(request.Stages, phase.Stage)
	}
	return request
}

func ruleKey(profileID, ruleID string) string { return models.ShortHash(12, profileID, ruleID) }

// labels keeps the values that a rule could name. Anything else may be prose.
func labels(values []string) []string {
	var kept []string
	for _, value := range values {
		if value = strings.ToLower(value); len(kept) < maxLabels && profile.IsIdentifier(value) && !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	return kept
}
