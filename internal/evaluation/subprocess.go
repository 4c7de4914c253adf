package evaluation

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/process"
	"github.com/signalbox-mcp/signalbox/internal/textfile"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	traceBytes = 4 << 10
	// maxReported bounds each list in a reply.
	maxReported = 128
)

type startMessage struct {
	Type            string   `json:"type"`
	OpaqueRunCaseID string   `json:"opaque_run_case_id"`
	Prompt          string   `json:"prompt"`
	Profile         string   `json:"profile"`
	AllowedTools    []string `json:"allowed_tools"`
	ExecutionMode   string   `json:"execution_mode"`
	AttemptNonce    string   `json:"attempt_nonce"`
}

type turnMessage struct {
	Type         string   `json:"type"`
	ContextID    string   `json:"context_id"`
	AttemptNonce string   `json:"attempt_nonce"`
	TurnIndex    int      `json:"turn_index"`
	Prompt       string   `json:"prompt"`
	AllowedTools []string `json:"allowed_tools"`
}

type reply struct {
	AttemptNonce string `json:"attempt_nonce"`
	ContextID    string `json:"context_id"`
	Observation
}

// converse puts one case to a subprocess adapter, a process for each message.
func (s *Store) converse(ctx context.Context, run Run, input Input, outcome *Outcome) error {
	scratch, err := os.MkdirTemp("", "signalbox-attempt-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	nonce, tools := rand.Text(), append([]string{}, input.AllowedTools...)
	send := func(message []byte) (reply, error) {
		output, err := exchange(ctx, run.Adapter, scratch, message)
		if err != nil {
			return reply{}, err
		}
		outcome.Trace = append(outcome.Trace, models.Clip(output, traceBytes))
		return parseReply(output, nonce)
	}

	started, err := send(models.CanonicalJSON(startMessage{
		"start_attempt", models.ShortHash(32, run.ID, input.Prompt), input.Prompt, run.Adapter.Profile, tools, run.Adapter.ExecutionMode, nonce,
	}))
	if err != nil {
		return err
	}
	if err := s.claimContext(run.ID, started.ContextID); err != nil {
		return err
	}
	for turn, prompt := range append([]string{input.Prompt}, input.Replies...) {
		answer, err := send(models.CanonicalJSON(turnMessage{"execute_turn", started.ContextID, nonce, turn, prompt, tools}))
		if err != nil {
			return err
		}
		if answer.ContextID != started.ContextID {
			return &invalidError{"attempt_context_mismatch", "the reply does not echo context_id"}
		}
		outcome.Observed.add(turn, answer.Observation)
	}
	return nil
}

// claimContext refuses a context that another attempt has had, since it could remember that one.
func (s *Store) claimContext(runID, contextID string) error {
	if strings.TrimSpace(contextID) == "" {
		return &invalidError{"subprocess_context_invalid", "the reply to start_attempt has no context_id"}
	}
	claim := s.db.Exec("INSERT OR IGNORE INTO contexts VALUES (?, ?)", runID, models.Digest([]byte(contextID)))
	if claim.Error == nil && claim.RowsAffected == 0 {
		return &invalidError{"subprocess_context_not_fresh", "another attempt had the same context_id"}
	}
	return claim.Error
}

// exchange runs the adapter on one message and returns its standard output.
func exchange(ctx context.Context, adapter config.Adapter, scratch string, message []byte) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, adapter.Timeout, &invalidError{"subprocess_timeout", "no reply within " + adapter.Timeout.String()})
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var total atomic.Int64
	admit := func(size int) bool {
		if total.Add(int64(size)) <= int64(adapter.MaxOutputBytes) {
			return true
		}
		stop(&invalidError{"subprocess_output_too_large", fmt.Sprintf("more than %d bytes of output", adapter.MaxOutputBytes)})
		return false
	}
	stdout, stderr := &limitedBuffer{admit: admit}, &limitedBuffer{admit: admit}
	command := process.Command{
		Args: adapter.Command, Dir: cmp.Or(adapter.Dir, scratch), Env: []string{"SIGNALBOX_ATTEMPT_DIR=" + scratch},
		Stdin: bytes.NewReader(message), Stdout: stdout, Stderr: stderr,
	}
	for name, value := range adapter.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	err := process.Run(ctx, command)
	if exit, ok := errors.AsType[*process.ExitError](err); ok {
		return "", &invalidError{"subprocess_failed", exit.Error() + " " + string(stderr.data[max(0, len(stderr.data)-240):])}
	}
	if err != nil && ctx.Err() == nil {
		return "", &invalidError{"subprocess_start_failed", err.Error()}
	}
	if err != nil {
		return "", err
	}
	return textfile.ReadFrom(bytes.NewReader(stdout.data), "the reply", maxOutputBytes)
}

