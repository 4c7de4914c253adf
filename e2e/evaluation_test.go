//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const builtinAdapter = "evaluation: {adapters: {router: {kind: builtin}}, authorizations: {local: {adapter: router, budget: 1000}}}"

// moodyAdapter notes each turn that it is given, and does what the prompt says.
const moodyAdapter = `message=$(cat)
field() { printf '%s' "$message" | sed -n "s/.*\"$1\":\"\([^\"]*\)\".*/\1/p"; }
nonce=$(field attempt_nonce) context=$(field attempt_nonce)
if [ "$(field type)" = execute_turn ]; then
  field prompt >> ~/turns; echo >> ~/turns
  case $(field prompt) in
    hang) sleep 600 & echo $! >> ~/started; wait;;
    flood) yes;;
    crash) kill -9 $$;;
    nonce) nonce=wrong;;
    wait) until [ -e ~/go ]; do sleep 0.05; done;;
  esac
fi
echo "{\"attempt_nonce\": \"$nonce\", \"context_id\": \"$context\", \"envelope\": \"single\"}"`

// sealMoody authorises the moody adapter and seals a suite of prompts for it. It returns the arguments of a run.
func (w *world) sealMoody(settings string, budget int, prompts ...string) obj {
	script := filepath.Join(w.home, "adapter.sh")
	w.write(script, moodyAdapter)
	w.configure(fmt.Sprintf("evaluation: {adapters: {moody: {kind: subprocess, command: [/bin/sh, %q], %s}}, authorizations: {local: {adapter: moody, budget: %d}}}", script, settings, budget))
	var suite strings.Builder
	for _, prompt := range prompts {
		fmt.Fprintf(&suite, `{"id": %q, "prompt": %[1]q, "expect": {"envelope": "single"}}`+"\n", prompt)
	}
	w.write("suite.jsonl", suite.String())
	return obj{"authorization_ref": "local", "sealed_case_ref": w.json("eval", "seal", "suite.jsonl").str("sealed_case_ref"), "repeats": 1}
}

// evaluated makes a run_model_evaluation call and follows it to its end.
func (a *agent) evaluated(args obj) result {
	a.t.Helper()
	run := a.call("run_model_evaluation", args)
	for run.str("status") == "running" {
		run = a.call("run_model_evaluation", obj{"authorization_ref": "local", "evaluation_run_id": run.str("evaluation_run_id")})
	}
	return run
}

func TestEvaluationToolsNeedTheUsersAdapter(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	for _, tool := range []string{"run_model_evaluation", "compare_evaluations", "export_router_artifact"} {
		a.refused("capability-unavailable", tool, obj{"executable": "/bin/sh"}).mentions("signalbox.yaml", "kind: builtin", "required_capabilities")
	}
	run := w.sealMoody("", 2, "one", "two", "three")
	a.refused("limit-exceeded", "run_model_evaluation", run)
	a.refused("invalid-arguments", "run_model_evaluation", obj{"authorization_ref": "local", "executable": "/bin/sh"}).mentions("executable")
	a.refused("invalid-arguments", "run_model_evaluation", obj{"authorization_ref": "mine", "sealed_case_ref": "suite"}).mentions("local")
	a.refused("invalid-arguments", "run_model_evaluation", obj{"authorization_ref": "local", "sealed_case_ref": "suite.jsonl"}).mentions("eval seal")
	if turns := w.noted("turns"); len(turns) > 0 {
		t.Errorf("a refused call ran %v", turns)
	}
}

