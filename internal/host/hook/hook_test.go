package hook

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/signalbox-mcp/signalbox/models"
)

const (
	common     = `{"session_id":"s","transcript_path":null,"cwd":"/w",`
	handedOut  = `"{\"work_item\":{\"workflow_run_id\":\"r\",\"phase_id\":\"design\"}}"`
	routerCall = `"tool_name":"mcp__signalbox__plan_work","tool_use_id":"t","tool_input":{}`
)

var (
	planned = Call{ID: "t", Tool: "plan_work", Args: json.RawMessage("{}"), RunID: "r", PhaseID: "design"}
	named   = []Load{{Name: "api"}}
	opened  = []Load{{Path: filepath.Join("/w", "api", "SKILL.md")}}
)

// The payloads have the shapes that Claude Code 2.1, Codex 0.177 and Gemini CLI 0.72 send, and that Cursor and VS Code document.
var payloads = []struct {
	host   models.Host
	fields string
	want   Event
}{
	{models.Claude, `"hook_event_name":"SessionStart","source":"compact"`, Event{Kind: Start}},
	{models.Claude, `"hook_event_name":"UserPromptSubmit","prompt":"$api"`, Event{Kind: Prompt, Prompt: "$api", Typed: true}},
	{models.Codex, `"hook_event_name":"UserPromptSubmit","turn_id":"1","prompt":"use $api."`, Event{Kind: Prompt, Prompt: "use $api.", Typed: true, Loads: named}},
	{models.Gemini, `"hook_event_name":"BeforeAgent","prompt":"hi"`, Event{Kind: Prompt, Prompt: "hi", Typed: true}},
	{models.Claude, `"hook_event_name":"UserPromptExpansion","expansion_type":"slash_command","command_name":"api"`, Event{Kind: SkillLoad, Typed: true, Loads: named}},
	{models.Claude, `"hook_event_name":"UserPromptExpansion","expansion_type":"mcp_prompt","command_name":"api"`, Event{}},
	{models.Claude, `"hook_event_name":"PreToolUse","tool_name":"Skill","tool_input":{"skill":"api"}`, Event{}},
	{models.Claude, `"hook_event_name":"PostToolUse","agent_id":"a","tool_name":"Skill","tool_input":{"skill":"api"},"tool_response":{"success":true}`, Event{Kind: SkillLoad, Agent: "a", Loads: named}},
	{models.Claude, `"hook_event_name":"PostToolUse","tool_name":"Skill","tool_input":{"skill":"api"},"tool_response":{"success":false}`, Event{}},
	{models.Claude, `"hook_event_name":"PostToolUse","tool_name":"Read","tool_input":{"file_path":"api/SKILL.md"},"tool_response":{"type":"text"}`, Event{Kind: SkillLoad, Loads: opened}},
	{models.Claude, `"hook_event_name":"PostToolUse","tool_name":"Read","tool_input":{"file_path":"api/SKILL.md","limit":5}`, Event{}},
	{models.Claude, `"hook_event_name":"PostToolUse","tool_name":"Write","tool_input":{"file_path":"api/SKILL.md"}`, Event{}},
	{models.Codex, `"hook_event_name":"PostToolUse","tool_name":"Bash","tool_input":{"command":"cat api/SKILL.md"},"tool_response":"---"`, Event{Kind: SkillLoad, Loads: opened}},
	{models.Gemini, `"hook_event_name":"AfterTool","tool_name":"activate_skill","tool_input":{"name":"api"},"tool_response":{"llmContent":"x"}`, Event{Kind: SkillLoad, Loads: named}},
	{models.Gemini, `"hook_event_name":"AfterTool","tool_name":"read_file","tool_input":{"file_path":"api/SKILL.md"},"tool_response":{"error":{"message":"x"}}`, Event{}},
	{models.Claude, `"hook_event_name":"PreToolUse","permission_mode":"default",` + routerCall, Event{Kind: BeforeCall, CanAsk: true, Call: Call{ID: "t", Tool: "plan_work", Args: planned.Args}}},
	{models.Claude, `"hook_event_name":"PreToolUse","permission_mode":"auto",` + routerCall, Event{Kind: BeforeCall, Call: Call{ID: "t", Tool: "plan_work", Args: planned.Args}}},
	{models.Claude, `"hook_event_name":"PostToolUse",` + routerCall + `,"tool_response":` + handedOut, Event{Kind: AfterCall, Call: planned}},
	{models.Claude, `"hook_event_name":"PostToolUse",` + routerCall + `,"tool_response":[{"type":"text","text":` + handedOut + `}]`, Event{Kind: AfterCall, Call: planned}},
	{models.Codex, `"hook_event_name":"PostToolUse",` + routerCall + `,"tool_response":{"content":[{"type":"text","text":` + handedOut + `}]}`, Event{Kind: AfterCall, Call: planned}},
	{models.Gemini, `"hook_event_name":"AfterTool",` + strings.ReplaceAll(routerCall, "__", "_") + `,"tool_response":{"returnDisplay":` + handedOut + `}`, Event{Kind: AfterCall, Call: planned}},
	{models.Codex, `"hook_event_name":"Stop","stop_hook_active":false,"last_assistant_message":null`, Event{Kind: Stop, MayInterrupt: true}},
	{models.Codex, `"hook_event_name":"Stop","stop_hook_active":true`, Event{Kind: Stop}},
	{models.Claude, `"hook_event_name":"Stop","last_assistant_message":"**REST or gRPC?**\n"`, Event{Kind: Stop}},
	{models.Gemini, `"hook_event_name":"AfterAgent","prompt":"why?","prompt_response":"done"`, Event{Kind: Stop, MayInterrupt: true}},
	{models.Claude, `"hook_event_name":"SomethingNew"`, Event{}},
	{models.Cursor, `"hook_event_name":"sessionStart","session_id":"","conversation_id":"s","cwd":"","workspace_roots":["/w"]`, Event{Kind: Start}},
	{models.Cursor, `"hook_event_name":"postToolUse","tool_name":"Read","tool_input":{"file_path":"api/SKILL.md"},"tool_output":"{}"`, Event{Kind: SkillLoad, Loads: opened}},
	{models.Cursor, `"hook_event_name":"postToolUse","tool_name":"Shell","tool_input":{"command":"cat api/SKILL.md"},"tool_output":"{\"exitCode\":0}"`, Event{Kind: SkillLoad, Loads: opened}},
	{models.Cursor, `"hook_event_name":"postToolUse","tool_name":"Shell","tool_input":{"command":"cat api/SKILL.md"},"tool_output":"{\"exitCode\":1}"`, Event{}},
	{models.Cursor, `"hook_event_name":"postToolUse",` + strings.Replace(routerCall, routerToolPrefix, "MCP:", 1) + `,"tool_output":` + handedOut, Event{Kind: AfterCall, Call: planned}},
	{models.Cursor, `"hook_event_name":"stop","status":"completed","loop_count":0`, Event{Kind: Stop, MayInterrupt: true}},
	{models.Cursor, `"hook_event_name":"stop","status":"completed","loop_count":1`, Event{Kind: Stop}},
	{models.Cursor, `"hook_event_name":"stop","status":"aborted","loop_count":0`, Event{Kind: Stop}},
	{models.VSCode, `"hook_event_name":"PostToolUse","tool_name":"read_file","tool_input":{"filePath":"api/SKILL.md","startLine":1,"endLine":200},"tool_response":""`, Event{Kind: SkillLoad, Loads: opened}},
	{models.VSCode, `"hook_event_name":"PostToolUse","tool_name":"read_file","tool_input":{"filePath":"api/SKILL.md","startLine":1,"endLine":5}`, Event{}},
	{models.VSCode, `"hook_event_name":"PostToolUse",` + strings.ReplaceAll(routerCall, "__", "_") + `,"tool_response":` + handedOut, Event{Kind: AfterCall, Call: planned}},
}

