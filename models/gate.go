package models

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// EvidenceClass says how far a gate's result can be believed.
type EvidenceClass string

// The evidence classes.
const (
	ReportedEvidence EvidenceClass = "user-or-agent-reported-local"
	ExecutedEvidence EvidenceClass = "router-executed-check"
)

// Execution is what running a gate's trusted checks showed.
type Execution struct {
	Checks []CheckResult `json:"checks,omitempty"`
	// Tree is the git tree that they ran on.
	Tree string `json:"git_tree,omitempty"`
}

// Verdict is a gate's result.
type Verdict struct {
	Passed        bool          `json:"passed"`
	Failures      []string      `json:"failures,omitempty"`
	EvidenceClass EvidenceClass `json:"evidence_class"`
	Outcome       string        `json:"reported_outcome,omitempty"`
	Execution
	// Unseen marks a failure that was reached after its caller had stopped waiting.
	Unseen bool `json:"unseen,omitempty"`
}

func evidenceDigest(checkIDs []string) string {
	return Digest(JSON(struct {
		Class    EvidenceClass `json:"evidence_class"`
		CheckIDs []string      `json:"persisted_check_ids"`
	}{ReportedEvidence, append([]string{}, checkIDs...)}))
}

// DeniesSuccess reports whether the caller said that the work failed.
func (c Command) DeniesSuccess() bool { return c.Succeeded != nil && !*c.Succeeded }

// plainFailure matches an outcome that says no more than that the work failed, and perhaps how much of it.
var plainFailure = sync.OnceValue(func() *regexp.Regexp {
	const (
		count   = `[1-9]\d*( of \d+|/\d+)?`
		subject = `(the |all |some |` + count + ` )?(tests?|build|checks?|lint|ci|測試|测试)? ?(are |is |still |have |has )*`
		failed  = `(fail|fails|failed|failing|failure|失敗|失败|未通過|未通过)`
		tally   = `(\W+` + count + `( tests?| errors?| failures?| passed| skipped)?)*`
	)
	return regexp.MustCompile(`(?i)^\W*(\d+ passed\W+)?` + subject + failed + tally + `[).!。！\s]*$`)
})

// OpenGate starts and submits the phase as needed for an admitted gate. It
// reports whether the trusted checks must now run; otherwise call CloseGate at once.
func (p *Phase) OpenGate(cmd Command, hasChecks bool, now time.Time) bool {
	p.absorb(cmd, now)
	p.move(Gate)
	p.Checking = &Command{Call: cmd.Call, Trigger: Gate, Succeeded: cmd.Succeeded}
	return hasChecks && len(p.reportedFailures()) == 0
}

func (p *Phase) reportedFailures() []string {
	var failures []string
	if gate := p.Spec().ExitGate; !slices.Contains(p.CheckIDs, gate) {
		failures = append(failures, "missing-local-check:"+gate)
	}
	if p.Checking.DeniesSuccess() {
		failures = append(failures, "reported-failure")
	}
	return failures
}

// JoinGate keeps what a gate call reports while an earlier call's checks are running.
func (p *Phase) JoinGate(cmd Command, now time.Time) { p.absorb(cmd, now) }

// LastGate is the receipt of the latest gate to reach a verdict.
func (p *Phase) LastGate() Receipt {
	for _, receipt := range slices.Backward(p.Receipts) {
		if receipt.EvidenceDigest != "" {
			return receipt
		}
	}
	return Receipt{}
}

// CloseGate gives the open gate its verdict. With checks in the execution, their exit status decides.
func (p *Phase) CloseGate(execution Execution, now time.Time) Receipt {
	verdict := Verdict{Failures: p.reportedFailures(), EvidenceClass: ReportedEvidence, Outcome: p.Outcome, Execution: execution}
	for _, check := range execution.Checks {
		verdict.EvidenceClass = ExecutedEvidence
		if !check.Passed {
			verdict.Failures = append(verdict.Failures, "check-failed:"+check.ID)
		}
	}
	if len(execution.Checks) == 0 && p.Checking.Succeeded == nil && plainFailure().MatchString(strings.TrimSpace(p.Outcome)) {
		verdict.Failures = append(verdict.Failures, "reported-failure")
	}
	verdict.Passed = len(verdict.Failures) == 0

	call := p.Checking.Call
	p.Checking, p.Verdict, p.UpdatedAt = nil, &verdict, now
	if verdict.Passed {
		p.move(passGate)
		if p.Run.Lock.Mode != "" {
			p.Owed, p.Used = without(p.Owed, p.Route().SkillIDs()), union(p.Used, p.Route().SkillIDs())
		}
		p.end(RunRunning)
	} else {
		p.move(failGate)
		p.FailedGates++
		p.RerouteCause = OnFailedGate
	}
	return p.accept(Receipt{Call: call, Failures: verdict.Failures, EvidenceDigest: evidenceDigest(p.CheckIDs)})
}

// Brief is the execution with output only from its last check, which is the one that failed if any did.
func (e Execution) Brief() Execution {
	e.Checks = slices.Clone(e.Checks)
	for i := range max(0, len(e.Checks)-1) {
		e.Checks[i].Tail = ""
	}
	return e
}
