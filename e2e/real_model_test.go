//go:build hosts && unix

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"

	"github.com/signalbox-mcp/signalbox/models"
)

// step is a model's turn: a tool call, or with no name its last words.
// In args, $field stands for that field's latest value in the conversation.
type step struct {
	namespace, name string
	args            obj
}

// standIn plays a script over the Anthropic, OpenAI and Gemini APIs, so that real hosts run without an account.
type standIn struct {
	*httptest.Server
	mu    sync.Mutex
	steps []step
	turn  int
	// heard is every request of the main conversation, without JSON's backslashes.
	heard string
}

func newStandIn() *standIn {
	m := &standIn{}
	m.Server = httptest.NewServer(m)
	return m
}

// play sets the script, and returns what the model heard while run ran.
func (m *standIn) play(steps []step, run func()) string {
	m.mu.Lock()
	m.steps, m.heard = steps, ""
	m.mu.Unlock()
	run()
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.heard
}

func (m *standIn) next(request string) (next step, id, args string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.turn++
	// Hosts also ask for titles and the like, without our tools' schemas.
	if strings.Contains(request, `"reported_outcome"`) {
		m.heard += strings.ReplaceAll(request, `\`, "")
		if len(m.steps) > 0 {
			next, m.steps = m.steps[0], m.steps[1:]
		}
	}
	return next, fmt.Sprint("call_", m.turn), regexp.MustCompile(`\$\w+`).ReplaceAllStringFunc(string(models.JSON(next.args)), func(field string) string {
		return cmp.Or(m.latest(field[1:]), field)
	})
}

// latest is the last value that the model heard for a JSON field.
func (m *standIn) latest(field string) string {
	found := regexp.MustCompile(`"`+field+`":"([\w/-]+)"`).FindAllStringSubmatch(m.heard, -1)
	if len(found) == 0 {
		return ""
	}
	return found[len(found)-1][1]
}

func (m *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	send := func(kind string, data obj) {
		w.Header().Set("Content-Type", "text/event-stream")
		if kind != "" {
			data["type"] = kind
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", models.JSON(data))
	}
	usage := obj{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		next, id, args := m.next(string(body))
		block, delta, stop := obj{"type": "text", "text": ""}, obj{"type": "text_delta", "text": "done"}, "end_turn"
		if next.name != "" {
			block, delta, stop = obj{"type": "tool_use", "id": id, "name": next.name, "input": obj{}}, obj{"type": "input_json_delta", "partial_json": args}, "tool_use"
		}
		send("message_start", obj{"message": obj{"id": id, "type": "message", "role": "assistant", "model": "stand-in", "content": []obj{}, "usage": usage}})
		send("content_block_start", obj{"index": 0, "content_block": block})
		send("content_block_delta", obj{"index": 0, "delta": delta})
		send("content_block_stop", obj{"index": 0})
		send("message_delta", obj{"delta": obj{"stop_reason": stop}, "usage": usage})
		send("message_stop", obj{})
	case strings.HasSuffix(path, "/responses"):
		next, id, args := m.next(string(body))
		item := obj{"type": "message", "role": "assistant", "id": id, "content": []obj{{"type": "output_text", "text": "done"}}}
		if next.name != "" {
			item = obj{"type": "function_call", "call_id": id, "name": next.name, "arguments": args}
		}
		if next.namespace != "" {
			item["namespace"] = next.namespace
		}
		send("response.output_item.done", obj{"item": item})
		send("response.completed", obj{"response": obj{"id": id, "usage": usage}})
	case strings.HasSuffix(path, ":streamGenerateContent"):
		next, _, args := m.next(string(body))
		part := obj{"text": "done"}
		if next.name != "" {
			part = obj{"functionCall": obj{"name": next.name, "args": json.RawMessage(args)}}
		}
		send("", obj{"candidates": []obj{{"content": obj{"role": "model", "parts": []obj{part}}, "finishReason": "STOP"}}})
	default:
		http.NotFound(w, r)
	}
}
