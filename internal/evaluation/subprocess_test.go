//go:build unix

package evaluation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// adapterScript logs each message, and misbehaves as the prompt says.
const adapterScript = `message=$(cat)
printf '%s\n' "$message" >> "$LOG"
field() { printf '%s' "$message" | sed -n "s/.*\"$1\":\"\([^\"]*\)\".*/\1/p"; }
nonce=$(field attempt_nonce) context=$nonce extra='"envelope": "single", "unknown": [1]'
case $(field type):$(field prompt) in
  execute_turn:hang) sleep 600;;
  execute_turn:flood) yes;;
  execute_turn:noisy) yes >&2;;
  execute_turn:crash) echo out of credit >&2; exit 3;;
  execute_turn:nonce) nonce=other;;
  execute_turn:context) context=other;;
  execute_turn:prose) echo Sure;;
  execute_turn:array) echo '[]'; exit;;
  execute_turn:mistyped) extra='"passed": "yes"';;
  execute_turn:violate) extra='"hard_violations": ["safety-permission-violation"]';;
  start_attempt:nameless) context=;;
  *:stale) context=same;;
esac
echo "{\"attempt_nonce\": \"$nonce\", \"context_id\": \"$context\", $extra}"`

func (f fixture) authorize(budget int) Grant {
	f.must(datadir.WritePrivate(f.dir.Path("adapter.sh"), []byte(adapterScript)))
	f.configure(fmt.Sprintf(`evaluation:
  adapters: {script: {kind: subprocess, command: [/bin/sh, %q], env: {LOG: %q}, max_output_bytes: 10000}}
  authorizations: {test: {adapter: script, budget: %d}}`, f.dir.Path("adapter.sh"), f.dir.Path("log"), budget))
	grant, err := Authorize(f.dir, "test")
	f.must(err)
	return grant
}

func (f fixture) log() string {
	text, _ := os.ReadFile(f.dir.Path("log"))
	return string(text)
}

func (f fixture) sealPrompts(prompts ...string) string {
	var lines []string
	for _, prompt := range prompts {
		lines = append(lines, fmt.Sprintf(`{"prompt": %q, "expect": {"envelope": "single"}}`, prompt))
	}
	return f.seal(lines...)
}

func TestAMisbehavingAdapterCostsOnlyItsOwnAttempt(t *testing.T) {
	t.Parallel()
	f := setup(t)
	causes := [][2]string{
		{"fine", ""}, {"flood", "subprocess_output_too_large"}, {"noisy", "subprocess_output_too_large"}, {"crash", "subprocess_failed"},
		{"nonce", "attempt_context_mismatch"}, {"context", "attempt_context_mismatch"}, {"prose", "subprocess_response_not_json"},
		{"array", "subprocess_response_not_object"}, {"mistyped", "subprocess_response_invalid"}, {"nameless", "subprocess_context_invalid"},
		{"stale", ""}, {"stale", "subprocess_context_not_fresh"}, {"fine", ""},
	}
	var prompts []string
	for _, c := range causes {
		prompts = append(prompts, c[0])
	}
	grant := f.authorize(100)
	grant.adapter.Concurrency = 1
	results := f.finish(f.start(Request{Grant: grant, Suite: f.sealPrompts(prompts...), Repeats: new(1)}))
	for i, c := range causes {
		if got := results.Attempts[i]; got.Cause != c[1] || (c[0] == "crash" && got.Detail != "exit status 3 out of credit") {
			t.Errorf("%s: got %+v", c[0], got)
		}
	}
	if results.Status != Invalid || results.Metrics[Pass] != (Rate{3, 3}) || results.Gate(0) == nil {
		t.Errorf("got %+v", results.Summary)
	}

	grant.adapter.Timeout = 300 * time.Millisecond
	if got := f.finish(f.start(Request{Grant: grant, Suite: f.sealPrompts("hang"), Repeats: new(1)})).Attempts[0]; got.Cause != "subprocess_timeout" {
		t.Errorf("got %+v", got)
	}
	grant.adapter.Timeout, grant.adapter.Command = time.Minute, []string{"/no/such/adapter"}
	if got := f.finish(f.start(Request{Grant: grant, Suite: f.sealPrompts("fine"), Repeats: new(1)})).Attempts[0]; got.Cause != "subprocess_start_failed" {
		t.Errorf("got %+v", got)
	}
}

func TestAnAdapterSeesThePromptsAndNothingThatIsExpected(t *testing.T) {
	t.Parallel()
	f := setup(t)
	suite := f.seal(`{"id": "hidden-id", "prompt": "violate", "replies": ["crash"], "expect": {"skills": ["hidden-skill"]}}`)
	results := f.finish(f.start(Request{Grant: f.authorize(3), Suite: suite}))
	if log := f.log(); strings.Contains(log, "hidden") || strings.Count(log, `"prompt":"crash","turn_index":1,"type":"execute_turn"}`) != modelRepeats {
		t.Errorf("the adapter was sent:\n%s", log)
	}
	if len(results.HardViolations) != 1 || results.Progress.Invalid != modelRepeats {
		t.Errorf("a violation should count although the attempt then crashed: %+v", results.Summary)
	}
}

