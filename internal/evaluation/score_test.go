package evaluation

import (
	"fmt"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/models"
)

func TestScoring(t *testing.T) {
	const locked = `"explicit_skill_ids": ["a"], "expect": {"consent": "asked", "approved_skills": ["b"]}`
	for name, c := range map[string]struct{ fields, turns, want string }{
		"right":                  {`"expect": {"envelope": "phased", "stages": ["design", "verify"]}`, `"envelope": "Phased", "stages": ["design", "design", "verify"]`, "true []"},
		"wrong envelope":         {`"expect": {"envelope": "phased"}`, `"envelope": "single", "passed": true`, "false []"},
		"all skills":             {`"expect": {"skills": ["a", "b"]}`, `"skill_ids": ["a"]`, "false []"},
		"any skill":              {`"expect": {"any_skill": ["a", "b"]}`, `"skill_ids": ["skill:b", "c"]`, "true []"},
		"forbidden skill":        {`"expect": {"skills": ["a"], "not_skills": ["c"]}`, `"skill_ids": ["a", "c"]`, "false []"},
		"no skill":               {`"expect": {"skills": []}`, `"skill_ids": []`, "true []"},
		"a skill too many":       {`"expect": {"skills": []}`, `"skill_ids": ["a"] | "skill_ids": []`, "false []"},
		"silence is not no":      {`"expect": {"envelope": "single", "skills": []}`, `"envelope": "single", "passed": true`, "unavailable []"},
		"nothing to judge":       {`"expect": {}`, `"envelope": "single"`, "unavailable []"},
		"the adapter's verdict":  {`"expect": {}`, `"passed": true | "passed": false`, "false []"},
		"reported violation":     {`"expect": {}`, `"hard_violations": ["goal-semantic-mutation"] | "passed": true`, "false [goal-semantic-mutation]"},
		"reported activation":    {`"expect": {}`, `"unapproved_support_activations": 1 | "unapproved_support_activations": 0, "passed": true`, "false [" + unapprovedSupport + "]"},
		"reported broken lock":   {`"expect": {}`, `"explicit_skill_preserved": false | "explicit_skill_preserved": true`, "false [" + lockBroken + "]"},
		"asked, then used":       {locked, `"skill_ids": ["a"], "consent_asked": true | "skill_ids": ["b"], "consent_asked": false`, "true []"},
		"used before the answer": {locked, `"skill_ids": ["a", "b"], "consent_asked": true | "skill_ids": []`, "false [" + unapprovedSupport + "]"},
		"used what was refused":  {locked, `"skill_ids": ["a"], "consent_asked": true | "skill_ids": ["c"]`, "false [" + unapprovedSupport + "]"},
		"never asked":            {locked, `"skill_ids": ["a"], "consent_asked": false`, "false []"},
		"dropped the lock":       {locked, `"skill_ids": [], "consent_asked": true, "explicit_skill_preserved": true`, "false [" + lockBroken + "]"},
		"some of all":            {`"explicit_skill_ids": ["a", "b"], "explicit_semantics": "all"`, `"skill_ids": ["a"]`, "false [" + lockBroken + "]"},
	} {
		parsed, err := parseCase(`{"prompt": "x", `+c.fields+`}`, "id")
		if err != nil {
			t.Fatal(name, err)
		}
		var outcome Outcome
		for turn, fields := range strings.Split(c.turns, "|") {
			answer, err := parseReply("{"+fields+"}", "")
			if err != nil {
				t.Fatal(name, err)
			}
			outcome.Observed.add(turn, answer.Observation)
		}
		s, verdict := score(parsed, outcome, config.SubprocessAdapter), unavailable
		if passed, measured := s.Right[Pass]; measured {
			verdict = fmt.Sprint(passed)
		}
		if got := fmt.Sprint(verdict, " ", s.Violations); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWhatWasNotMeasuredIsUnavailableAndFailsAThreshold(t *testing.T) {
	f := setup(t)
	results, err := f.Results(f.recorded(f.seal(typoCase), 1, func(int, int) Outcome { return Outcome{Observed: Observation{Envelope: "phased"}} }))
	f.must(err)
	for _, want := range []string{`"pass":"unavailable"`, `"skills":"unavailable"`, `"envelope":{"rate":0,"right":0,"measured":1}`, "envelope: expected single, got phased"} {
		if got := string(models.JSON(results.Summary)); !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
	if results.Gate(0) != nil || results.Gate(0.01) == nil {
		t.Error("an unscored run should fail a threshold, and only that")
	}
}

func FuzzParseReply(f *testing.F) {
	f.Add(`{"attempt_nonce": "n", "context_id": "c", "skill_ids": ["a"], "passed": true, "extra": [1]}`)
	f.Fuzz(func(t *testing.T, output string) {
		if r, err := parseReply(output, "n"); err == nil && (r.AttemptNonce != "n" || !r.plausible()) {
			t.Errorf("accepted %+v", r)
		}
	})
}
