package main

import (
	"context"
	"errors"

	"github.com/signalbox-mcp/signalbox/internal/cluster"
	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/daemon"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
)

// homeOf is where runs live with that engine and that database setting.
func homeOf(ctx context.Context, dir datadir.Dir, endpoint cluster.Endpoint, database string) (home daemon.Home, err error) {
	home = daemon.Home{Engine: endpoint.String(), Database: database}
	switch {
	case !endpoint.Embedded:
		home.NamespaceID, err = endpoint.NamespaceID(ctx)
	case database != "":
		err = models.Refuse(models.EngineUnavailable, "a shared database needs a shared Temporal, and temporal.address is not set").
			Try("Set temporal.address, or remove database, in %s.", config.Path(dir))
	}
	return home, err
}

// settleIn makes sure that the engine and the database belong together, and that no run is stranded by using them.
func settleIn(ctx context.Context, d *daemon.Daemon, dir datadir.Dir, endpoint cluster.Endpoint, database string) error {
	home, err := homeOf(ctx, dir, endpoint, database)
	if err != nil {
		return err
	}
	if database != "" {
		db, err := store.Prepare(dir, database)
		if err != nil {
			return err
		}
		defer db.Close()
		if err := db.AdoptEngine(ctx, home.NamespaceID, home.Engine); err != nil {
			return err
		}
	}
	return d.Bind(home, openRunsOf(ctx, dir))
}

func openRunsOf(ctx context.Context, dir datadir.Dir) daemon.OpenRuns {
	return func(database string) (ids []string, err error) {
		err = withStore(dir, database, func(db *store.Store) error {
			machine, err := dir.MachineID()
			if err != nil {
				return err
			}
			rows, err := db.Runs(ctx, store.Filter{Open: true, Limit: -1})
			for _, row := range rows {
				if row.Machine == machine {
					ids = append(ids, row.ID)
				}
			}
			return err
		})
		return ids, err
	}
}

// withStore skips use if no daemon has prepared the store yet.
func withStore(dir datadir.Dir, database string, use func(*store.Store) error) error {
	db, err := store.Open(dir, database)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	defer db.Close()
	return use(db)
}
