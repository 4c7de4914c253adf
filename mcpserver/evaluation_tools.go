package mcpserver

import "github.com/signalbox-mcp/signalbox/internal/router"

func evaluationTools() []Tool {
	ready := (*router.Service).EvaluationReady
	return []Tool{
		serving(Tool{
			Name: "run_model_evaluation", Readiness: ConfiguredAdapter, Waits: true, Ready: ready,
			Description: "Score a suite that the user sealed, on an adapter that they authorised. Spends its budget. A long run answers its ID and progress.",
		}, (*router.Service).Evaluate),
		serving(Tool{
			Name: "compare_evaluations", Readiness: ConfiguredAdapter, Ready: ready,
			Description: "Compare two runs of one suite: difference, confidence interval, cases that flipped, and whether the candidate is eligible.",
		}, (*router.Service).CompareEvaluations),
		serving(Tool{
			Name: "export_router_artifact", Readiness: ConfiguredAdapter, Ready: ready,
			Description: "Write a comparison as a redacted report. It stays review-required until the user attests it.",
		}, (*router.Service).ExportEvaluation),
	}
}
