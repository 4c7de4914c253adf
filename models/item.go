package models

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode"
)

const (
	maxIDBytes     = 64
	maxWriteScopes = 64
	// maxPhaseBytes bounds the objectives of a run's phases together, which travel with each phase.
	maxPhaseBytes = 256 << 10
)

// PhaseRequest is a phase that the caller names.
type PhaseRequest struct {
	PhaseID   string `json:"phase_id" doc:"" required:"true"`
	Objective string `json:"objective,omitempty" doc:""`
}

// UnmarshalJSON also takes a bare name.
func (r *PhaseRequest) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &r.PhaseID) == nil {
		return nil
	}
	type plain PhaseRequest
	return json.Unmarshal(data, (*plain)(r))
}

// ItemSpec is a goal's work item as the caller describes it.
type ItemSpec struct {
	ID                string         `json:"id" doc:"" required:"true"`
	Objective         string         `json:"objective" doc:"" required:"true"`
	DependsOn         []string       `json:"depends_on,omitempty" doc:""`
	WriteScopes       []string       `json:"write_scopes,omitempty" doc:"Paths it edits; overlapping items never run together"`
	Milestone         string         `json:"milestone,omitempty" doc:""`
	WorkspaceRoot     string         `json:"workspace_root,omitempty" doc:""`
	Phases            []PhaseRequest `json:"phases,omitempty" doc:""`
	RequestedWorkMode Envelope       `json:"requested_work_mode,omitempty" doc:"" enum:"single,phased"`
	// Done brings an item in as finished, as a ticked box does.
	Done bool `json:"done,omitempty"`
}

// CheckObjective refuses a blank or oversized objective.
func CheckObjective(name, objective string) error {
	if len(objective) > MaxObjectiveBytes {
		return TooLong(name, len(objective), MaxObjectiveBytes)
	}
	if strings.TrimSpace(objective) == "" {
		return Refuse(InvalidArguments, "%s is empty", name).Try(`Say what is to be done, as in "objective": "Fix the login redirect".`)
	}
	return nil
}

// CheckPhases refuses phases that could not be told apart or carried.
func CheckPhases(phases []PhaseRequest) error {
	if len(phases) > MaxPhases {
		return Refuse(LimitExceeded, "%d phases were given and the limit is %d", len(phases), MaxPhases).Try("Pass them as work_items.")
	}
	for i, phase := range phases {
		if err := checkID("phase_id", phase.PhaseID); err != nil {
			return err
		}
		if len(phase.Objective) > MaxObjectiveBytes {
			return TooLong("the objective of phase "+phase.PhaseID, len(phase.Objective), MaxObjectiveBytes)
		}
		if slices.ContainsFunc(phases[:i], func(earlier PhaseRequest) bool { return earlier.PhaseID == phase.PhaseID }) {
			return Refuse(InvalidArguments, "phase_id %q is repeated", phase.PhaseID).Try("Give each phase its own name, such as %q.", phase.PhaseID+"-2")
		}
	}
	if encoded, _ := json.Marshal(phases); len(encoded) > maxPhaseBytes {
		return TooLong("phases, all together,", len(encoded), maxPhaseBytes)
	}
	return nil
}

func checkID(name, id string) error {
	unfit := func(r rune) bool { return r == '/' || r == '@' || !unicode.IsPrint(r) }
	if id == "" || id != strings.TrimSpace(id) || len(id) > maxIDBytes || strings.ContainsFunc(id, unfit) {
		return Refuse(InvalidArguments, "%s %q is not usable", name, Clip(id, 80)).
			Try("Use 1 to %d bytes without / or @ and without blanks at the ends.", maxIDBytes)
	}
	return nil
}

func (s ItemSpec) check() error {
	if err := cmp.Or(checkID("work item id", s.ID), CheckObjective("the objective of work item "+s.ID, s.Objective), CheckPhases(s.Phases)); err != nil {
		return err
	}
	switch {
	case s.RequestedWorkMode != "" && s.RequestedWorkMode != Single && s.RequestedWorkMode != Phased:
		return Refuse(InvalidArguments, "work item %s has requested_work_mode %q", s.ID, Clip(string(s.RequestedWorkMode), 40)).
			Try(`Use "single" or "phased", or leave it out.`)
	case len(s.WriteScopes) > maxWriteScopes:
		return Refuse(LimitExceeded, "work item %s has %d write_scopes and the limit is %d", s.ID, len(s.WriteScopes), maxWriteScopes).
			Try("Name folders in place of files.")
	case len(s.Milestone) > 4*maxNameBytes:
		return TooLong("the milestone of work item "+s.ID, len(s.Milestone), 4*maxNameBytes)
	}
	return nil
}

// Work is the spec without what does not affect the work itself.
func (s ItemSpec) Work() ItemSpec {
	s.Milestone, s.Done, s.DependsOn = "", false, union(s.DependsOn, nil)
	return s
}

// scopes are the item's write scopes as comparable paths that end in a slash.
// Doubt counts as overlap: case is folded, and a pattern stands for the folder before its first wildcard.
func (s ItemSpec) scopes(goalWorkspace string) []string {
	slashed := func(p string) string { return strings.ToLower(strings.ReplaceAll(strings.TrimSpace(p), `\`, "/")) }
	under := func(base, p string) string {
		if path.IsAbs(p) || strings.Index(p, ":/") == 1 {
			return path.Clean(p)
		}
		return path.Join(base, p)
	}
	home := slashed(goalWorkspace)
	root := under(home, slashed(s.WorkspaceRoot))
	var scopes []string
	for _, scope := range s.WriteScopes {
		scope = slashed(scope)
		if wildcard := strings.IndexAny(scope, "*?[{"); wildcard >= 0 {
			scope = scope[:strings.LastIndex(scope[:wildcard], "/")+1]
		}
		scope = strings.TrimSuffix(under(root, scope), "/") + "/"
		if strings.HasPrefix(home+"/", scope) {
			scopes = append(scopes, "./")
		}
		// Inside the goal's workspace a short form keeps the carried graph small.
		if inside, ok := strings.CutPrefix(scope, home+"/"); ok {
			scope = "./" + inside
		}
		scopes = append(scopes, scope)
	}
	return union(scopes, nil)
}

func scopesOverlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(x string) bool {
		return slices.ContainsFunc(b, func(y string) bool { return strings.HasPrefix(x, y) || strings.HasPrefix(y, x) })
	})
}
