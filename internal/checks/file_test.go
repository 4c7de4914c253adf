package checks

import (
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

func TestFilesAsPeopleWriteThem(t *testing.T) {
	const want = "tests (gates: implement, verify; timeout 1m30s)\n  $ true\napproval before: release\n"
	for _, text := range []string{
		"checks:\n- {id: tests, run: true, gates: [implement, verify], timeout: 90s}\napprovals: [release]",
		"\uFEFF---\r\nchecks:\r\n  - id: ' tests '\r\n    run: |\r\n      true\r\n    gates: Implement, VERIFY\r\n    timeout: 1m 30S\r\napprovals: release\r\n---\r\n",
		`{"checks": [{"id": "tests", "run": "true", "gates": ["implement", "verify"], "timeout": "90s"}], "approvals": ["release"]}`,
		"# all\n---\napprovals:\n  - release\nchecks:\n  - id: tests\n    run: true # for now\n    gates: &g\n      - implement\n      - verify\n    timeout: 90s\n",
	} {
		f := setup(t)
		f.write(".signalbox/checks.yml", text)
		if rules, err := Read(f.root); err != nil || rules.String() != want {
			t.Errorf("%q: got %q, %v", text, rules, err)
		}
	}
}

func TestBadFilesAreRefusedWithLineAndCause(t *testing.T) {
	const first = "checks:\n  - {id: a, run: x}\n"
	for text, want := range map[string]string{
		first + "  - {id: b, command: x}":           `:3: unknown field "command"`,
		first + "  - {id: A, run: x}":               ":3: two checks",
		first + "  - id: b\n    gates: [verify]":    ":3: check \"b\" needs a run",
		first + "  - {run: x}":                      ":3: a check needs an id",
		first + "  - {id: b, run: x, timeout: 30}":  ":3: the timeout",
		first + "  - {id: b, run: x, timeout: -1s}": ":3: the timeout",
		first + `  - {id: b, run: "rm x\rls"}`:      ":3: the command of check \"b\" holds control",
		first + "  - {id: b, run: \"echo \xe9\"}":   "UTF-8",
		first + "  - {id: b, run: go\u00a0test}":    "no-break",
		first + "  - {id: b, run: [go, test]}":      ":3: ",
		first + "checks: []":                        ":3: ",
		first + "---\napprovals: [release]":         "more than one",
		"approvals: {release: true}":                ":1: ",
		"approvals: !!str x":                        "!tag",
		"approvals: [*]":                            "in quotes",
		first + "  - &b {<<: *b}":                   ":3: YAML aliases",
		strings.Repeat("[", 9000):                   "too many",
		strings.Repeat("#", maxFileBytes+1):         "too large",
	} {
		f := setup(t)
		f.write(FileName, text)
		if rules, err := Read(f.root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v, want %q", models.Clip(text, 80), rules, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("checks:\n- &a\n  id: a\n  run: |\n    x\n  gates: a, b\n- <<: *a\n  id: b\napprovals: !!str x")
	f.Fuzz(func(t *testing.T, text string) {
		rules, _ := parse(text)
		for _, check := range rules.Checks {
			if check.ID == "" || check.Run == "" || check.Run != terminal.Safe(check.Run) || check.Timeout <= 0 || len(check.Gates) == 0 {
				t.Errorf("accepted %+v", check)
			}
		}
	})
}