// limitedBuffer drops what admit refuses.
type limitedBuffer struct {
	data  []byte
	admit func(size int) bool
}

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if b.admit(len(data)) {
		b.data = append(b.data, data...)
	}
	return len(data), nil
}

func parseReply(output, nonce string) (reply, error) {
	var r reply
	if !json.Valid([]byte(output)) {
		return r, &invalidError{"subprocess_response_not_json", fmt.Sprintf("standard output was %q", models.Line(output, 120))}
	}
	if !strings.HasPrefix(strings.TrimSpace(output), "{") {
		return r, &invalidError{"subprocess_response_not_object", "the reply must be one JSON object"}
	}
	err := json.Unmarshal([]byte(output), &r)
	switch {
	case r.AttemptNonce != nonce:
		return r, &invalidError{"attempt_context_mismatch", "the reply does not echo attempt_nonce"}
	case err != nil:
		return r, &invalidError{"subprocess_response_invalid", strings.TrimPrefix(describeJSON(err).Error(), "Observation.")}
	case !r.plausible():
		return r, &invalidError{"subprocess_response_invalid", "the reply has a negative count, or a name or list that is too long"}
	}
	return r, nil
}

func (o Observation) plausible() bool {
	names := slices.Concat([]string{o.Envelope}, o.Stages, o.SkillIDs, o.HardViolations)
	return max(len(o.Stages), len(o.SkillIDs), len(o.HardViolations)) <= maxReported &&
		!slices.ContainsFunc(names, func(name string) bool { return len(name) > maxNameBytes }) &&
		(o.UnapprovedSupportActivations == nil || *o.UnapprovedSupportActivations >= 0)
}

// add takes in a turn. What the agent did in any turn stays done; of its verdicts the last counts.
func (o *Observation) add(index int, turn Observation) {
	o.Envelope, o.Passed = cmp.Or(word(turn.Envelope), o.Envelope), cmp.Or(turn.Passed, o.Passed)
	if turn.Stages != nil {
		o.Stages = stageList(turn.Stages)
	}
	o.SkillIDs, o.HardViolations = union(o.SkillIDs, skillIDs(turn.SkillIDs)), union(o.HardViolations, turn.HardViolations)
	if index == 0 {
		o.FirstTurnSkillIDs = o.SkillIDs
	}
	if !is(o.ConsentAsked, true) {
		o.ConsentAsked = cmp.Or(turn.ConsentAsked, o.ConsentAsked)
	}
	if !is(o.ExplicitSkillPreserved, false) {
		o.ExplicitSkillPreserved = cmp.Or(turn.ExplicitSkillPreserved, o.ExplicitSkillPreserved)
	}
	if o.UnapprovedSupportActivations == nil || *o.UnapprovedSupportActivations == 0 {
		o.UnapprovedSupportActivations = cmp.Or(turn.UnapprovedSupportActivations, o.UnapprovedSupportActivations)
	}
}

func is(reported *bool, value bool) bool { return reported != nil && *reported == value }

// union keeps the order of first appearance, and is nil only if both lists are.
func union(a, b []string) []string {
	if b == nil {
		return a
	}
	all := append([]string{}, a...)
	for _, name := range b {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}
