package mcpserver

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/models"
)

// Readiness says what a tool needs before it can work.
type Readiness string

// The kinds of readiness.
const (
	LocalReady        Readiness = "local-ready"
	ConditionalLocal  Readiness = "conditional-local"
	VerifiedHost      Readiness = "verified-host-required"
	ConfiguredAdapter Readiness = "configured-adapter-required"
)

// Tool is one tool: its schema, which comes from its arguments' type, and its handler.
type Tool struct {
	Name        string
	Description string
	Readiness   Readiness
	// Core marks the tools of the work loop.
	Core bool
	// Waits marks a tool that may wait for a person, a check or a ready item, and so must be given up once its client has gone.
	Waits bool
	// Hosts ask before every call of a destructive tool, and run read-only ones freely.
	ReadOnly, Destructive bool
	// Ready, if set, refuses a call before its arguments are looked at.
	Ready func(*router.Service, context.Context, router.Caller) error

	arguments reflect.Type
	run       func(context.Context, *router.Service, router.Caller, json.RawMessage) (json.RawMessage, error)
}

// serving gives a tool its handler, usually a method of the router.
func serving[Args, Result any](t Tool, handle func(*router.Service, context.Context, router.Caller, Args) (Result, error)) Tool {
	t.arguments = reflect.TypeFor[Args]()
	t.run = func(ctx context.Context, service *router.Service, caller router.Caller, raw json.RawMessage) (json.RawMessage, error) {
		args, err := decode[Args](t.Name, raw)
		if err != nil {
			return nil, err
		}
		result, err := handle(service, ctx, caller, args)
		if err != nil {
			return nil, err
		}
		return models.JSON(result), nil
	}
	return t
}

func (t Tool) call(ctx context.Context, service *router.Service, caller router.Caller, arguments json.RawMessage) (json.RawMessage, error) {
	if t.Ready != nil {
		if err := t.Ready(service, ctx, caller); err != nil {
			return nil, err
		}
	}
	return t.run(ctx, service, caller, arguments)
}

// Definition is the tool as tools/list shows it.
func (t Tool) Definition() mcp.Tool {
	definition := mcp.NewToolWithRawSchema(t.Name, t.Description, models.JSON(schemaOf(t.arguments)))
	// Both default to true, and Codex then asks the user at every call.
	definition.Annotations = mcp.ToolAnnotation{DestructiveHint: &t.Destructive, OpenWorldHint: new(false)}
	if t.ReadOnly {
		definition.Annotations.ReadOnlyHint = new(true)
	}
	if slices.Contains(alwaysLoaded, t.Name) {
		definition.Meta = mcp.NewMetaFromMap(map[string]any{"anthropic/alwaysLoad": true})
	}
	return definition
}

// alwaysLoaded are the tools that Claude Code must not defer, or a run would begin with a search for them.
var alwaysLoaded = []string{"plan_work", "evaluate_gate", "get_next_work"}

// Tools lists every tool, the work loop first.
func Tools() []Tool {
	return slices.Concat(loopTools(), memoryTools(), hostTools(), evaluationTools())
}
