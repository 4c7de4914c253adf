package memory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

// sample is an observation with its feedback applied, as mining sees it.
type sample struct {
	*kind
	id      string
	seq     int64
	endedAt int64
	wording string
	// local says that the run was in the session's workspace.
	local  bool
	target Target
	steps  []step

	succeeded bool
	// disowned says that the user turned the route down without naming a better one.
	disowned bool
	// doubt is why the run cannot back an automatic write, if there is a reason.
	doubt Reason
}

// kind is what samples of the same shape share.
type kind struct {
	shape
	request profile.Request
	topics  []topic
	planned []step
	samples []*sample
}

// step is one phase of a sample.
type step struct {
	stage models.Stage
	// planned is the router's skill, and skill the one after any correction.
	planned, skill string
	supports       []string
	// chosen says that a person named or accepted the skill, now or by approving a rule.
	chosen, unknown, reached bool
}

// samples loads the evidence that this session may use, oldest first.
func (s *session) samples() ([]*sample, error) {
	remarks, err := s.remarks()
	if err != nil {
		return nil, err
	}
	rows, err := s.db.Raw(`SELECT seq, id, ended_at, workspace, wording, ceiling, target, risk, side_effect, shape
		FROM observations NOT INDEXED WHERE expires_at > ? AND ended_at > ? ORDER BY seq`, s.now.Unix(), s.daysAgo(s.personal.RetentionDays)).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var samples []*sample
	kinds := map[string]*kind{}
	for rows.Next() {
		var o observation
		if err := rows.Scan(&o.Seq, &o.ID, &o.EndedAt, &o.Workspace, &o.Wording, (*string)(&o.Ceiling), (*string)(&o.Target),
			(*string)(&o.Risk), (*string)(&o.SideEffect), &o.Shape); err != nil {
			return nil, fmt.Errorf("%w: %w", errCorrupt, err)
		}
		if kinds[o.Shape] == nil {
			if kinds[o.Shape], err = newKind(o.Shape); err != nil {
				return nil, err
			}
		}
		if run := s.sampleOf(&o, kinds[o.Shape], remarks[o.ID]); run != nil {
			samples, run.samples = append(samples, run), append(run.samples, run)
		}
	}
	return samples, rows.Err()
}

func (s *session) remarks() (map[string][]feedback, error) {
	rows, err := s.db.Raw("SELECT observation_id, type, phase, skill, unknown_skill FROM feedbacks ORDER BY seq").Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	remarks := map[string][]feedback{}
	for rows.Next() {
		var f feedback
		if err := rows.Scan(&f.ObservationID, (*string)(&f.Type), &f.Phase, &f.Skill, &f.UnknownSkill); err != nil {
			return nil, fmt.Errorf("%w: %w", errCorrupt, err)
		}
		remarks[f.ObservationID] = append(remarks[f.ObservationID], f)
	}
	return remarks, rows.Err()
}

func newKind(shapeJSON string) (*kind, error) {
	k := &kind{}
	if err := json.Unmarshal([]byte(shapeJSON), &k.shape); err != nil {
		return nil, fmt.Errorf("%w: %w", errCorrupt, err)
	}
	k.request, k.topics = k.shape.request(), topicsOf(&k.shape)
	for _, phase := range k.Phases {
		k.planned = append(k.planned, step{
			stage: phase.Stage, planned: phase.Primary, skill: phase.Primary, supports: phase.Supports,
			chosen: phase.Source != models.FromBuiltin, unknown: phase.UnknownSkill, reached: phase.Gate != GateNotReached,
		})
	}
	return k, nil
}

// sampleOf is nil for an observation that may not be learned from here.
func (s *session) sampleOf(o *observation, k *kind, remarks []feedback) *sample {
	// In its own workspace a run answers to the policy as it is now.
	local := o.Workspace != "" && o.Workspace == s.key
	// A goal is no request that a rule could match; its items are.
	if slices.Contains(s.ExcludedRisks, o.Risk) || k.Envelope == models.ManagedGoal || (!local && !o.Ceiling.atLeast(Reviewed)) {
		return nil
	}
	run := &sample{
		kind: k, id: o.ID, seq: o.Seq, endedAt: o.EndedAt, wording: o.Wording, local: local, target: o.Target,
		steps: k.planned, succeeded: k.Completed && o.SideEffect != KnownFailure,
	}
	if len(remarks) > 0 {
		run.steps = slices.Clone(run.steps)
	}
	for _, remark := range remarks {
		run.apply(remark)
	}
	switch {
	case cmp.Or(o.SideEffect, UnknownSideEffect) == UnknownSideEffect:
		run.doubt = SideEffectUnknown
	case o.Risk == "":
		run.doubt = RiskUnknown
	case slices.ContainsFunc(run.steps, func(st step) bool { return st.unknown }):
		run.doubt = SkillUnknown
	case !local && o.Ceiling != Automatic:
		run.doubt = WorkspaceReviews
	}
	return run
}

func (run *sample) apply(f feedback) {
	switch f.Type {
	case Accepted, Corrected:
		run.disowned = f.Type == Corrected && f.Skill == ""
	case RouteRejected:
		run.disowned = true
	case GateFailed, Abandoned:
		run.succeeded = false
	}
	for i := range run.steps {
		switch st := &run.steps[i]; {
		case f.Phase != 0 && f.Phase != i+1:
		case f.Skill != "":
			// The supports were picked to go with the other skill.
			st.skill, st.supports, st.chosen, st.unknown = f.Skill, nil, true, f.UnknownSkill
		case f.Type == Accepted:
			st.chosen = true
		case f.Type == SupportRejected:
			st.supports = nil
		case f.Type == CapabilityUnavailable:
			st.unknown = true
		}
	}
}

// proves reports whether the run speaks for the route that it ended up with.
func (run *sample) proves() bool { return run.succeeded && !run.disowned }

func (run *sample) uses(skill string) bool {
	return slices.ContainsFunc(run.steps, func(st step) bool { return st.reached && st.skill == skill })
}

// route gives a skill to some stages.
type route map[models.Stage]string

// fit says whether a route speaks of any phase of the run, and whether it then
// gives all of those the skill that they ended with, and the one that was planned.
func (r route) fit(run *sample) (applies, followed, planned bool) {
	followed, planned = true, true
	for i := range run.steps {
		if st := &run.steps[i]; st.reached && r[st.stage] != "" {
			applies, followed, planned = true, followed && st.skill == r[st.stage], planned && st.planned == r[st.stage]
		}
	}
	return applies, applies && followed, applies && planned
}

func (r route) stagesOf(skill string) int {
	count := 0
	for _, given := range r {
		count += oneIf(given == skill)
	}
	return count
}
