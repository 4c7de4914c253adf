package memory

import (
	"cmp"
	"context"
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/profile"
)

// survey is everything that the evidence and the profiles say at one moment.
type survey struct {
	*session
	samples []*sample
	kinds   []*kind
	// habits starts with the ready ones.
	habits     []*habit
	ready      []*habit
	layers     *profile.Layers
	verdicts   map[string]verdict
	candidates []*Candidate
}

// survey mines the evidence and judges each habit. It writes nothing.
func (s *session) survey() (*survey, error) {
	v, err := s.mined()
	if err != nil {
		return nil, err
	}
	return v, v.judgeAll()
}

// mined is a survey that has its habits and no candidates yet.
func (s *session) mined() (*survey, error) {
	samples, err := s.samples()
	if err != nil {
		return nil, err
	}
	v := &survey{session: s, samples: samples}
	for _, run := range samples {
		if run == run.samples[0] {
			v.kinds = append(v.kinds, run.kind)
		}
	}
	// What does not hold across workspaces may still hold in this one.
	m := &miner{thresholds: s.Reviewed, explained: map[claim]bool{}}
	personal := keep(samples, func(run *sample) bool { return !s.targetOf(run).local() })
	ready, unready := m.mine(personal)
	s.aim(slices.Concat(ready, unready), ManagedPersonal)
	if local := keep(samples, func(run *sample) bool { return run.local }); !slices.Equal(local, personal) {
		localReady, localUnready := m.mine(local)
		s.aim(slices.Concat(localReady, localUnready), ManagedWorkspace)
		ready, unready = append(ready, localReady...), append(unready, localUnready...)
	}
	v.ready, v.habits = ready, slices.Concat(ready, m.closest(unready))
	return v, nil
}

func (s *session) targetOf(run *sample) Target {
	if run.local {
		return cmp.Or(run.target, s.target())
	}
	return cmp.Or(run.target, s.personal.target())
}

// aim gives each habit the target that most of its runs asked for, among those with the reach of usual.
func (s *session) aim(habits []*habit, usual Target) {
	for _, h := range habits {
		votes := map[Target]int{usual: 0}
		for _, run := range h.supporters {
			if target := s.targetOf(run); target.local() == usual.local() {
				votes[target]++
			}
		}
		h.target = mostFirst(votes)[0]
	}
}

func (s *session) place(target Target) (profile.Place, error) {
	switch target {
	case ManagedWorkspace:
		return profile.ManagedWorkspacePlace(s.dir, s.key), nil
	case UserPersonal:
		return profile.PersonalPlace(s.dir, userProfileName), nil
	case WorkspaceFile:
		return profile.WorkspacePlace(s.root)
	}
	return profile.ManagedPersonalPlace(s.dir), nil
}

// The names of the profiles that memory starts.
const (
	managedProfileName = "managed"
	userProfileName    = "learned"
)

// surveyed runs work on a fresh survey, unless there is no database to survey.
func (s *session) surveyed(ctx context.Context, work func(*survey) error) error {
	return s.useIfAny(ctx, func() error {
		v, err := s.survey()
		if err != nil {
			return err
		}
		return work(v)
	})
}

// promoting runs work on a fresh survey, if the policy lets memory change profiles.
func (m *Memory) promoting(ctx context.Context, workspaceRoot string, work func(*survey) error) error {
	s := m.session(workspaceRoot)
	if err := s.mayPropose(); err != nil {
		return err
	}
	return s.surveyed(ctx, work)
}
