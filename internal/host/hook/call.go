package hook

import (
	"encoding/json"
	"strings"
)

const routerToolPrefix = "mcp__signalbox__"

// Call is a call of one of our own tools.
type Call struct {
	// ID is the host's, and reaches the server too.
	ID   string
	Tool string
	Args json.RawMessage
	// RunID and PhaseID are the work item that the result handed out, if any.
	RunID, PhaseID string
}

func routerTool(name string) (string, bool) {
	if tool, ok := strings.CutPrefix(name, routerToolPrefix); ok {
		return tool, true
	}
	return strings.CutPrefix(name, "mcp_signalbox_")
}

func readCall(tool string, p payload) Call {
	var result struct {
		Item struct {
			RunID   string `json:"workflow_run_id"`
			PhaseID string `json:"phase_id"`
		} `json:"work_item"`
		OtherWindow bool `json:"other_window"`
	}
	_ = json.Unmarshal([]byte(resultText(p.ToolResponse)), &result) // an error's text hands out nothing
	call := Call{ID: p.ToolUseID, Tool: tool, Args: p.ToolInput}
	// Looking at another window's work is not taking it up.
	if !result.OtherWindow {
		call.RunID, call.PhaseID = result.Item.RunID, result.Item.PhaseID
	}
	return call
}

// resultText unwraps a tool's JSON: Claude Code sends it as a string or as
// content blocks, Codex as a whole MCP result, and Gemini as what it displays.
func resultText(response json.RawMessage) string {
	type blocks []struct{ Text string }
	var text string
	var result struct {
		Content       blocks
		ReturnDisplay string
	}
	if json.Unmarshal(response, &text) == nil {
		return text
	}
	if json.Unmarshal(response, &result.Content) != nil {
		_ = json.Unmarshal(response, &result) // any other shape is the result itself
	}
	switch {
	case len(result.Content) > 0:
		return result.Content[0].Text
	case result.ReturnDisplay != "":
		return result.ReturnDisplay
	}
	return string(response)
}
