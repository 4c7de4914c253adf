// Package hook reads the events that hosts send to their hooks, and writes the replies.
package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/textfile"
	"github.com/signalbox-mcp/signalbox/models"
)

const maxIDBytes = 256

// Kind is what happened, in words common to all hosts.
type Kind string

// The kinds of event. One that Signalbox has no use for has none.
const (
	Start      Kind = "session-start"
	Prompt     Kind = "prompt"
	SkillLoad  Kind = "skill-load"
	BeforeCall Kind = "before-router-call"
	AfterCall  Kind = "router-call"
	Stop       Kind = "stop"
)

// Event is one payload.
type Event struct {
	Host models.Host
	Kind Kind
	// Agent is set inside a subagent of the conversation.
	Conversation, Agent string
	Dir                 string
	Prompt              string
	// Loads are the skills that may have entered the context. Typed is set when the user named them.
	Loads []Load
	Typed bool
	Call  Call
	// MayInterrupt is false for a stop that follows a blocked one, or that leaves a question with the user.
	MayInterrupt bool
	// CanAsk says that the host shows a person any question that the reply asks.
	CanAsk bool

	name string
}

// payload has the fields of all hosts, which never clash.
type payload struct {
	Name           string          `json:"hook_event_name"`
	SessionID      string          `json:"session_id"`
	AgentID        string          `json:"agent_id"`
	Cwd            string          `json:"cwd"`
	PermissionMode string          `json:"permission_mode"`
	Prompt         string          `json:"prompt"`
	ExpansionType  string          `json:"expansion_type"`
	CommandName    string          `json:"command_name"`
	ToolName       string          `json:"tool_name"`
	ToolUseID      string          `json:"tool_use_id"`
	ToolInput      json.RawMessage `json:"tool_input"`
	ToolResponse   json.RawMessage `json:"tool_response"`
	StopHookActive bool            `json:"stop_hook_active"`
	LastMessage    string          `json:"last_assistant_message"`
	PromptResponse string          `json:"prompt_response"`
	cursorFields
}

// Read decodes an event.
func Read(host models.Host, stdin io.Reader) (Event, error) {
	text, err := textfile.ReadFrom(stdin, "the event", models.MaxRequestBytes)
	if err != nil {
		return Event{}, err
	}
	var p payload
	if err := json.Unmarshal([]byte(text), &p); err != nil {
		return Event{}, fmt.Errorf("standard input is not a hook's JSON event: %w", err)
	}
	// Cursor also runs Claude Code's hooks, which must stay silent beside its own.
	if host == models.Cursor {
		p.translateCursor()
	} else if p.CursorVersion != "" {
		return Event{}, nil
	}
	if p.SessionID == "" || max(len(p.SessionID), len(p.AgentID), len(p.ToolUseID)) > maxIDBytes {
		return Event{}, errors.New("the event has no usable session_id")
	}
	e := Event{Host: host, Conversation: p.SessionID, Agent: p.AgentID, Dir: p.Cwd, name: p.Name}
	tool, ours := routerTool(p.ToolName)
	switch p.Name {
	case "SessionStart":
		e.Kind = Start
	case "UserPromptSubmit", "BeforeAgent":
		e.Kind, e.Prompt, e.Typed = Prompt, p.Prompt, true
		if host == models.Codex {
			e.Loads = mentions(p.Prompt)
		}
	case "UserPromptExpansion":
		if p.ExpansionType != "mcp_prompt" {
			e.Kind, e.Typed, e.Loads = SkillLoad, true, []Load{{Name: strings.TrimPrefix(p.CommandName, "/")}}
		}
	case "PreToolUse":
		if ours {
			e.Kind, e.Call = BeforeCall, readCall(tool, p)
			// In its other modes Claude Code may answer the question itself, and Codex ignores it.
			e.CanAsk = host == models.Claude && slices.Contains([]string{"default", "acceptEdits", "plan"}, p.PermissionMode)
		}
	case "PostToolUse", "AfterTool":
		if ours {
			e.Kind, e.Call = AfterCall, readCall(tool, p)
		} else if e.Loads = toolLoads(p); len(e.Loads) > 0 {
			e.Kind = SkillLoad
		}
	case "Stop", "AfterAgent":
		lastWords := strings.TrimRight(p.LastMessage+p.PromptResponse, " \n*_)")
		asks := strings.HasSuffix(lastWords, "?") || strings.HasSuffix(lastWords, "？") || p.PermissionMode == "plan"
		e.Kind, e.MayInterrupt = Stop, !p.StopHookActive && !asks
	}
	return e, nil
}

// Reply is what to print for the event: context for the agent, the reason to
// go on instead of stopping, or before a call the question for the user.
func (e Event) Reply(text string) []byte {
	type verdict struct {
		Decision string `json:"decision,omitempty"`
		Reason   string `json:"reason,omitempty"`
	}
	type specific struct {
		Event      string `json:"hookEventName"`
		Context    string `json:"additionalContext,omitempty"`
		Permission string `json:"permissionDecision,omitempty"`
		Question   string `json:"permissionDecisionReason,omitempty"`
		verdict
	}
	var reply struct {
		Specific specific `json:"hookSpecificOutput,omitzero"`
		verdict
		cursorReply
	}
	switch {
	case text == "":
		return nil
	case e.Host == models.Cursor && e.Kind == Stop:
		reply.FollowUp = text
	case e.Host == models.Cursor:
		reply.AddedContext = text
	case e.Host == models.VSCode && e.Kind == Stop:
		reply.Specific = specific{Event: e.name, verdict: verdict{"block", text}}
	case e.Kind == Stop:
		reply.verdict = verdict{"block", text}
	case e.Kind == BeforeCall:
		reply.Specific = specific{Event: e.name, Permission: "ask", Question: text}
	default:
		reply.Specific = specific{Event: e.name, Context: text}
	}
	return append(models.JSON(reply), '\n')
}
