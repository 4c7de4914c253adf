// Package routing decides a request's envelope and phases, and each phase's skills.
// It reads profiles and skills, and needs no daemon.
package routing

import (
	"cmp"
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/envelope"
	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/internal/skills"
	"github.com/signalbox-mcp/signalbox/models"
)

// Router is safe for concurrent use.
type Router struct {
	dir     datadir.Dir
	library *skills.Library
	// SkillsDir, if set, replaces skill discovery by that folder.
	SkillsDir string
	pinned    *skills.Catalog
}

// New does no I/O.
func New(dir datadir.Dir, cfg config.Config) *Router {
	return &Router{dir: dir, library: skills.NewLibrary(dir.Path("cache", "skills"), cfg.SkillDirs)}
}

// Catalog is the skills that are installed for a site right now.
func (r *Router) Catalog(site models.Site) (*skills.Catalog, error) {
	if r.pinned != nil {
		return r.pinned, nil
	}
	if r.SkillsDir != "" {
		return r.library.Folder(r.SkillsDir)
	}
	return r.library.Catalog(site)
}

// Pin makes the router keep a site's skills as they are now, for a batch of dry runs. Call it before any other use.
func (r *Router) Pin(site models.Site) (err error) {
	r.pinned, err = r.Catalog(site)
	return err
}

// Request is what is known of a request before it is classified.
type Request struct {
	Objective     string
	Site          models.Site
	Mode          models.Envelope
	Phases        []models.PhaseRequest
	Lock          models.Lock
	Domains, Tags []string
	// HasItems is set when the caller gave work_items, and NativeGoal when it gave a goal_binding_id.
	HasItems, NativeGoal bool
	// IsItem is set for a goal's item, which is always work and never a goal itself.
	IsItem bool
}

// Classification is a request's Run, without what identifies it, and the words that decided.
type Classification struct {
	Run      models.Run
	Evidence []envelope.Evidence
}

// goalTags are the caller's tags that stand for long-running structure. Any two make a goal.
var goalTags = []string{"cross-repo", "resumable", "milestone", "dependency-dag"}

// Classify applies the order of precedence: control query, native Goal, the caller, the analyzer, a profile, the fallback.
func (r *Router) Classify(req Request) (Classification, error) {
	analysis := envelope.Analyze(req.Objective)
	run := models.Run{Objective: req.Objective, Signals: analysis.Signals, Lock: req.Lock, Decision: decide(req, analysis)}
	if run.Decision.ExecutionKind == models.ControlQuery {
		return Classification{Run: run, Evidence: analysis.Evidence}, nil
	}
	run.Phases = phasesFor(run.Decision.Envelope, req, analysis)
	run.Traits = models.Traits{Envelope: run.Decision.Envelope, Domains: slices.Clone(analysis.Domains), Tags: req.Tags}
	for _, domain := range req.Domains {
		if !slices.Contains(run.Traits.Domains, domain) {
			run.Traits.Domains = append(run.Traits.Domains, domain)
		}
	}
	for _, phase := range run.Phases {
		run.Traits.Stages = append(run.Traits.Stages, phase.Stage)
	}

	if req.Lock.Mode == "" {
		match, matched, err := r.match(run, req.Site)
		if err != nil {
			return Classification{}, err
		}
		if matched {
			applyProfile(&run, req, match, analysis)
		}
	}
	makeRoomForLock(&run)
	if run.Decision.Source == models.ByCaller && run.Decision.Envelope != models.ManagedGoal {
		coverStages(run.Phases, req.Phases, analysis)
	}
	return Classification{Run: run, Evidence: analysis.Evidence}, nil
}

func decide(req Request, analysis envelope.Analysis) models.Decision {
	decision := func(to models.Envelope, source models.ClassificationSource, reasons ...string) models.Decision {
		return models.Decision{ExecutionKind: models.RoutedWork, Envelope: to, ClassifierRevision: envelope.Revision, Source: source, ReasonCodes: reasons}
	}
	tagged := 0
	for _, tag := range goalTags {
		if slices.Contains(req.Tags, tag) {
			tagged++
		}
	}
	// An item cannot be a goal, so its stages alone say what it is.
	found := analysis.Envelope
	if req.IsItem && found == models.ManagedGoal {
		found = envelopeOf(len(analysis.Phases))
	}
	switch {
	// Whoever lists phases or items is asking for work, however the objective is worded.
	case analysis.Control && !req.IsItem && !req.HasItems && len(req.Phases) == 0:
		control := decision("", models.ByAnalyzer, analysis.ReasonCodes...)
		control.ExecutionKind = models.ControlQuery
		return control
	case req.NativeGoal:
		return decision(models.ManagedGoal, models.ByNativeGoal, "native-goal-binding")
	case req.HasItems:
		return decision(models.ManagedGoal, models.ByCaller, "work-items-given")
	case len(req.Phases) > 0:
		return decision(cmp.Or(req.Mode, envelopeOf(len(req.Phases))), models.ByCaller, "phases-given")
	case req.Mode != "":
		return decision(req.Mode, models.ByCaller, "work-mode-requested")
	case tagged >= 2 && !req.IsItem:
		return decision(models.ManagedGoal, models.ByAnalyzer, "long-running-tags")
	case found != models.Single && !analysis.Control:
		return decision(found, models.ByAnalyzer, analysis.ReasonCodes...)
	default:
		return decision(models.Single, models.ByFallback, "no-structure-found")
	}
}

func envelopeOf(phases int) models.Envelope {
	if phases > 1 {
		return models.Phased
	}
	return models.Single
}

func (r *Router) match(run models.Run, site models.Site) (profile.Match, bool, error) {
	layers, err := profile.Load(r.dir, site.Workspace)
	if err != nil {
		return profile.Match{}, false, err
	}
	match, matched := layers.Match(profile.RequestOf(run))
	return match, matched, nil
}

// applyProfile lets the winning rule decide what nothing before it has.
func applyProfile(run *models.Run, req Request, match profile.Match, analysis envelope.Analysis) {
	run.Profile = &models.ProfileMatch{
		Source: match.Source, ProfileID: match.ProfileID, ProfileDigest: match.ProfileDigest, RuleID: match.RuleID, Tree: match.Tree,
	}
	if match.Envelope == profile.AsClassified {
		return
	}
	if run.Decision.Source == models.ByFallback {
		run.Decision.Envelope, run.Decision.Source, run.Decision.ReasonCodes = match.Envelope, models.ByProfile, []string{"profile-rule-matched"}
		if req.IsItem && match.Envelope == models.ManagedGoal {
			run.Decision.Envelope = envelopeOf(len(match.Tree))
			run.Phases = phasesOfTree(match.Tree, analysis)
		}
	}
	if match.Envelope != run.Decision.Envelope {
		return
	}
	if len(req.Phases) == 0 {
		run.Phases = phasesOfTree(match.Tree, analysis)
	}
	for i, phase := range run.Phases {
		if at := slices.IndexFunc(match.Tree, func(step models.SkillStep) bool { return step.PhaseID == phase.Name }); at >= 0 {
			run.Phases[i].ExitGate = match.Tree[at].ExitGate
		}
	}
}
