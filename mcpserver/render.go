package mcpserver

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/signalbox-mcp/signalbox/models"
)

// render sends one JSON object twice, since some hosts show a model only the text and others only the structure.
func render(object json.RawMessage, isError bool) *mcp.CallToolResult {
	object = tidy(object)
	return &mcp.CallToolResult{Content: []mcp.Content{mcp.NewTextContent(string(object))}, RawStructuredContent: object, IsError: isError}
}

var emptyValues = [][]byte{[]byte(`":""`), []byte(`":[]`), []byte(`":null`)}

// tidy leaves out empty strings and lists, and makes the result fit. The router pages
// what is usually long; this is the net under that, and marks what it cuts.
func tidy(object json.RawMessage) json.RawMessage {
	if len(object) < models.MaxResultBytes && !slices.ContainsFunc(emptyValues, func(empty []byte) bool { return bytes.Contains(object, empty) }) {
		return object
	}
	var tree any
	reader := json.NewDecoder(bytes.NewReader(object))
	reader.UseNumber()
	_ = reader.Decode(&tree) // it is our own JSON
	textBytes, listLength := len(object), len(object)
	for {
		object = models.JSON(trim(tree, textBytes, listLength))
		fields, ok := tree.(map[string]any)
		if len(object) < models.MaxResultBytes || !ok || listLength == 0 {
			return object
		}
		fields["truncated"] = true
		// Long texts give way first, down to a length that spares IDs and paths, then long lists.
		if textBytes > 400 {
			textBytes = min(textBytes*3/4, 4000)
		} else {
			listLength = min(listLength*3/4, 128)
		}
	}
}

func trim(value any, textBytes, listLength int) any {
	switch value := value.(type) {
	case string:
		return models.Clip(value, textBytes)
	case []any:
		kept := make([]any, min(len(value), listLength))
		for i := range kept {
			kept[i] = trim(value[i], textBytes, listLength)
		}
		return kept
	case map[string]any:
		kept := make(map[string]any, len(value))
		for name, member := range value {
			if list, isList := member.([]any); member != nil && member != "" && (!isList || len(list) > 0) {
				kept[name] = trim(member, textBytes, listLength)
			}
		}
		return kept
	}
	return value
}
