package host

import "github.com/signalbox-mcp/signalbox/models"

const hookTimeoutSeconds = 10

// group is an entry in an event's list of hooks. In Cursor and VS Code it is a handler itself.
type group struct {
	Matcher  string    `json:"matcher,omitempty"`
	Handlers []handler `json:"hooks,omitempty"`
	*handler
}

type handler struct {
	Name    string `json:"name,omitempty"`
	Type    string `json:"type"`
	Command string `json:"command"`
	If      string `json:"if,omitempty"`
	Timeout int    `json:"timeout"`
}

// subscription is our groups for one event.
type subscription struct {
	event  string
	groups []group
}

func subscriptions(host models.Host, program Program) []subscription {
	run := handler{Type: "command", Command: program.hookCommand(host), Timeout: hookTimeoutSeconds}
	if host == models.Gemini {
		run.Name, run.Timeout = name, hookTimeoutSeconds*1000
	}
	on := func(matcher string) []group { return []group{{Matcher: matcher, Handlers: []handler{run}}} }
	always := []group{{handler: &run}}
	const ourTools = "mcp__signalbox__.*"
	switch host {
	case models.Claude:
		// The conditions spare every other read and command the cost of starting us.
		read, shell := run, run
		read.If, shell.If = "Read(//**/SKILL.md)", "Bash(*SKILL.md*)"
		return []subscription{
			{"SessionStart", on("")}, {"UserPromptSubmit", on("")}, {"UserPromptExpansion", on("")},
			{"PreToolUse", on(ourTools)},
			{"PostToolUse", append(on("^(Skill|"+ourTools+")$"), group{Matcher: "Read|Bash", Handlers: []handler{read, shell}})},
			{"Stop", on("")},
		}
	case models.Codex:
		return []subscription{
			{"SessionStart", on("")}, {"UserPromptSubmit", on("")},
			{"PostToolUse", on("^(Bash|" + ourTools + ")$")}, {"Stop", on("")},
		}
	case models.Cursor:
		// Neither Cursor nor VS Code takes context from a prompt hook. Cursor's tool names leave out the server.
		const tools = "^(Read|Shell|MCP:(plan_work|get_next_work|record_work_event|evaluate_gate))$"
		return []subscription{{"sessionStart", always}, {"postToolUse", []group{{Matcher: tools, handler: &run}}}, {"stop", always}}
	case models.VSCode:
		return []subscription{{"SessionStart", always}, {"PostToolUse", always}, {"Stop", always}}
	default:
		return []subscription{
			{"SessionStart", on("")}, {"BeforeAgent", on("")},
			{"AfterTool", on("^(activate_skill|read_file|mcp_signalbox_.*)$")}, {"AfterAgent", on("")},
		}
	}
}
