package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestTheDemoRunsAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	temp := t.TempDir()
	w.env = []string{"TMPDIR=" + temp, "TMP=" + temp, "SIGNALBOX_TEMPORAL_ADDRESS=127.0.0.1:1"}
	contains(t, w.cli("demo"), "skill:api-designer", "Crash", "note from design", "skill:go-coder", "skill:test-writer", "completed after 5 calls")
	for _, dir := range []string{temp, w.home, w.data} {
		if entries, _ := os.ReadDir(dir); len(entries) > 0 {
			t.Errorf("%s holds %v", dir, entries)
		}
	}
}

func TestTheCommandLineSharesRunsWithMCP(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addUsualSkills()
	contains(t, w.cli("plan", threePhases+" \x1b[2J"), "design → implement → verify", "skill:api-designer")
	contains(t, w.cli("gate", "--notes", "Paged \x1b]0;title\a by cursor"), "passed", "unchecked", "skill:go-coder")
	if _, err := w.try("gate", "--failed", "--outcome", "no paging"); err == nil {
		t.Error("a failed gate exited with 0")
	}

	a := w.agent()
	next := a.call("get_next_work", nil).want("work_item.phase_id", "implement", "last_gate_failure.reported_outcome", "no paging")
	a.pass(next)
	shown := w.cli("next") + w.cli("status") + w.cli("status", next.runID())
	contains(t, shown, "running in verify", "design  completed", "passed, unchecked", "by cursor")
	if strings.Contains(shown, "\x1b") {
		t.Errorf("an escape sequence reached the terminal: %q", shown)
	}
	contains(t, w.cli("__complete", "cancel", ""), next.runID())
	contains(t, w.cli("cancel", next.runID()), "cancelled")
}

func TestRouteIsADryRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addUsualSkills()
	contains(t, w.cli("route", "--explain", threePhases), "multiple-distinct-stages", "skill:api-designer", "skill:test-writer")

	cmd := w.command(binary, "route", "--jsonl", "--skills", ".agents/skills")
	cmd.Stdin = strings.NewReader("\uFEFF{\"id\": 1, \"objective\": \"Design a REST API for invoices\"}\r\n\r\nnot json\r\n{\"objective\": \"eta?\"}")
	out, err := cmd.Output()
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	if err == nil || len(lines) != 3 {
		t.Fatalf("want three lines and a failure: %v\n%s", err, out)
	}
	parseResult(t, lines[0]).want("phases", []string{"single-work"}, "stages", []string{"design"}, "candidates.0.skill_id", "skill:api-designer", "candidates.0.fits", true)
	parseResult(t, lines[1]).mentions("line 3")
	parseResult(t, lines[2]).want("decision.execution_kind", "control-query")
	if w.daemonPID() != 0 {
		t.Error("a dry run started the daemon")
	}
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var visit func(path ...string)
	visit = func(path ...string) {
		help := w.cli(append(path, "--help")...)
		contains(t, help, "Examples:")
		_, listed, _ := strings.Cut(help, "Available Commands:\n")
		listed, _, _ = strings.Cut(listed, "\n\n")
		for line := range strings.Lines(listed) {
			if name := strings.Fields(line)[0]; name != "help" && name != "completion" {
				visit(append(path[:len(path):len(path)], name)...)
			}
		}
	}
	visit()
	contains(t, w.cli("completion", "bash"), "signalbox")
}
