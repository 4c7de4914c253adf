//go:build external

package e2e

import (
	"path/filepath"
	"testing"
)

func TestExternalTypeScriptSDKFinishesRuns(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addUsualSkills()
	script, err := filepath.Abs("sdk/drive.js")
	if err != nil {
		t.Fatal(err)
	}
	drive := func(objective string) result {
		out, err := w.command("node", script, binary, objective).CombinedOutput()
		if err != nil {
			t.Fatalf("%v (this test needs node, and npm ci --prefix e2e/sdk)\n%s", err, out)
		}
		return parseResult(t, string(out)).want("tools", 20, "run_status", "completed")
	}

	drive("Fix the typo in the footer").want("calls", 2, "phases", []string{"single-work"})
	phased := drive(threePhases).want("calls", 4, "phases", []string{"design", "implement", "verify"},
		"skills", []string{"skill:api-designer", "skill:go-coder", "skill:test-writer"})
	traffic := phased.get("bytes").(float64)
	if t.Logf("three phases took %v bytes of arguments and result text", traffic); traffic > 3500 {
		t.Error("the limit is 3500")
	}
}
