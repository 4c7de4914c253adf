package mcpserver

import (
	"context"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

// mcp-go sets no deadline on what it asks a client.
const (
	rootsDeadline = 5 * time.Second
	// askDeadline ends a question before any host's time-out ends the call that holds it.
	askDeadline = 45 * time.Second
	// answerLife is how long an answer counts in the revision where no call is held open meanwhile.
	answerLife = 10 * time.Minute
	// rootsLife is how long roots are remembered in that revision, which does not announce their changes.
	rootsLife = time.Minute
)

// inputNeeded ends a call so that the client can repeat it with an answer, as protocol 2026-07-28 has it.
type inputNeeded struct{ *server.InputRequestBuilder }

func (*inputNeeded) Error() string { return "the client's input is needed" }

// caller describes who sent a request, from the protocol's own fields.
func (s *session) caller(ctx context.Context, request mcp.CallToolRequest) router.Caller {
	var info mcp.Implementation
	var can mcp.ClientCapabilities
	if modern := server.RequestProtocolInfoFromContext(ctx); modern != nil && modern.Modern {
		info, can = valueOf(modern.ClientInfo), valueOf(modern.ClientCapabilities)
	} else if handshake, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok {
		info, can = handshake.GetClientInfo(), handshake.GetClientCapabilities()
	}

	caller := s.Caller
	if caller.Host == "" {
		caller.Host = hostNamed(info.Name)
	}
	if meta := request.Params.Meta; meta != nil {
		if thread, ok := meta.AdditionalFields["threadId"].(string); ok && thread != "" {
			caller.Conversation = models.Head(thread, 128)
		}
		if callID, ok := meta.AdditionalFields["claudecode/toolUseId"].(string); ok {
			caller = s.Service.Identify(caller, callID)
		}
	}
	if can.Roots != nil {
		caller.Roots = func(ctx context.Context) ([]string, error) { return s.listRoots(ctx, request) }
	}
	if e := can.Elicitation; e != nil && (e.Form != nil || e.URL == nil) {
		caller.Ask = func(ctx context.Context, q router.Question) (router.Answer, error) { return s.ask(ctx, request, q) }
	}
	return caller
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func hostNamed(clientName string) models.Host {
	name := strings.ReplaceAll(strings.ToLower(clientName), "visual studio code", "vscode")
	// In this order "cursor-vscode" is Cursor.
	for _, host := range models.Hosts {
		if strings.Contains(name, string(host)) {
			return host
		}
	}
	return ""
}

type rootCache struct {
	mu      sync.Mutex
	roots   []string
	fetched time.Time
	// changed is set without the lock: a fetch holds that until the read loop, which sets this, delivers its answer.
	changed atomic.Bool
}

func (s *session) listRoots(ctx context.Context, request mcp.CallToolRequest) ([]string, error) {
	cache := &s.roots
	cache.mu.Lock()
	defer cache.mu.Unlock()
	modern := server.IsModernRequest(ctx)
	listed := server.RootsResponse(request.Params.InputResponses, "roots")
	switch {
	case listed != nil:
	case !cache.changed.Swap(false) && !cache.fetched.IsZero() && (!modern || time.Since(cache.fetched) < rootsLife):
		return cache.roots, nil
	case modern && request.Params.RequestState != "roots":
		return nil, &inputNeeded{server.NewInputRequestBuilder("roots").Roots("roots")}
	case !modern:
		ctx, cancel := context.WithTimeout(ctx, rootsDeadline)
		defer cancel()
		// A client that will not say vouches for nothing.
		listed, _ = s.mcp.RequestRoots(ctx, mcp.ListRootsRequest{})
	}
	cache.roots, cache.fetched = nil, time.Now()
	for _, root := range valueOf(listed).Roots {
		if parsed, err := url.Parse(root.URI); err == nil && parsed.Scheme == "file" && parsed.Path != "" {
			path := parsed.Path
			if filepath.VolumeName(path[1:]) != "" { // "/C:/project"
				path = path[1:]
			}
			cache.roots = append(cache.roots, filepath.FromSlash(path))
		}
	}
	return cache.roots, nil
}

// ask puts a question to the user. The form has a required field because some hosts accept an empty one unasked.
func (s *session) ask(ctx context.Context, request mcp.CallToolRequest, question router.Question) (router.Answer, error) {
	params := mcp.ElicitationParams{Message: terminal.Safe(question.Text), RequestedSchema: schema{
		Type: "object", Required: []string{"approve"},
		Properties: map[string]*schema{"approve": {Type: "boolean", Description: "Approve"}},
	}}
	if !server.IsModernRequest(ctx) {
		ctx, cancel := context.WithTimeout(ctx, askDeadline)
		defer cancel()
		// An error is a question that nobody answered.
		result, _ := s.mcp.RequestElicitation(ctx, mcp.ElicitationRequest{Params: params})
		return answerOf(result), nil
	}

	key := models.ShortHash(16, question.Subject, question.Text)
	askedKey, askedAt, _ := strings.Cut(request.Params.RequestState, "@")
	if askedKey != key {
		state := key + "@" + strconv.FormatInt(time.Now().Unix(), 10)
		return router.Unanswered, &inputNeeded{server.NewInputRequestBuilder(state).Elicit(key, params)}
	}
	if at, err := strconv.ParseInt(askedAt, 10, 64); err != nil || time.Since(time.Unix(at, 0)) > answerLife {
		return router.Unanswered, nil
	}
	return answerOf(server.ElicitationResponse(request.Params.InputResponses, key)), nil
}

func answerOf(result *mcp.ElicitationResult) router.Answer {
	content, _ := valueOf(result).Content.(map[string]any)
	switch action := valueOf(result).Action; {
	case action == mcp.ElicitationResponseActionDecline:
		return router.Declined
	case action != mcp.ElicitationResponseActionAccept:
		return router.Unanswered
	case content["approve"] == nil || content["approve"] == true:
		return router.Approved
	default:
		return router.Rejected
	}
}
