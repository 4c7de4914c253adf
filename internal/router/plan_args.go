package router

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/internal/skills"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	maxTraits       = 32
	maxSkillIDBytes = 200
	maxLabelBytes   = 256
)

// RoutingContext is what the caller adds for profiles to match on.
type RoutingContext struct {
	Domains        []string `json:"domains,omitempty" doc:""`
	Tags           []string `json:"tags,omitempty" doc:""`
	WorkspaceRoot  string   `json:"workspace_root,omitempty"`
	CurrentPhaseID string   `json:"current_phase_id,omitempty"`
}

// PlanArgs are the arguments of plan_work.
type PlanArgs struct {
	models.Common
	Objective     string                `json:"objective,omitempty" doc:"The user's request, in their words"`
	Mode          models.Envelope       `json:"requested_work_mode,omitempty" doc:"Only if the user chose" enum:"single,phased,managed-goal"`
	Phases        []models.PhaseRequest `json:"phases,omitempty" doc:"Only to name the phases yourself"`
	WorkItems     []models.ItemSpec     `json:"work_items,omitempty" doc:"A goal's whole graph"`
	RunID         string                `json:"workflow_run_id,omitempty" doc:"With work_items: replace this goal's graph"`
	SkillIDs      []string              `json:"explicit_skill_ids,omitempty" doc:"Skills that the user named"`
	Semantics     models.LockMode       `json:"explicit_semantics,omitempty" doc:"use: others need consent; only: no others; all: each gets a phase" enum:"use,only,all"`
	WorkspaceRoot string                `json:"workspace_root,omitempty" doc:""`
	Routing       RoutingContext        `json:"routing_context,omitzero" doc:"For routing profiles"`
	GoalBindingID string                `json:"goal_binding_id,omitempty" doc:"The host's native Goal, if any"`
	NoMemory      bool                  `json:"no_memory,omitempty" doc:"Keep this run out of memory"`

	ExpectedVersion      *int `json:"expected_state_version,omitempty"`
	ExpectedPlanRevision *int `json:"expected_plan_revision,omitempty"`
}

func (a PlanArgs) workspaceRoot() string { return cmp.Or(a.WorkspaceRoot, a.Routing.WorkspaceRoot) }

// steers is false for an empty list, which models send to mean none and which would end the goal for good.
func (a PlanArgs) steers() bool { return a.RunID != "" && len(a.WorkItems) > 0 }

func steeringNeedsItems() error {
	return models.Refuse(models.InvalidArguments, "workflow_run_id is for steering a goal, which needs work_items").
		Try("Add work_items, or leave workflow_run_id out to plan new work.")
}

func (a PlanArgs) lock() models.Lock {
	if ids := skillIDs(a.SkillIDs); len(ids) > 0 {
		return models.Lock{Mode: cmp.Or(a.Semantics, models.LockUse), SkillIDs: ids}
	}
	return models.Lock{}
}

// skillIDs normalises names and drops repeats.
func skillIDs(names []string) []string {
	var ids []string
	seen := map[string]bool{}
	for _, name := range names {
		id := skills.NormalizeID(strings.TrimSpace(name))
		if folded := strings.ToLower(id); !seen[folded] {
			ids, seen[folded] = append(ids, id), true
		}
	}
	return ids
}

func checkSkillNames(argument string, names []string, limit int) error {
	if len(names) > limit {
		return models.Refuse(models.LimitExceeded, "%s has %d skills and the limit is %d", argument, len(names), limit).Try("Name fewer skills.")
	}
	for _, name := range names {
		if bare := strings.TrimPrefix(strings.TrimSpace(name), models.SkillPrefix); bare == "" || len(bare) > maxSkillIDBytes || strings.ContainsFunc(bare, unicode.IsControl) {
			return models.Refuse(models.InvalidArguments, "%s holds %q, which is no skill name", argument, models.Clip(name, 60)).
				Try(`Name each skill as in "skill:api-designer" or "api-designer".`)
		}
	}
	return nil
}

func (a PlanArgs) check() error {
	invalid := func(cause, fallback string) error {
		return models.Refuse(models.InvalidArguments, "%s", cause).Try("%s", fallback)
	}
	steering := a.steers()
	if !steering && a.RunID != "" && a.Objective == "" {
		return steeringNeedsItems()
	}
	if !steering {
		if err := models.CheckObjective("objective", a.Objective); err != nil {
			return err
		}
	}
	lockLimit := 1000
	if a.Semantics == models.LockAll {
		lockLimit = models.MaxPhases * models.SkillsPerPhase
	}
	traits := slices.Concat(a.Routing.Domains, a.Routing.Tags)
	switch {
	case len(a.WorkItems) > models.MaxWorkItems:
		return models.TooManyItems(len(a.WorkItems))
	case a.Semantics != "" && len(a.SkillIDs) == 0:
		return invalid("explicit_semantics needs explicit_skill_ids", "Name the user's skills, or leave explicit_semantics out.")
	case len(a.WorkItems) > 0 && len(a.Phases) > 0:
		return invalid("phases and work_items were both given", "Give one of them; a work item may have phases of its own.")
	case len(a.WorkItems) > 0 && a.Mode != "" && a.Mode != models.ManagedGoal:
		return invalid("work_items make a managed-goal, but requested_work_mode is "+string(a.Mode), "Leave requested_work_mode out.")
	case len(a.Phases) > 1 && a.Mode == models.Single:
		return invalid("several phases were given, but requested_work_mode is single", "Leave requested_work_mode out.")
	case steering && len(a.SkillIDs) > 0:
		return invalid("explicit_skill_ids are fixed when a run is planned", "Steer with workflow_run_id and work_items alone.")
	case len(a.Routing.Domains) > maxTraits || len(a.Routing.Tags) > maxTraits || slices.ContainsFunc(traits, func(t string) bool { return !profile.IsIdentifier(t) }):
		return invalid("routing_context takes at most 32 domains and 32 tags, each a lower-case identifier", `Write them as in "tags": ["cross-repo"].`)
	case len(a.GoalBindingID) > maxLabelBytes || len(models.JSON(a.Context)) > 4*maxLabelBytes:
		return models.Refuse(models.LimitExceeded, "goal_binding_id and each field of context hold at most %d bytes", maxLabelBytes).Try("Send shorter IDs.")
	case !steering && a.ExpectedVersion != nil && *a.ExpectedVersion != 0:
		return models.Refuse(models.StateConflict, "a new plan has state version 0, not %d", *a.ExpectedVersion).Try("Send expected_state_version 0, or leave it out.")
	}
	return cmp.Or(models.CheckPhases(a.Phases), checkSkillNames("explicit_skill_ids", a.SkillIDs, lockLimit))
}
