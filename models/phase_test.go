package models

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// The properties are seeded, so that a failure in CI repeats. Pass -rapid.seed to explore.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "20270102"); err != nil {
		panic(err)
	}
	m.Run()
}

var epoch = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func roundTrip[T any](t rapid.TB, value T) (copied T) {
	if err := json.Unmarshal(JSON(value), &copied); err != nil {
		t.Fatal(err)
	}
	return copied
}

func TestTheMachineHasNoTrapAndNoWayBack(t *testing.T) {
	statuses := []PhaseStatus{Pending, Ready, Active, Verifying, Paused, AwaitingApproval, Rerouting, Completed, Skipped, Failed}
	for _, from := range statuses {
		reached := map[PhaseStatus]bool{from: true}
		for range statuses {
			for status := range maps.Clone(reached) {
				for trigger := range transitions {
					to, ok := Transition(status, trigger)
					reached[to] = true
					switch {
					case !ok && to != status, ok && status.Ended():
						t.Fatalf("%s moves %s to %s", trigger, status, to)
					case ok && to == Completed && status != Verifying:
						t.Fatalf("%s completes a phase that is %s", trigger, status)
					}
				}
			}
		}
		if !from.Ended() && !reached[Completed] {
			t.Errorf("a phase that is %s can never complete", from)
		}
	}
}

// expected is the machine as callers are told of it, written apart from the real one.
func expected(from PhaseStatus, trigger Trigger, passes bool) (PhaseStatus, bool) {
	working := from == Ready || from == Active || from == Verifying
	switch {
	case from.Ended():
		return from, false
	case trigger == Cancel:
		return Skipped, true
	case trigger == Fail:
		return Failed, true
	case from == AwaitingApproval:
		return from, false
	case trigger == Skip:
		return Skipped, true
	case trigger == Gate && working && passes:
		return Completed, true
	case trigger == Gate && working, trigger == Start && from == Ready, trigger == Resume && from == Paused:
		return Active, true
	case trigger == Submit && from == Active:
		return Verifying, true
	case trigger == Pause && (from == Active || from == Verifying):
		return Paused, true
	}
	return from, false
}

func TestPhasesFollowTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run := Run{ID: "run", Objective: "x", CreatedAt: epoch}
		for i := range rapid.IntRange(1, 4).Draw(t, "phases") {
			run.Phases = append(run.Phases, PhaseSpec{Name: fmt.Sprint("p", i), ExitGate: fmt.Sprint("g", i)})
		}
		entry := func() Entry { return Entry{NeedsApproval: rapid.IntRange(0, 4).Draw(t, "approval") == 0} }
		phase := FirstPhase(run, Site{}, Origin{})
		phase.Enter(entry())
		accepted, routes, submitted := map[string]Command{}, 1, false

		settle := func() {
			if phase.RerouteCause != "" {
				phase.Reroute(Route{})
			}
			// What continue-as-new and the projection do.
			phase = roundTrip(t, phase)
		}
		command := func(t *rapid.T) {
			trigger := rapid.SampledFrom(slices.Concat(Events, []Trigger{Start, Submit, Pause, Resume, Gate, Gate, Gate})).Draw(t, "trigger")
			cmd := Command{Trigger: trigger, Call: Call{Key: fmt.Sprint(len(accepted)), Digest: string(trigger)}}
			if (trigger == Gate || trigger == Submit) && rapid.Bool().Draw(t, "submits") {
				cmd.CheckIDs = []string{phase.Spec().ExitGate}
			}
			if trigger == Gate && rapid.IntRange(0, 3).Draw(t, "denies") == 0 {
				cmd.Succeeded = new(false)
			}
			before, version := JSON(phase), phase.Version
			want, allowed := expected(phase.Status, trigger, (submitted || len(cmd.CheckIDs) > 0) && !cmd.DeniesSuccess())
			earlier, err := phase.Admit(cmd)
			if !bytes.Equal(before, JSON(phase)) {
				t.Fatal("Admit changed the phase")
			}
			if replay := phase.Status == Completed && trigger == Gate && !cmd.DeniesSuccess(); (earlier != nil) != replay || (err == nil) != (allowed || replay) {
				t.Fatalf("%s on %s: replayed %v, %v", trigger, phase.Status, earlier, err)
			}
			if !allowed {
				return
			}
			var receipt Receipt
			if trigger == Gate {
				phase.OpenGate(cmd, false, epoch)
				receipt = phase.CloseGate(Execution{}, epoch)
			} else {
				receipt = phase.ApplyEvent(cmd, epoch)
			}
			settle()
			if trigger == Resume || (trigger == Gate && want == Active) {
				routes++
			}
			accepted[cmd.Key], submitted = cmd, submitted || len(cmd.CheckIDs) > 0
			if phase.Status != want || receipt.Status != want || phase.Version != version+1 || receipt.Version != phase.Version {
				t.Fatalf("%s gave %s at version %d with receipt %+v, want %s at %d", trigger, phase.Status, phase.Version, receipt, want, version+1)
			}
		}

		t.Repeat(map[string]func(*rapid.T){
			"command": command, "another command": command,
			"retry": func(t *rapid.T) {
				for key, cmd := range accepted {
					if earlier, err := phase.Admit(cmd); err != nil || earlier == nil || earlier.Key != key {
						t.Fatalf("a retry of %+v gave %v, %v", cmd, earlier, err)
					}
					if _, err := phase.Admit(Command{Trigger: Fail, Call: Call{Key: key, Digest: "other"}}); !Refused(err, IdempotencyConflict) {
						t.Fatalf("a reused key gave %v", err)
					}
				}
			},
			"approve": func(t *rapid.T) {
				ruling := Ruling{Action: Approve}
				decided, err := phase.AdmitApproval(ruling)
				if open := err == nil && !decided; open != (phase.Status == AwaitingApproval) {
					t.Fatalf("approval of a phase that is %s: %v, %v", phase.Status, decided, err)
				} else if open {
					phase.DecideApproval(ruling, epoch)
					settle()
					routes++
				}
			},
			"go on": func(*rapid.T) {
				if phase.RunGoesOn() {
					phase.Next = new(entry())
					phase, accepted, routes, submitted = phase.Successor(), map[string]Command{}, 1, false
				}
			},
			"": func(t *rapid.T) {
				if err := phase.CheckIntact(); err != nil || phase.Route().Revision != routes || phase.Status == Rerouting || phase.Status == Pending {
					t.Fatalf("%v: %s with %d routes, want %d", err, phase.Status, phase.Route().Revision, routes)
				}
				if completed := phase.RunStatus == RunCompleted; completed && (phase.PhasesLeft() != 1 || !phase.Status.Ended()) {
					t.Fatalf("the run completed in phase %d, which is %s", phase.Index, phase.Status)
				}
			},
		})
	})
}

func TestOnlyAPlainFailureFailsAnUncheckedGate(t *testing.T) {
	for outcome, passes := range map[string]bool{
		"TESTS FAILED": false, "3 tests failing.": false, "the build is still failing": false, "測試失敗": false, "failed": false,
		"Tests failed: 3 of 10": false, "2/9 tests failed": false, "2 failed, 8 passed": false, "8 passed, 2 failed": false, "Build failed (4 errors)": false,
		"Tests failed: 0": true, "8 passed, 0 failed": true, "2 tests failed, so I fixed them": true,
		"": true, "0 tests failed": true, "fixed the failing tests": true, "tests fail as expected": true, "no failure": true,
	} {
		phase := FirstPhase(Run{Phases: []PhaseSpec{{ExitGate: "g"}}}, Site{}, Origin{})
		phase.Enter(Entry{})
		checked := phase
		cmd := Command{Trigger: Gate, CheckIDs: []string{"g"}, Outcome: outcome}
		phase.OpenGate(cmd, false, epoch)
		checked.OpenGate(cmd, true, epoch)
		phase.CloseGate(Execution{}, epoch)
		checked.CloseGate(Execution{Checks: []CheckResult{{Passed: true}}}, epoch)
		if phase.Verdict.Passed != passes || !checked.Verdict.Passed {
			t.Errorf("%q: passed %v, and %v with a passing check", outcome, phase.Verdict.Passed, checked.Verdict.Passed)
		}
	}
}

func TestDormancyFollowsTheClockBothWays(t *testing.T) {
	for shift, want := range map[time.Duration]RunStatus{DormantAfter: RunRunning, DormantAfter + 1: RunDormant, -1000 * time.Hour: RunRunning} {
		if got := RunRunning.At(epoch.Add(shift), epoch); got != want {
			t.Errorf("after %v the run is %s", shift, got)
		}
	}
	if got := RunCompleted.At(epoch.Add(AbandonAfter), epoch); got != RunCompleted {
		t.Errorf("a closed run became %s", got)
	}
}
