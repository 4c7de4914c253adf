package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.temporal.io/server/common/config"
	sqliteplugin "go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/schema"
	"go.temporal.io/server/schema/sqlite"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"
	"gorm.io/gorm"

	"github.com/signalbox-mcp/signalbox/internal/cluster"
	"github.com/signalbox-mcp/signalbox/internal/database"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// retention is how long the history of a closed workflow is kept. Its run stays readable after that.
const retention = 30 * 24 * time.Hour

// Visibility has a file, and so a writer, of its own: its slow inserts would otherwise hold up history.
const (
	historyFile    = "history.db"
	visibilityFile = "visibility.db"
)

// migrations lists each file's formats. Temporal neither stamps nor upgrades a SQLite file,
// so every new minor version of the server needs an entry here, even an empty one.
var migrations = map[string][]database.Migration{
	historyFile:    {createSchema("sqlite/v3/temporal/schema.sql")},
	visibilityFile: {createSchema("sqlite/v3/visibility/schema.sql")},
}

// usefulIndexes are the visibility indexes that the UI's lists need. Temporal's sixty others
// change no answer, and keeping them up would be a quarter of the server's work.
var usefulIndexes = []string{"default_idx", "by_workflow_id", "by_status", "by_parent_workflow_id", "by_root_workflow_id"}

func createSchema(name string) database.Migration {
	return func(tx *gorm.DB) error {
		script, err := fs.ReadFile(schema.Assets(), name)
		if err != nil {
			return err
		}
		lines := slices.DeleteFunc(strings.Split(string(script), "\n"), func(line string) bool {
			index, ok := strings.CutPrefix(line, "CREATE INDEX ")
			return ok && strings.Contains(index, " ON executions_visibility ") && !slices.Contains(usefulIndexes, strings.Fields(index)[0])
		})
		_, err = tx.Statement.ConnPool.ExecContext(tx.Statement.Context, strings.Join(lines, "\n"))
		return err
	}
}

// store is the folder of the server's databases.
type store string

func storeIn(dir datadir.Dir) store { return store(dir.Path("engine")) }

func (s store) path(name string) string { return filepath.Join(string(s), name) }

// suspectMark exists from the moment that the server meets a damaged page until the files pass a full check.
func (s store) suspectMark() string { return s.path("suspect") }

// prepare brings the files to the current format. Each step is one transaction, so it may be killed at any point.
func (s store) prepare() error {
	_, err := os.Stat(s.suspectMark())
	suspect := err == nil
	var files errgroup.Group
	for name := range migrations {
		files.Go(func() error { return s.explain(name, s.prepareFile(name, suspect)) })
	}
	if err := files.Wait(); err != nil {
		return err
	}
	if err := errors.Join(os.Chmod(string(s), 0o700), os.RemoveAll(s.suspectMark())); err != nil {
		return err
	}
	namespace, err := sqlite.NewNamespaceConfig(clusterName, cluster.DefaultNamespace, false, nil)
	if err != nil {
		return err
	}
	namespace.Detail.Config.Retention = durationpb.New(retention)
	return s.explain(historyFile, sqlite.CreateNamespaces(s.connection(historyFile), namespace))
}

// Check says why the server could not use the files of a data directory. It reads them whole and changes nothing.
func Check(dir datadir.Dir) error {
	s := storeIn(dir)
	for name, steps := range migrations {
		if _, err := os.Stat(s.path(name)); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		err := s.with(name, true, func(db *gorm.DB) error {
			found, err := database.Version(db)
			if found > len(steps) {
				return &database.NewerFormatError{Store: s.path(name), Found: found, Known: len(steps)}
			}
			return err
		})
		if err != nil {
			return s.explain(name, err)
		}
	}
	return nil
}

func (s store) prepareFile(name string, suspect bool) error {
	return s.with(name, suspect, func(db *gorm.DB) error { return database.Migrate(db, s.path(name), migrations[name]) })
}

func (s store) with(name string, verify bool, use func(*gorm.DB) error) error {
	db, err := database.SQLite(s.path(name))
	if err != nil {
		return err
	}
	defer database.Close(db)
	if verify {
		if err := database.Verify(db); err != nil {
			return err
		}
	}
	return use(db)
}

func (s store) explain(name string, err error) error {
	if _, newer := errors.AsType[*database.NewerFormatError](err); err == nil || newer {
		return err
	}
	if database.Corrupt(err) || mentions(err.Error(), damage) {
		return s.corrupt(s.path(name), err)
	}
	return fmt.Errorf("%s: %w", s.path(name), err)
}

func (s store) corrupt(what string, cause error) error {
	return models.Refuse(models.EngineUnavailable, "%s is corrupt: %v", what, cause).
		Try("Move the folder %s aside. Runs go on from their last recorded state, without their history in Temporal's UI.", s)
}

func (s store) connection(name string) *config.SQL {
	return &config.SQL{
		PluginName: sqliteplugin.PluginName,
		// The plugin puts this into a URL as it is.
		DatabaseName: (&url.URL{Path: filepath.ToSlash(s.path(name))}).EscapedPath(),
		ConnectAttributes: map[string]string{
			"mode":               "rw",
			"journal_mode":       "wal",
			"synchronous":        "full",
			"busy_timeout":       "15000",
			"journal_size_limit": "8388608",
			// A forgotten run's text must not linger in free pages.
			"secure_delete": "on",
		},
	}
}

func (s store) persistence() config.Persistence {
	return config.Persistence{
		NumHistoryShards: 1,
		DefaultStore:     historyFile,
		VisibilityStore:  visibilityFile,
		DataStores: map[string]config.DataStore{
			historyFile:    {SQL: s.connection(historyFile)},
			visibilityFile: {SQL: s.connection(visibilityFile)},
		},
	}
}
