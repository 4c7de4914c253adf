package main

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"

	"go.temporal.io/sdk/client"

	"github.com/signalbox-mcp/signalbox/internal/board"
	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/web"
)

// boardPage is the name under which the daemon serves the board.
const boardPage = "board"

func servedBoard(service *router.Service, log *slog.Logger, namespace string) web.Page {
	return func(root string) (http.Handler, error) {
		return board.New(service, log, root+"/"+workflowsPage(namespace))
	}
}

// workflowsPage is the Temporal UI's list of workflows, behind the door.
func workflowsPage(namespace string) string {
	return temporalPage + "/namespaces/" + url.PathEscape(namespace) + "/workflows"
}

// ownEngine is the daemon's own connection. Unlike a daemon.Link, it never starts another daemon while this one exits.
type ownEngine struct{ temporal client.Client }

func (e ownEngine) Do(ctx context.Context, call func(context.Context, client.Client) error) error {
	return call(ctx, e.temporal)
}

func (ownEngine) Close() {}
