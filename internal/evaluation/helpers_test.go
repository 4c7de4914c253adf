package evaluation

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/models"
)

type fixture struct {
	*testing.T
	*Store
}

func setup(t *testing.T) fixture {
	store, err := Open(datadir.Dir(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return fixture{t, store}
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) wantRefusal(err error, code models.Code, words string) {
	f.Helper()
	if !models.Refused(err, code) || !strings.Contains(err.Error(), words) {
		f.Errorf("got %v, want %s with %q", err, code, words)
	}
}

func (f fixture) configure(text string) {
	f.must(datadir.WritePrivate(config.Path(f.dir), []byte(text)))
}

func (f fixture) read(lines ...string) (Suite, error) {
	path := filepath.Join(f.TempDir(), "suite.jsonl")
	f.must(datadir.WritePrivate(path, []byte(strings.Join(lines, "\n"))))
	return ReadSuite(path)
}

func (f fixture) seal(lines ...string) string {
	f.Helper()
	suite, err := f.read(lines...)
	f.must(err)
	sealed, err := f.Seal(suite)
	f.must(err)
	return sealed.Digest
}

func (f fixture) start(r Request) Run {
	f.Helper()
	run, _, err := f.Start(r)
	f.must(err)
	return run
}

func (f fixture) finish(run Run) Results {
	f.Helper()
	f.must(f.Finish(f.Context(), routing.New(f.dir, config.Config{}), run, func(int) {}))
	results, err := f.Results(run.ID)
	f.must(err)
	return results
}

// recorded is a finished adapter run whose attempts ended as given.
func (f fixture) recorded(suite string, repeats int, outcome func(caseIndex, repeat int) Outcome) string {
	run := f.start(Request{Grant: Grant{adapter: config.Adapter{Kind: config.SubprocessAdapter}}, Suite: suite, Repeats: new(repeats)})
	rows := make([]attemptRow, run.Attempts)
	for n := range rows {
		rows[n] = attemptRow{run.ID, n, new(outcome(n/repeats, n%repeats))}
	}
	f.must(f.db.Create(rows).Error)
	return run.ID
}
