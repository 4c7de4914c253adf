package router

import (
	"context"
	"fmt"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/evaluation"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	// evaluationPatience is how long a call waits for its run before it answers the progress.
	evaluationPatience = 20 * time.Second
	// A result shows this many of each list, and the command line or an export all.
	shownFindings = 8
	shownCases    = 5
)

// Authorized holds the arguments of every evaluation tool.
type Authorized struct {
	models.Common
	AuthorizationRef string `json:"authorization_ref" doc:"A name in the user's config" required:"true"`
}

// EvaluateArgs are the arguments of run_model_evaluation.
type EvaluateArgs struct {
	Authorized
	SealedCaseRef string   `json:"sealed_case_ref" doc:"A sealed suite's digest or name"`
	Repeats       *int     `json:"repeats" doc:"1 to 20"`
	RunID         string   `json:"evaluation_run_id" doc:"Wait for this run; start none"`
	WaitSeconds   *float64 `json:"wait_seconds"`
	WorkspaceRoot string   `json:"workspace_root"`
}

// EvaluateResult is the answer of run_model_evaluation.
type EvaluateResult struct {
	evaluation.Summary
	Replayed      bool   `json:"replayed"`
	EvidenceNote  string `json:"evidence_note"`
	Notice        string `json:"notice,omitempty"`
	NextCall      string `json:"next_call,omitempty"`
	AuthorityMode string `json:"authority_mode"`
}

// CompareArgs are the arguments of compare_evaluations.
type CompareArgs struct {
	Authorized
	BaselineID  string `json:"baseline_run_id" doc:"" required:"true"`
	CandidateID string `json:"candidate_run_id" doc:"" required:"true"`
	Cursor      string `json:"cursor" doc:""`
}

// CompareResult is the answer of compare_evaluations. Cursor leads to more of the broken cases.
type CompareResult struct {
	evaluation.Comparison
	Cursor        string `json:"cursor,omitempty"`
	EvidenceNote  string `json:"evidence_note"`
	AuthorityMode string `json:"authority_mode"`
}

// ExportEvaluationArgs are the arguments of export_router_artifact.
type ExportEvaluationArgs struct {
	Authorized
	ComparisonRef  string                `json:"comparison_ref" doc:"" required:"true"`
	Kind           evaluation.ExportKind `json:"export_kind" doc:"" enum:"report,summary"`
	AttestationRef string                `json:"attestation_ref" doc:""`
}

// ExportEvaluationResult is the answer of export_router_artifact.
type ExportEvaluationResult struct {
	evaluation.Exported
	AuthorityMode string `json:"authority_mode"`
}

// EvaluationReady refuses until the user has configured an adapter.
func (s *Service) EvaluationReady(context.Context, Caller) error { return evaluation.Ready(s.dir) }

func withGrant[T any](s *Service, args Authorized, work func(*evaluation.Store, evaluation.Grant) (T, error)) (result T, err error) {
	grant, err := evaluation.Authorize(s.dir, args.AuthorizationRef)
	if err != nil {
		return result, err
	}
	store, err := evaluation.Open(s.dir)
	if err != nil {
		return result, err
	}
	defer store.Close()
	return work(store, grant)
}

// Evaluate starts or joins an evaluation run, and waits a while for it to finish.
func (s *Service) Evaluate(ctx context.Context, caller Caller, args EvaluateArgs) (EvaluateResult, error) {
	patience := evaluationPatience
	if args.WaitSeconds != nil {
		patience = time.Duration(min(max(*args.WaitSeconds, 0), GatePatience.Seconds()) * float64(time.Second))
	}
	return withGrant(s, args.Authorized, func(store *evaluation.Store, grant evaluation.Grant) (EvaluateResult, error) {
		// No budget is spent on a run that has no engine.
		if err := s.Connect(ctx); err != nil {
			return EvaluateResult{}, err
		}
		run, isNew, err := s.evaluationRun(ctx, caller, store, grant, args)
		if err != nil {
			return EvaluateResult{}, err
		}
		deadline := time.Now().Add(patience)
		results, err := do(ctx, s, caller, patience, func(c *call) (evaluation.Results, error) {
			if results, err := store.Results(run.ID); err != nil || results.Status != evaluation.Running {
				return results, err
			}
			if err := c.awaitEvaluation(run, deadline); err != nil {
				return evaluation.Results{}, err
			}
			return store.Results(run.ID)
		})
		return evaluateResult(results.Summary, run, !isNew), err
	})
}

