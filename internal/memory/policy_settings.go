package memory

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

// setting is one field of a policy file.
type setting struct {
	// set checks a value and stores it.
	set func(ast.Node) error
	// tighten stores a value that set accepts, but only if it is the stricter one.
	tighten func(ast.Node)
}

var requiredSettings = []string{"schema_id", "schema_version", "artifact_kind", "policy_id", "scope", "mode"}

// settings is every field by its dotted path. Named values are listed strictest first.
func (p *policy) settings(scope profile.Scope) map[string]setting {
	const years10 = 3650
	floor := defaults().Automatic
	return map[string]setting{
		"schema_id":      fixed("workflow-skill-router/memory-policy"),
		"schema_version": fixed("1.0.0"),
		"artifact_kind":  fixed("memory-policy"),
		"policy_id":      policyID(scope),
		"scope":          fixed(string(scope)),
		"mode":           named(&p.Mode, Modes...),

		"storage.backend":                   fixed("local-sqlite"),
		"storage.retention_days":            number(&p.RetentionDays, 1, years10),
		"storage.max_observations":          number(&p.MaxObservations, 1, 100_000),
		"storage.candidate_retention_days":  number(&p.CandidateDays, 1, years10),
		"storage.rejected_suppression_days": number(&p.SuppressionDays, years10, 1),
		"storage.max_revisions_per_profile": personalOnly(number(&p.MaxRevisions, 1, 1000)),
		"storage.purge_on_disable":          fixed(false),

		"privacy.objective":          named(&p.Objective, never, digestOnly),
		"privacy.workspace_identity": named(&p.WorkspaceIdentity, never, digestOnly),
		"privacy.free_text_feedback": named(&p.FreeText, never, optIn),
		"privacy.raw_prompt":         fixed("never"),
		"privacy.file_paths":         fixed("never"),
		"privacy.file_content":       fixed("never"),
		"privacy.tool_arguments":     fixed("never"),
		"privacy.secrets":            fixed("never"),
		"privacy.export_redaction":   fixed("required"),

		"eligibility.require_terminal_success":            fixed(true),
		"eligibility.require_required_gate_pass":          fixed(true),
		"eligibility.reject_unknown_side_effects":         fixed(true),
		"eligibility.exclude_risk_levels":                 excludedRisks(&p.ExcludedRisks),
		"eligibility.minimum_distinct_runs_reviewed":      number(&p.Reviewed.Runs, 100_000, 1),
		"eligibility.minimum_distinct_days_reviewed":      number(&p.Reviewed.Days, years10, 1),
		"eligibility.minimum_success_rate_reviewed":       number(&p.Reviewed.SuccessRate, 1, 0),
		"eligibility.maximum_correction_rate_reviewed":    number(&p.Reviewed.CorrectionRate, 0, 1),
		"eligibility.minimum_route_consistency_reviewed":  number(&p.Reviewed.Consistency, 1, 0),
		"eligibility.minimum_distinct_runs_automatic":     number(&p.Automatic.Runs, 100_000, floor.Runs),
		"eligibility.minimum_distinct_days_automatic":     number(&p.Automatic.Days, years10, floor.Days),
		"eligibility.minimum_success_rate_automatic":      number(&p.Automatic.SuccessRate, 1, floor.SuccessRate),
		"eligibility.maximum_correction_rate_automatic":   number(&p.Automatic.CorrectionRate, 0, floor.CorrectionRate),
		"eligibility.minimum_route_consistency_automatic": number(&p.Automatic.Consistency, 1, floor.Consistency),

		"features.remember_this_workflow.mode":                named(&p.Remember, off, prompt, unprompted),
		"features.remember_this_workflow.eligible_event":      fixed("terminal-success"),
		"features.remember_this_workflow.default_target":      target(&p.DefaultTarget),
		"features.route_feedback.mode":                        named(&p.Feedback, off, manual, withMetadata),
		"features.route_feedback.allow_standard_reason_codes": named(&p.AllowReasonCodes, false, true),
		"features.route_feedback.allow_free_text":             named(&p.AllowFreeText, false, true),
		"features.history_analytics.mode":                     named(&p.Analytics, off, summaryOnly, detailed),
		"features.history_analytics.run":                      named(&p.AnalyticsRun, onDemand, onCompletion),
		miningSetting:                                         named(&p.Mining, off, onDemand, onCompletion),
		"features.candidate_generation.confidence_required":   named(&p.Confidence, High, Medium),
		"features.candidate_generation.backtest_required":     fixed(true),
		promotionSetting:                                      named(&p.Promotion, off, reviewRequired, automaticWrites),
		"features.profile_promotion.target":                   target(&p.PromotionTarget),
		"features.profile_promotion.conflict_policy":          fixed("fail-closed"),
		"features.profile_promotion.require_profile_lint":     fixed(true),
		"features.profile_promotion.require_backtest":         fixed(true),
		"features.profile_versioning.mode":                    named(&p.Versioning, off, required),
		"features.profile_versioning.diff":                    fixed("semantic-and-json"),
		"features.profile_versioning.rollback":                fixed("enabled"),
		"features.profile_versioning.write_strategy":          fixed("compare-and-swap"),

		"notifications.show_completion_prompt": named(&p.ShowPrompt, false, true),
		"notifications.show_candidate_created": named(&p.ShowCandidate, true, false),
		"notifications.show_auto_promotion":    fixed(true),
		"notifications.show_retention_purge":   named(&p.ShowRetention, true, false),
	}
}

