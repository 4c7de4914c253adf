package hook

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"
)

// cursorFields are what Cursor sends where the other hosts agree on something else.
type cursorFields struct {
	CursorVersion  string   `json:"cursor_version"`
	ConversationID string   `json:"conversation_id"`
	WorkspaceRoots []string `json:"workspace_roots"`
	ToolOutput     string   `json:"tool_output"`
	Status         string   `json:"status"`
	LoopCount      int      `json:"loop_count"`
}

type cursorReply struct {
	AddedContext string `json:"additional_context,omitempty"`
	FollowUp     string `json:"followup_message,omitempty"`
}

// translateCursor puts an event of Cursor's in the words of the other hosts.
func (p *payload) translateCursor() {
	p.Name = map[string]string{"sessionStart": "SessionStart", "postToolUse": "PostToolUse", "stop": "Stop"}[p.Name]
	p.SessionID = cmp.Or(p.ConversationID, p.SessionID)
	if p.Cwd == "" && len(p.WorkspaceRoots) > 0 {
		p.Cwd = p.WorkspaceRoots[0]
		if rest := strings.TrimPrefix(p.Cwd, "/"); filepath.VolumeName(rest) != "" { // "/C:/project"
			p.Cwd = rest
		}
	}
	if tool, ok := strings.CutPrefix(p.ToolName, "MCP:"); ok {
		p.ToolName = routerToolPrefix + tool
	}
	p.ToolResponse = json.RawMessage(p.ToolOutput)
	// A turn that the user cut short, or that failed, is left alone too.
	p.StopHookActive = p.LoopCount > 0 || p.Status != "completed"
}
