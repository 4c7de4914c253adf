package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/cluster"
	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/daemon"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/engine"
	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/web"
	"github.com/signalbox-mcp/signalbox/worker"
)

const exitDeadline = 5 * time.Second

func serveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the daemon in the foreground",
		Long: `Run the daemon in the foreground: Temporal, the worker and the web pages.
Other commands start it by themselves when they need it.`,
		Example: `  signalbox serve
  signalbox serve --temporal-address localhost:7233`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, cfg, err := a.settings()
			if err != nil {
				return err
			}
			return serve(cmd.Context(), cmd.OutOrStdout(), dir, cfg)
		},
	}
}

func serve(ctx context.Context, out io.Writer, dir datadir.Dir, cfg config.Config) (err error) {
	d, err := daemon.Claim(ctx, dir)
	if err != nil {
		return err
	}
	defer d.Close()
	defer func() {
		if err != nil {
			d.Log.Error("exiting", "error", err)
		}
	}()

	var endpoint cluster.Endpoint
	var listeners []string
	if cfg.Temporal.Address == "" {
		server, err := engine.Start(ctx, dir, d.Log, d.Fail)
		if err != nil {
			return err
		}
		defer server.Stop()
		endpoint, listeners = server.Endpoint, server.Listeners
	} else {
		if endpoint, err = cluster.External(dir, cfg.Temporal); err != nil {
			return err
		}
		if err := endpoint.Join(ctx); err != nil {
			return err
		}
	}

	if err := settleIn(ctx, d, dir, endpoint, cfg.Database); err != nil {
		return err
	}

	temporal, err := endpoint.Client(d.Log)
	if err != nil {
		return err
	}
	defer temporal.Close()
	stopWorker, err := worker.Start(ctx, worker.Options{Client: temporal, Dir: dir, Config: cfg, Log: d.Log, Hold: d.Hold, Crashed: d.Crashed})
	if err != nil {
		return err
	}
	defer stopWorker()

	service := router.NewOn(ownEngine{temporal}, dir, cfg)
	defer service.Close()
	door, err := web.Open(dir, d.Log, d.Touch, map[string]web.Page{
		temporalPage: func(root string) (http.Handler, error) { return engine.UI(endpoint, root+"/"+temporalPage) },
		boardPage:    servedBoard(service, d.Log, endpoint.Namespace),
	})
	if err != nil {
		return err
	}
	defer door.Close()

	fmt.Fprintf(out, "Serving %s on %s. The log is %s.\n", dir, endpoint, daemon.LogPath(dir))
	reason, err := d.Serve(ctx, endpoint, listeners, door.Address, cfg.IdleTimeout)
	// Whatever hangs now would keep the next daemon out. All that was acknowledged is on disk.
	time.AfterFunc(exitDeadline, func() { os.Exit(1) })
	if err == nil {
		fmt.Fprintf(out, "Exiting: %s.\n", reason)
	}
	return err
}
