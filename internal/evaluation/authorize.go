package evaluation

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	defaultTimeout     = 2 * time.Minute
	defaultOutputBytes = 1 << 20
	defaultConcurrency = 2
	maxTimeout         = time.Hour
	maxOutputBytes     = 64 << 20
	maxConcurrency     = 16
)

// Ready is nil once the user's settings have an adapter, and otherwise a refusal that says how to add one.
func Ready(dir datadir.Dir) error {
	_, err := settings(dir)
	return err
}

func settings(dir datadir.Dir) (config.Evaluation, error) {
	cfg, err := config.Load(dir)
	if err != nil {
		return cfg.Evaluation, models.Refuse(models.CapabilityUnavailable, "%v", err).Needs("configured-adapter").Try("Ask the user to correct the file.")
	}
	if len(cfg.Evaluation.Adapters) == 0 {
		return cfg.Evaluation, models.Refuse(models.CapabilityUnavailable, "no evaluation adapter is configured").Needs("configured-adapter").
			Try("Ask the user to add `evaluation: {adapters: {router: {kind: builtin}}, authorizations: {local: {adapter: router, budget: 1000}}}` to %s "+
				"and to run `signalbox eval seal SUITE.jsonl`. `signalbox eval run SUITE.jsonl` needs no set-up.", config.Path(dir))
	}
	return cfg.Evaluation, nil
}

// Grant is the right to use an adapter.
type Grant struct {
	// name is the authorisation in the settings. A grant from the command line has none, and no budget.
	name    string
	budget  int
	adapter config.Adapter
}

// Authorize looks an authorisation up in the user's settings, as they are now.
func Authorize(dir datadir.Dir, name string) (Grant, error) {
	evaluation, err := settings(dir)
	if err != nil {
		return Grant{}, err
	}
	authorization, ok := evaluation.Authorizations[name]
	if !ok || name == "" {
		return Grant{}, models.Refuse(models.InvalidArguments, "authorization_ref %q is not in the user's settings", models.Line(name, 80)).
			Try("Use one of [%s], or ask the user to add one under evaluation.authorizations in %s.", few(slices.Sorted(maps.Keys(evaluation.Authorizations))), config.Path(dir))
	}
	adapter, ok := evaluation.Adapters[authorization.Adapter]
	grant, err := GrantFor(adapter)
	switch {
	case !ok:
		err = fmt.Errorf("there is no adapter %q", authorization.Adapter)
	case authorization.Budget < 1:
		err = errors.New("it needs a budget of attempts")
	}
	if err != nil {
		return Grant{}, models.Refuse(models.CapabilityUnavailable, "authorization %q cannot be used: %v", name, err).
			Needs("configured-adapter").Try("Ask the user to correct %s.", config.Path(dir))
	}
	grant.name, grant.budget = name, authorization.Budget
	return grant, nil
}

// GrantFor is the grant of a person who names an adapter on the command line.
func GrantFor(a config.Adapter) (Grant, error) {
	a.Timeout, a.MaxOutputBytes = cmp.Or(a.Timeout, defaultTimeout), cmp.Or(a.MaxOutputBytes, defaultOutputBytes)
	a.Concurrency = cmp.Or(a.Concurrency, defaultConcurrency)
	a.Profile, a.ExecutionMode = cmp.Or(a.Profile, "behavior"), cmp.Or(a.ExecutionMode, "hybrid-router")
	return Grant{adapter: a}, cmp.Or(
		oneOf("the adapter's kind", cmp.Or(string(a.Kind), " "), config.BuiltinAdapter, config.SubprocessAdapter),
		oneOf("the adapter's profile", a.Profile, "contract", "behavior", "outcome"),
		oneOf("the adapter's execution_mode", a.ExecutionMode, "model-only", "hybrid-router"),
		checkAdapter(a),
	)
}

func checkAdapter(a config.Adapter) error {
	switch {
	case a.Kind == config.BuiltinAdapter && len(a.Command) > 0:
		return errors.New("a builtin adapter takes no command")
	case a.Kind == config.SubprocessAdapter && a.Skills != "":
		return errors.New("only a builtin adapter takes a skills folder")
	case a.Kind == config.SubprocessAdapter && (len(a.Command) == 0 || !filepath.IsAbs(a.Command[0])):
		return errors.New("the adapter's command must start with an absolute path")
	case (a.Dir != "" && !filepath.IsAbs(a.Dir)) || (a.Skills != "" && !filepath.IsAbs(a.Skills)):
		return errors.New("the adapter's folder must be an absolute path")
	case a.Timeout < time.Millisecond || a.Timeout > maxTimeout:
		return fmt.Errorf("the adapter's timeout must be a duration such as 90s, up to %s", maxTimeout)
	case a.MaxOutputBytes < 1 || a.MaxOutputBytes > maxOutputBytes:
		return fmt.Errorf("the adapter's output limit must be between 1 and %d bytes", maxOutputBytes)
	case a.Concurrency < 1 || a.Concurrency > maxConcurrency:
		return fmt.Errorf("the adapter's concurrency must be between 1 and %d", maxConcurrency)
	}
	return nil
}
