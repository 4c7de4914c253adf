package memory

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/internal/textfile"
	"github.com/signalbox-mcp/signalbox/internal/workspace"
	"github.com/signalbox-mcp/signalbox/models"
)

// Mode is how much memory may do.
type Mode string

// The modes.
const (
	Disabled  Mode = "disabled"
	Observe   Mode = "observe"
	Reviewed  Mode = "reviewed"
	Automatic Mode = "automatic"
)

// Modes lists the modes, least autonomous first.
var Modes = []Mode{Disabled, Observe, Reviewed, Automatic}

func (m Mode) atLeast(other Mode) bool { return slices.Index(Modes, m) >= slices.Index(Modes, other) }

// Target is the kind of profile that a learned rule is written to.
type Target string

// The targets. The last two are the user's own files.
const (
	ManagedPersonal  Target = "managed-personal"
	ManagedWorkspace Target = "managed-workspace-local"
	UserPersonal     Target = "user-personal"
	WorkspaceFile    Target = "workspace-file"
)

// Targets lists every target.
var Targets = []Target{ManagedPersonal, ManagedWorkspace, UserPersonal, WorkspaceFile}

func (t Target) local() bool { return t == ManagedWorkspace || t == WorkspaceFile }

// Thresholds is the evidence that a pattern needs.
type Thresholds struct {
	Runs           int     `json:"minimum_distinct_runs"`
	Days           int     `json:"minimum_distinct_days"`
	SuccessRate    float64 `json:"minimum_success_rate"`
	CorrectionRate float64 `json:"maximum_correction_rate"`
	Consistency    float64 `json:"minimum_route_consistency"`
}

// level is the value of a setting that has a few named ones.
type level string

const (
	off             level = "disabled"
	never           level = "never"
	digestOnly      level = "digest-only"
	optIn           level = "explicit-opt-in"
	prompt          level = "prompt"
	unprompted      level = "automatic"
	manual          level = "manual"
	withMetadata    level = "automatic-metadata"
	summaryOnly     level = "summary"
	detailed        level = "detailed-local"
	onDemand        level = "on-demand"
	onCompletion    level = "on-completion"
	reviewRequired  level = "review-required"
	automaticWrites level = "automatic-managed"
	required        level = "required"
)

// policy is the settings that can vary. Its fields are exported for its digest.
type policy struct {
	Mode Mode

	RetentionDays, MaxObservations, CandidateDays, SuppressionDays, MaxRevisions int

	Objective, WorkspaceIdentity, FreeText level

	ExcludedRisks       []Risk
	Reviewed, Automatic Thresholds

	Remember, Feedback, Analytics, AnalyticsRun, Mining, Promotion, Versioning level
	DefaultTarget, PromotionTarget                                             Target
	Confidence                                                                 Confidence
	AllowReasonCodes, AllowFreeText                                            bool

	ShowPrompt, ShowCandidate, ShowRetention bool
}

// defaults allows the most that any mode does; limit then lowers it to one mode.
func defaults() policy {
	return policy{
		Mode:          Automatic,
		RetentionDays: 90, MaxObservations: 1000, CandidateDays: 30, SuppressionDays: 180, MaxRevisions: profile.DefaultRevisions,
		Objective: digestOnly, WorkspaceIdentity: digestOnly, FreeText: never,
		ExcludedRisks: []Risk{R3},
		Reviewed:      Thresholds{Runs: 3, Days: 2, SuccessRate: 0.80, CorrectionRate: 0.20, Consistency: 0.75},
		Automatic:     Thresholds{Runs: 5, Days: 3, SuccessRate: 0.90, CorrectionRate: 0.10, Consistency: 0.85},
		Remember:      unprompted, Feedback: withMetadata, Analytics: detailed, AnalyticsRun: onDemand,
		Mining: onDemand, Promotion: automaticWrites, Versioning: required,
		DefaultTarget: ManagedPersonal, Confidence: Medium, AllowReasonCodes: true,
		ShowPrompt: true, ShowCandidate: true, ShowRetention: true,
	}
}

func (p *policy) limit() {
	if p.Mode != Automatic && p.Promotion == automaticWrites {
		p.Promotion = reviewRequired
	}
	if !p.Mode.atLeast(Reviewed) {
		p.Mining = off
	}
	if !p.Mode.atLeast(Reviewed) || p.Versioning == off {
		p.Promotion = off
	}
}

// effective is what memory may do in one workspace.
type effective struct {
	policy
	// personal is the policy before the workspace tightened it.
	personal policy
	// requested is the workspace policy's mode, if there is one.
	requested Mode
	reasons   []Reason
	// problem says what is wrong with a policy file.
	problem string
}

// effectivePolicy never fails: a policy that cannot be used turns memory off.
func effectivePolicy(dir datadir.Dir, workspaceRoot string) effective {
	e := effective{policy: policy{Mode: Disabled}, personal: policy{Mode: Disabled}}
	personal, err := loadPolicy(profile.Personal, personalPolicyPaths(dir))
	if personal == nil {
		return e.off(err)
	}
	e.personal = personal.policy
	tightened := e.personal
	// Naming a folder inside a checkout as the workspace is no way round the checkout's policy.
	for _, root := range workspaceRoots(workspaceRoot) {
		local, err := loadPolicy(profile.Workspace, policyPaths(filepath.Join(root, ".signalbox"), filepath.Join(root, ".codex")))
		if err != nil {
			return e.off(err)
		}
		if local != nil {
			if local.tighten(&tightened); e.requested == "" || e.requested.atLeast(local.Mode) {
				e.requested = local.Mode
			}
		}
	}
	if e.policy = tightened; e.personal.Mode == Disabled {
		e.reasons = append(e.reasons, PolicyDisabled)
	}
	if e.Mode != e.personal.Mode {
		e.reasons = append(e.reasons, WorkspaceLowers)
	} else if e.requested != "" && e.requested != e.Mode {
		e.reasons = append(e.reasons, WorkspaceExceeded)
	}
	return e
}

func workspaceRoots(folder string) []string {
	if folder == "" {
		return nil
	}
	return slices.Compact([]string{workspace.Root(folder), folder})
}

func (e effective) off(err error) effective {
	switch _, ambiguous := errors.AsType[ambiguousError](err); {
	case err == nil:
		e.reasons = []Reason{PolicyMissing}
	case ambiguous:
		e.reasons, e.problem = []Reason{PolicyAmbiguous}, err.Error()
	default:
		e.reasons, e.problem = []Reason{PolicyInvalid}, err.Error()
	}
	return e
}

type ambiguousError []string

func (paths ambiguousError) Error() string {
	return "only one memory policy may exist among " + strings.Join(paths, " and ")
}

func personalPolicyPaths(dir datadir.Dir) []string { return policyPaths(dir.Path("config")) }

func policyPaths(folders ...string) []string {
	var paths []string
	for _, folder := range folders {
		for _, extension := range []string{".yaml", ".yml", ".json"} {
			paths = append(paths, filepath.Join(folder, "workflow-memory"+extension))
		}
	}
	return paths
}

// loadPolicy reads the one policy among paths, and is nil if there is none.
func loadPolicy(scope profile.Scope, paths []string) (*policyFile, error) {
	paths = slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil && !errors.Is(err, os.ErrPermission)
	})
	if len(paths) == 0 {
		return nil, nil
	}
	if len(paths) > 1 {
		return nil, ambiguousError(paths)
	}
	text, err := textfile.Read(paths[0], models.MaxPolicyBytes)
	if err != nil {
		return nil, err
	}
	return parsePolicy(paths[0], text, scope)
}
