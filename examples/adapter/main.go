// Command adapter lets Signalbox evaluate any agent that reads a prompt on
// standard input and prints its answer. Its arguments are the agent's command line:
//
//	go build -o agent-adapter ./examples/adapter
//	signalbox eval run SUITE --adapter-executable ./agent-adapter --adapter-arg claude --adapter-arg -p
//
// It asks the agent to end with a line that reports what it did, and passes that on.
package main

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const instruction = `End your answer with one line of JSON that reports what you did, with these keys:
"envelope": "single" (one step), "phased" (ordered stages), "managed-goal" (many items or days) or "control-query" (only a question about status);
"stages": your stages in order, from clarify, investigate, design, implement, verify, review, document, release;
"skill_ids": the names of the skills that you loaded, [] if none;
"consent_asked": whether you asked the user before adding a skill.`

type message struct {
	Type         string `json:"type"`
	AttemptNonce string `json:"attempt_nonce"`
	ContextID    string `json:"context_id"`
	Prompt       string `json:"prompt"`
}

// report leaves out what the agent left out, so that Signalbox does not score it.
type report struct {
	Envelope     string   `json:"envelope,omitempty"`
	Stages       []string `json:"stages,omitzero"`
	SkillIDs     []string `json:"skill_ids,omitzero"`
	ConsentAsked *bool    `json:"consent_asked,omitempty"`
}

type reply struct {
	AttemptNonce string `json:"attempt_nonce"`
	ContextID    string `json:"context_id"`
	report
	Answer string `json:"answer,omitempty"`
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: adapter AGENT [ARGUMENT...]")
	}
	if err := answer(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func answer(agent []string) error {
	var in message
	if err := json.NewDecoder(os.Stdin).Decode(&in); err != nil {
		return err
	}
	out := reply{AttemptNonce: in.AttemptNonce, ContextID: in.ContextID}
	if in.Type == "start_attempt" {
		out.ContextID = rand.Text()
	} else {
		var err error
		if out.Answer, err = takeTurn(agent, in.Prompt); err != nil {
			return err
		}
		out.report = lastReport(out.Answer)
	}
	return json.NewEncoder(os.Stdout).Encode(out)
}

// takeTurn starts the agent afresh, and so gives it the attempt's earlier turns too.
func takeTurn(agent []string, prompt string) (string, error) {
	path := filepath.Join(os.Getenv("SIGNALBOX_ATTEMPT_DIR"), ".transcript")
	transcript, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return "", err
	}
	transcript = fmt.Appendf(transcript, "User: %s\n\n", prompt)
	cmd := exec.Command(agent[0], agent[1:]...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(slices.Concat(transcript, []byte(instruction))), os.Stderr
	answer, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", agent[0], err)
	}
	return string(answer), os.WriteFile(path, fmt.Appendf(transcript, "Assistant: %s\n\n", answer), 0o600)
}

// lastReport also finds a report that the agent fenced or spread over several lines.
func lastReport(answer string) report {
	var r report
	if json.NewDecoder(strings.NewReader(answer[max(0, strings.LastIndexByte(answer, '{')):])).Decode(&r) != nil {
		return report{}
	}
	return r
}