func TestReadUnderstandsEachHost(t *testing.T) {
	for _, p := range payloads {
		got, err := Read(p.host, strings.NewReader(common+p.fields+"}"))
		p.want.Host, p.want.Conversation, p.want.Dir = p.host, "s", "/w"
		if diff := cmp.Diff(p.want, got, cmpopts.IgnoreUnexported(Event{}), cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", p.fields, err, diff)
		}
	}
}

func TestRepliesHaveOnlyTheFieldsThatHostsAccept(t *testing.T) {
	for _, c := range []struct {
		host        models.Host
		event, want string
	}{
		{models.Claude, "SessionStart", `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"x"}}`},
		{models.Claude, "Stop", `{"decision":"block","reason":"x"}`},
		{models.Claude, "PreToolUse", `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask","permissionDecisionReason":"x"}}`},
		{models.Cursor, "sessionStart", `{"additional_context":"x"}`},
		{models.Cursor, "stop", `{"followup_message":"x"}`},
		{models.VSCode, "Stop", `{"hookSpecificOutput":{"hookEventName":"Stop","decision":"block","reason":"x"}}`},
	} {
		event, err := Read(c.host, strings.NewReader(common+routerCall+`,"hook_event_name":"`+c.event+`"}`))
		if got := string(event.Reply("x")); err != nil || got != c.want+"\n" || event.Reply("") != nil {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
	}
}

func TestClaudesHooksAreSilentWhenCursorRunsThem(t *testing.T) {
	if event, err := Read(models.Claude, strings.NewReader(`{"cursor_version":"3","conversation_id":"s","hook_event_name":"Stop"}`)); err != nil || event.Kind != "" {
		t.Errorf("%+v, %v", event, err)
	}
}

func TestOnlyPrintingASkillLoadsIt(t *testing.T) {
	for line, want := range map[string]int{
		`sed -n '1,220p' "a b/SKILL.md"`:               1,
		`cat a\ b/SKILL.md 2>/dev/null || true`:        1,
		`cd 'a b' && nl -ba SKILL.md | sed -n 1,200p`:  1,
		"pwd\ncat 'a b'/SKILL.md; cat 'a b'/SKILL.md":  2,
		`Get-Content -Raw -LiteralPath 'a b/SKILL.md'`: 1,
		`ls 'a b/SKILL.md'`:                            0,
		`echo "x; cat 'a b/SKILL.md'"`:                 0,
		`echo # ; cat 'a b/SKILL.md'`:                  0,
		`cat 'a b/SKILL.md' | wc -l`:                   0,
		`cat 'a b/SKILL.md' > /dev/null`:               0,
		`cat x >'a b/SKILL.md'`:                        0,
		`true || cat 'a b/SKILL.md'`:                   0,
		`sed -n 1,4p 'a b/SKILL.md'`:                   0,
		`sed -i s/x/y/ 'a b/SKILL.md'`:                 0,
		"tee notes <<EOF\ncat 'a b/SKILL.md'\nEOF":     0,
	} {
		loads := shellLoads("/w", line)
		if len(loads) != want || want > 0 && loads[0].Path != filepath.Join("/w", "a b", "SKILL.md") {
			t.Errorf("%s loads %v, want %d", line, loads, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, p := range payloads {
		f.Add(common + p.fields + "}")
	}
	f.Fuzz(func(t *testing.T, text string) {
		if loads := shellLoads("/w", text); len(loads) > maxLoads {
			t.Errorf("%d loads", len(loads))
		}
		if event, err := Read(models.Codex, strings.NewReader(text)); err == nil && (event.Conversation == "" || !json.Valid(event.Reply("x"+text))) {
			t.Errorf("%+v", event)
		}
	})
}