func (s *Service) evaluationRun(ctx context.Context, caller Caller, store *evaluation.Store, grant evaluation.Grant, args EvaluateArgs) (_ evaluation.Run, isNew bool, _ error) {
	if args.RunID != "" {
		run, err := store.Run(args.RunID)
		if err == nil && run.AuthorizedBy != args.AuthorizationRef {
			err = models.Refuse(models.InvalidArguments, "%s was not started under authorization %q", run.ID, args.AuthorizationRef).
				Try("Use the run's own authorization_ref. Only the user can finish a run that they began on the command line.")
		}
		return run, false, err
	}
	root, err := s.Workspace(ctx, caller, args.WorkspaceRoot)
	if err != nil {
		return evaluation.Run{}, false, err
	}
	request := evaluation.Request{Grant: grant, Suite: args.SealedCaseRef, Repeats: args.Repeats, Site: caller.site(root), Join: true}
	if args.IdempotencyKey != "" {
		request.IdempotencyKey = args.Session() + "\x00" + args.IdempotencyKey
	}
	return store.Start(request)
}

// awaitEvaluation starts a run's workflow unless it is running, and waits for it until the deadline.
func (c *call) awaitEvaluation(run evaluation.Run, deadline time.Time) error {
	// Run IDs that come from idempotency keys are unique only on this machine.
	workflowID := run.ID + "@" + c.machine
	input := models.Evaluation{RunID: run.ID, Attempts: run.Attempts, Concurrency: run.Adapter.Concurrency}
	if err := start(c, workflowID, "Evaluation", models.TaskQueue(c.machine), fmt.Sprintf("Evaluation of %d attempts", run.Attempts), input); err != nil {
		return err
	}
	waiting, cancel := context.WithDeadline(c.ctx, deadline)
	defer cancel()
	// The server may end a long poll just before its deadline.
	if err := c.client.GetWorkflow(waiting, workflowID, "").Get(waiting, nil); time.Until(deadline) > time.Second {
		return err
	}
	return nil
}

func evaluateResult(summary evaluation.Summary, run evaluation.Run, replayed bool) EvaluateResult {
	result := EvaluateResult{Summary: summary, Replayed: replayed, EvidenceNote: summary.EvidenceClass.Meaning(), AuthorityMode: Local}
	if cutFindings(&result.HardViolations, &result.Invalid, &result.Unreported, &result.UnknownSkills, &result.Confusions) {
		result.Notice = "Lists are cut; `signalbox eval run --resume " + run.ID + " --json` prints all."
	}
	if summary.Status == evaluation.Running {
		result.NextCall = fmt.Sprintf(`run_model_evaluation {"authorization_ref": %q, "evaluation_run_id": %q}`, run.AuthorizedBy, run.ID)
	}
	return result
}

func cutFindings(lists ...*[]evaluation.Finding) (cut bool) {
	for _, list := range lists {
		cut = cut || len(*list) > shownFindings
		*list = (*list)[:min(len(*list), shownFindings)]
		for i, finding := range *list {
			cut = cut || len(finding.CaseIDs) > shownCases
			(*list)[i].CaseIDs = finding.CaseIDs[:min(len(finding.CaseIDs), shownCases)]
		}
	}
	return cut
}

// CompareEvaluations pairs two runs of one suite.
func (s *Service) CompareEvaluations(_ context.Context, _ Caller, args CompareArgs) (CompareResult, error) {
	return withGrant(s, args.Authorized, func(store *evaluation.Store, _ evaluation.Grant) (CompareResult, error) {
		at, err := parseCursor(args.Cursor)
		if err != nil {
			return CompareResult{}, err
		}
		comparison, err := store.Compare(args.BaselineID, args.CandidateID)
		result := CompareResult{Comparison: comparison, EvidenceNote: comparison.EvidenceClass.Meaning(), AuthorityMode: Local}
		result.Broken, result.Cursor = page(comparison.Broken, at.offset, false)
		result.Fixed = comparison.Fixed[:min(len(comparison.Fixed), shownFindings)]
		cutFindings(&result.HardViolations, &result.Invalid)
		return result, err
	})
}

// ExportEvaluation writes a comparison's redacted report in the data directory.
func (s *Service) ExportEvaluation(_ context.Context, _ Caller, args ExportEvaluationArgs) (ExportEvaluationResult, error) {
	return withGrant(s, args.Authorized, func(store *evaluation.Store, _ evaluation.Grant) (ExportEvaluationResult, error) {
		exported, err := store.Export(args.ComparisonRef, args.Kind, args.AttestationRef)
		return ExportEvaluationResult{exported, Local}, err
	})
}