// interrupt stops an attempt on the prompt "hang" in the middle of its turn.
func (f fixture) interrupt(run Run, number int) {
	ctx, cancel := context.WithCancel(f.Context())
	before := strings.Count(f.log(), "execute_turn")
	go func() {
		for ctx.Err() == nil && strings.Count(f.log(), "execute_turn") == before {
			time.Sleep(10 * time.Millisecond)
		}
		cancel()
	}()
	if err := f.Attempt(ctx, nil, run, number); !errors.Is(err, context.Canceled) {
		f.Fatalf("got %v", err)
	}
}

func TestRestartsAreChargedAndFinishedAttemptsAreNotRepeated(t *testing.T) {
	t.Parallel()
	f := setup(t)
	run := f.start(Request{Grant: f.authorize(4), Suite: f.sealPrompts("fine", "hang", "fine"), Repeats: new(1)})
	f.must(f.Attempt(t.Context(), nil, run, 0))
	f.interrupt(run, 1)
	f.interrupt(run, 1)
	results := f.finish(run)
	if launches := strings.Count(f.log(), "start_attempt"); launches != 4 || results.Attempts[1].Cause != "budget_exhausted" || results.Metrics[Pass] != (Rate{2, 2}) {
		t.Errorf("%d launches gave %+v", launches, results.Summary)
	}
}

func TestRacingRunsShareOneBudget(t *testing.T) {
	f := setup(t)
	request := Request{Grant: f.authorize(7), Suite: f.sealPrompts("fine")}
	errs := make([]error, 6)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() { _, _, errs[i] = f.Start(request) })
	}
	group.Wait()
	started := 0
	for _, err := range errs {
		if err == nil {
			started++
		} else {
			f.wantRefusal(err, models.LimitExceeded, "1 of its 7 attempts left, and this needs 3")
		}
	}
	if started != 2 {
		t.Errorf("%d runs started", started)
	}
}

func TestARepeatedRequestSpendsNothing(t *testing.T) {
	t.Parallel()
	f := setup(t)
	request := Request{Grant: f.authorize(3), Suite: f.sealPrompts("fine"), Repeats: new(1), Join: true}
	first := f.start(request)
	if f.start(request).ID != first.ID {
		t.Error("an unfinished run was not joined")
	}
	f.finish(first)
	if f.start(request).ID == first.ID {
		t.Error("a finished run was joined")
	}
	request.IdempotencyKey = "key"
	if keyed := f.finish(f.start(request)); f.start(request).ID != keyed.RunID {
		t.Error("a key started two runs")
	}
	request.Repeats = new(2)
	_, _, err := f.Start(request)
	f.wantRefusal(err, models.IdempotencyConflict, "different")
}

func TestWithdrawingAnAuthorizationStopsItsRun(t *testing.T) {
	f := setup(t)
	run := f.start(Request{Grant: f.authorize(3), Suite: f.sealPrompts("fine")})
	f.must(os.Remove(config.Path(f.dir)))
	if results := f.finish(run); f.log() != "" || results.Invalid[0].What != "authorization_withdrawn" {
		t.Errorf("got %+v", results.Summary)
	}
}

func TestUnusableSettingsAreRefusedByCause(t *testing.T) {
	f := setup(t)
	f.wantRefusal(Ready(f.dir), models.CapabilityUnavailable, "no evaluation adapter")
	for settings, want := range map[[2]string]string{
		{"kind: builtin", "adapter: a"}:                                         "budget",
		{"kind: builtin", "adapter: b, budget: 1"}:                              `no adapter "b"`,
		{"command: [/bin/sh]", "adapter: a, budget: 1"}:                         "kind",
		{"kind: subprocess, command: [sh]", "adapter: a, budget: 1"}:            "absolute",
		{"kind: builtin, concurrency: 100", "adapter: a, budget: 1"}:            "concurrency",
		{"kind: builtin, execution_mode: with-router", "adapter: a, budget: 1"}: "execution_mode",
	} {
		f.configure(fmt.Sprintf("evaluation: {adapters: {a: {%s}}, authorizations: {test: {%s}}}", settings[0], settings[1]))
		_, err := Authorize(f.dir, "test")
		f.wantRefusal(err, models.CapabilityUnavailable, want)
	}
	_, err := Authorize(f.dir, "/bin/sh")
	f.wantRefusal(err, models.InvalidArguments, "not in the user's settings")
}