func TestAWorseProfileIsCaughtAndItsCasesNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addUsualSkills()
	w.configure(builtinAdapter)
	profile := func(keywords string) {
		w.write(".signalbox/profile.json", `{"schema_id": "workflow-skill-router/routing-profile", "schema_version": "1.0.0", "artifact_kind": "routing-profile",
"profile_id": "workspace:shop", "scope": "workspace", "enabled": true, "rules": [{"rule_id": "money", "priority": 0,
"match": {"objective_keywords": [`+keywords+`], "domains": [], "tags": [], "work_modes": []},
"route": {"work_mode": "single", "skill_tree": [{"phase_id": "fix", "primary_skill_id": "skill:ledger", "support_skill_ids": [], "exit_gate": "fixed"}]}}]}`)
	}
	w.write("routing.jsonl", `{"id": "invoice", "prompt": "Fix the invoice total", "expect": {"skills": ["ledger"]}}
{"id": "refund", "prompt": "Fix the refund amount", "expect": {"skills": ["ledger"]}}
{"id": "typo", "prompt": "Fix the typo in the footer", "expect": {"skills": []}}
{"id": "orders", "prompt": "`+threePhases+`", "expect": {"envelope": "phased", "skills": ["api-designer"]}}`)
	profile(`"invoice", "refund"`)
	contains(t, w.cli("eval", "run", "routing.jsonl", "--min-pass-rate", "1"), "100.0% (4/4)", "No model took part")
	if w.daemonPID() != 0 {
		t.Error("eval run left a daemon")
	}

	a := w.agent()
	run := obj{"authorization_ref": "local", "sealed_case_ref": "routing"}
	baseline := a.evaluated(run).want("status", "completed", "metrics.pass.rate", 1, "metrics.consent", "unavailable", "evidence_class", "builtin-router-no-model")
	profile(`"invoice", "footer"`)
	candidate := a.evaluated(run).want("metrics.pass.rate", 0.5)
	comparison := a.call("compare_evaluations", obj{
		"authorization_ref": "local", "baseline_run_id": baseline.str("evaluation_run_id"), "candidate_run_id": candidate.str("evaluation_run_id"),
	}).want("eligible", false, "ineligible_reasons", []string{"regression"}, "paired_count", 4, "metrics.pass.difference", -0.5,
		"broken_cases.0.case_id", "refund", "broken_cases.1.case_id", "typo", "broken_cases.2", nil).mentions("confidence_interval_95")

	export := obj{"authorization_ref": "local", "comparison_ref": comparison.str("comparison_ref"), "export_kind": "report"}
	report, err := os.ReadFile(a.call("export_router_artifact", export).want("status", "review-required").str("markdown_path"))
	if err != nil || strings.Contains(string(report), w.workspace) {
		t.Errorf("%v:\n%s", err, report)
	}
	contains(t, string(report), "refund", "ineligible", "No model took part")
	export["attestation_ref"] = "attestation:invented"
	a.refused("invalid-arguments", "export_router_artifact", export)

	for _, args := range [][]string{{"eval", "compare"}, {"eval", "run", "routing.jsonl", "--min-pass-rate", "0.9"}} {
		out, err := w.try(args...)
		if contains(t, out, "typo", "expected none, got ledger"); err == nil {
			t.Errorf("%v should fail a build", args)
		}
	}
}

func TestABadAdapterGivesInvalidAttemptsAndLosesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	run := w.agent().evaluated(w.sealMoody("timeout: 4s", 6, "first", "hang", "flood", "crash", "nonce", "last")).
		want("status", "invalid", "progress", obj{"total": 6, "finished": 6, "invalid": 4}, "metrics.pass", obj{"rate": 1, "right": 2, "measured": 2})
	for i, want := range [][2]string{{"attempt_context_mismatch", "nonce"}, {"subprocess_failed", "crash"}, {"subprocess_output_too_large", "flood"}, {"subprocess_timeout", "hang"}} {
		run.want(fmt.Sprintf("invalid_attempts.%d.what", i), want[0], fmt.Sprintf("invalid_attempts.%d.case_ids", i), want[1:])
	}
	w.awaitProcessEnd(w.noted("started")[0])
}

func TestAnEvaluationOutlivesItsDaemonWithinBudget(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	args := w.sealMoody("concurrency: 1", 5, "one", "two", "wait", "four")
	args["wait_seconds"] = 0
	a := w.agent()
	id := a.call("run_model_evaluation", args).want("status", "running").str("evaluation_run_id")
	w.awaitNoted("turns", 3)
	a.call("run_model_evaluation", args).want("evaluation_run_id", id, "replayed", true, "progress.finished", 2)

	w.killDaemon()
	w.write(filepath.Join(w.home, "go"), "")
	a.evaluated(obj{"authorization_ref": "local", "evaluation_run_id": id}).want("status", "completed", "metrics.pass.right", 4)
	if turns := w.noted("turns"); !slices.Equal(turns, []string{"one", "two", "wait", "wait", "four"}) {
		t.Errorf("the adapter was given %v", turns)
	}
	a.refused("limit-exceeded", "run_model_evaluation", args).mentions("0 of its 5")
}

func TestALargeEvaluationRollsOver(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.configure(builtinAdapter)
	w.write("suite.jsonl", strings.Repeat(`{"prompt": "Fix the typo", "expect": {"envelope": "phased"}}`+"\n", 41))
	w.cli("eval", "seal", "suite.jsonl")
	w.agent().evaluated(obj{"authorization_ref": "local", "sealed_case_ref": "suite", "repeats": 10}).
		want("status", "completed", "metrics.pass.measured", 410, "confusions.0.attempts", 410).mentions("Lists are cut")
}

func TestTheExampleAdapterWrapsACommandLine(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	adapter := filepath.Join(w.home, "adapter")
	if out, err := exec.Command("go", "build", "-o", adapter, "../examples/adapter").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	w.write("agent.sh", `case $(cat) in
  *"User: Use api"*"User: Yes"*) printf 'Done.\n{\n"skill_ids": ["api", "tests"]}\n';;
  *) echo 'May I use tests too? {"skill_ids": ["api"], "consent_asked": true}';;
esac`)
	w.write("suite.jsonl", `{"prompt": "Use api", "replies": ["Yes"], "explicit_skill_ids": ["api"], "expect": {"consent": "asked", "skills": ["tests"], "approved_skills": ["tests"]}}`)
	w.json("eval", "run", "suite.jsonl", "--adapter-executable", adapter, "--adapter-arg", "sh", "--adapter-arg", "agent.sh", "--min-pass-rate", "1").
		want("evidence_class", "adapter-reported", "metrics.consent.right", 3, "metrics.hit_at_1", "unavailable")
}
