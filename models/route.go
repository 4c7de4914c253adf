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
