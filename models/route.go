package models

// SkillPrefix starts every skill ID.
const SkillPrefix = "skill:"

// RouteSource names the layer that chose a route's skills.
type RouteSource string

// The route sources, in order of precedence.
const (
	FromLock             RouteSource = "user-explicit"
	FromWorkspace        RouteSource = "workspace-profile"
	FromManagedWorkspace RouteSource = "managed-workspace-profile"
	FromPersonal         RouteSource = "personal-profile"
	FromManagedPersonal  RouteSource = "managed-personal-profile"
	FromBuiltin          RouteSource = "builtin-default"
)

// SkillStep is one phase of a profile rule's skill tree.
type SkillStep struct {
	PhaseID         string   `json:"phase_id"`
	PrimarySkillID  string   `json:"primary_skill_id"`
	SupportSkillIDs []string `json:"support_skill_ids"`
	ExitGate        string   `json:"exit_gate"`
}

// RouteCause says why a phase was routed.
type RouteCause string

// The causes of a route revision.
const (
	OnEntry      RouteCause = "entry"
	OnResume     RouteCause = "resume"
	OnFailedGate RouteCause = "failed-gate"
	OnConsent    RouteCause = "consent"
	OnApproval   RouteCause = "approval"
)

// RoutedSkill is a skill that a route intends. One that is not installed has no Path.
type RoutedSkill struct {
	ID     string `json:"id"`
	Path   string `json:"path,omitempty"`
	Digest string `json:"digest,omitempty"`
}

// Route is one revision of a phase's skills. It is recorded once and never recomputed.
type Route struct {
	Revision int         `json:"revision"`
	Cause    RouteCause  `json:"cause"`
	Source   RouteSource `json:"route_source"`
	RuleID   string      `json:"matched_profile_rule_id,omitempty"`
	// Skills holds the primary first, then its support.
	Skills       []RoutedSkill `json:"skills,omitempty"`
	Alternatives []string      `json:"alternative_skill_ids,omitempty"`
	// Words are those of the objective that decided built-in ranking.
	Words []string `json:"matched_words,omitempty"`
	// Notice says why the route could not be made; it then has no skills.
	Notice string `json:"notice,omitempty"`
}

// SkillIDs lists the primary and its support.
func (r Route) SkillIDs() []string {
	var ids []string
	for _, skill := range r.Skills {
		ids = append(ids, skill.ID)
	}
	return ids
}

// LockMode is how the user's named skills bind a run.
type LockMode string

// The lock modes.
const (
	// LockUse routes to the named skills; other support needs consent.
	LockUse LockMode = "use"
	// LockOnly allows no other skill, even with consent.
	LockOnly LockMode = "only"
	// LockAll is LockUse, and every named skill must get a phase.
	LockAll LockMode = "all"
)

// Lock is the Explicit Skill Lock. The zero value is no lock.
type Lock struct {
	Mode     LockMode `json:"mode,omitempty"`
	SkillIDs []string `json:"skill_ids,omitempty"`
}

// Owed lists the skills that must each get a phase.
func (l Lock) Owed() []string {
	if l.Mode == LockAll {
		return l.SkillIDs
	}
	return nil
}

// SkillsPerPhase is a primary with all its support.
const SkillsPerPhase = 1 + MaxSupports