const (
	miningSetting    = "features.candidate_generation.mode"
	promotionSetting = "features.profile_promotion.mode"
)

// ordered is a setting whose values, as read returns them, can be compared for strictness.
func ordered[T any](field *T, read func(ast.Node) (T, error), stricter func(a, b T) T) setting {
	return setting{
		set: func(node ast.Node) (err error) {
			*field, err = read(node)
			return err
		},
		tighten: func(node ast.Node) {
			value, _ := read(node)
			*field = stricter(*field, value)
		},
	}
}

func personalOnly(s setting) setting { return setting{s.set, func(ast.Node) {}} }

func fixed[T comparable](value T) setting { return named(new(value), value) }

func named[T comparable](field *T, values ...T) setting {
	return ordered(field, oneOf(values...), func(a, b T) T { return values[min(slices.Index(values, a), slices.Index(values, b))] })
}

func oneOf[T comparable](values ...T) func(ast.Node) (T, error) {
	return func(node ast.Node) (T, error) {
		var names []string
		for _, value := range values {
			if names = append(names, fmt.Sprint(value)); scalar(node) == names[len(names)-1] {
				return value, nil
			}
		}
		return values[0], fmt.Errorf("must be %s, not %q", strings.Join(names, " or "), models.Line(scalar(node), 60))
	}
}

func scalar(node ast.Node) string {
	if value, ok := node.(ast.ScalarNode); ok {
		return fmt.Sprint(value.GetValue())
	}
	return ""
}

func number[T int | float64](field *T, strictest, loosest T) setting {
	least, most := min(strictest, loosest), max(strictest, loosest)
	read := func(node ast.Node) (T, error) {
		var value T
		var rest string
		if n, _ := fmt.Sscan(scalar(node), &value, &rest); n != 1 || math.IsNaN(float64(value)) || value < least || value > most {
			return value, fmt.Errorf("must be a number from %v to %v", least, most)
		}
		return value, nil
	}
	return ordered(field, read, func(a, b T) T {
		if strictest < loosest {
			return min(a, b)
		}
		return max(a, b)
	})
}

// target lets a workspace keep its own rules to itself, and redirect them nowhere else.
func target(field *Target) setting {
	return ordered(field, oneOf(Targets...), func(personal, local Target) Target {
		if local == ManagedWorkspace {
			return local
		}
		return personal
	})
}

func policyID(scope profile.Scope) setting {
	return personalOnly(setting{set: func(node ast.Node) error {
		if name, scoped := strings.CutPrefix(scalar(node), string(scope)+":"); !scoped || !profile.IsIdentifier(name) {
			return fmt.Errorf("must be %s:NAME, with a name in lower case", scope)
		}
		return nil
	}})
}

func excludedRisks(field *[]Risk) setting {
	union := func(a, b []Risk) []Risk { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	return ordered(field, func(node ast.Node) ([]Risk, error) {
		list, _ := node.(*ast.SequenceNode)
		var risks []Risk
		for _, element := range cmp.Or(list, &ast.SequenceNode{}).Values {
			risk, err := oneOf(Risks...)(element)
			if err != nil {
				return nil, fmt.Errorf("each entry %w", err)
			}
			risks = append(risks, risk)
		}
		if !slices.Contains(risks, R3) {
			return nil, errors.New("must be a list that includes r3")
		}
		return union(risks, nil), nil
	}, union)
}
