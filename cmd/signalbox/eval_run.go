package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/evaluation"
	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/internal/workspace"
)

type evalRunFlags struct {
	resume, authorization, executable string
	args                              []string
	adapter                           config.Adapter
	repeats                           *int
	minPassRate                       float64
}

func evalRunCommand(a *app) *cobra.Command {
	var f evalRunFlags
	var repeats int
	cmd := &cobra.Command{
		Use:   "run SUITE",
		Short: "Put a suite to the built-in router or to an adapter, and score it",
		Long: `Seal a JSONL suite, put each case to the built-in router or to an adapter, and print the
scores and confusions. The command fails on an invalid attempt, on a hard violation, and below --min-pass-rate.`,
		Example: `  signalbox eval run suite.jsonl --min-pass-rate 0.9
  signalbox eval run suite.jsonl --adapter-executable ./agent-adapter --adapter-arg claude --adapter-arg -p`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.withEvaluations(func(cmd *cobra.Command, args []string, store *evaluation.Store) error {
			if !(f.minPassRate >= 0 && f.minPassRate <= 1) {
				return errors.New("--min-pass-rate is a share between 0 and 1, such as 0.9")
			}
			if cmd.Flags().Changed("repeats") {
				f.repeats = &repeats
			}
			dir, cfg, err := a.settings()
			if err != nil {
				return err
			}
			run, err := f.start(dir, store, args)
			if err != nil {
				return err
			}
			if err := store.Finish(cmd.Context(), routing.New(dir, cfg), run, attemptCounter(run)); err != nil {
				return fmt.Errorf("%w; continue with `signalbox eval run --resume %s`", err, run.ID)
			}
			results, err := store.Results(run.ID)
			if err != nil {
				return err
			}
			return errors.Join(show(cmd, results, printEvaluation), results.Gate(f.minPassRate))
		}),
	}
	flags := cmd.Flags()
	flags.Float64Var(&f.minPassRate, "min-pass-rate", 0, "fail below this share of passing attempts, from 0 to 1")
	flags.IntVar(&repeats, "repeats", 0, "attempts for each case, 1 to 20 (default 1 for the built-in router, else 3)")
	flags.StringVar(&f.resume, "resume", "", "finish and print this earlier run, in place of SUITE")
	flags.StringVar(&f.authorization, "authorization", "", "use this authorization of the settings, with its adapter and budget")
	flags.StringVar(&f.adapter.Skills, "skills", "", "route among the skills in this folder only")
	flags.StringVar(&f.executable, "adapter-executable", "", "run this program as the adapter")
	flags.StringArrayVar(&f.args, "adapter-arg", nil, "an argument for the adapter; repeat it for more")
	flags.DurationVar(&f.adapter.Timeout, "timeout", 0, "time that the adapter has for each message (default 2m)")
	flags.IntVar(&f.adapter.MaxOutputBytes, "maximum-output-bytes", 0, "output that the adapter may write for each message (default 1048576)")
	flags.IntVar(&f.adapter.Concurrency, "concurrency", 0, "attempts at a time (default 2)")
	flags.StringVar(&f.adapter.ExecutionMode, "execution-mode", "", "what the adapter is told: model-only or hybrid-router (default)")
	// A run that is resumed or authorised already has its adapter.
	for _, name := range []string{"skills", "adapter-executable", "adapter-arg", "timeout", "maximum-output-bytes", "concurrency", "execution-mode"} {
		cmd.MarkFlagsMutuallyExclusive("resume", "authorization", name)
	}
	cmd.MarkFlagsMutuallyExclusive("resume", "repeats")
	addJSONFlag(cmd)
	return cmd
}

func (f evalRunFlags) start(dir datadir.Dir, store *evaluation.Store, args []string) (evaluation.Run, error) {
	if (len(args) == 0) == (f.resume == "") {
		return evaluation.Run{}, errors.New("name either a suite file or, with --resume, a run")
	}
	if f.resume != "" {
		return store.Run(f.resume)
	}
	here, err := site("", "")
	if err != nil {
		return evaluation.Run{}, err
	}
	grant, err := f.grant(dir)
	if err != nil {
		return evaluation.Run{}, err
	}
	sealed, err := sealSuite(store, args[0])
	if err != nil {
		return evaluation.Run{}, err
	}
	run, _, err := store.Start(evaluation.Request{Grant: grant, Suite: sealed.Digest, Repeats: f.repeats, Site: here})
	return run, err
}

func (f evalRunFlags) grant(dir datadir.Dir) (evaluation.Grant, error) {
	if f.authorization != "" {
		return evaluation.Authorize(dir, f.authorization)
	}
	adapter := f.adapter
	adapter.Kind = config.BuiltinAdapter
	var err error
	if adapter.Skills != "" {
		if adapter.Skills, err = workspace.Canonical(adapter.Skills); err != nil {
			return evaluation.Grant{}, err
		}
	}
	if f.executable == "" && len(f.args) > 0 {
		return evaluation.Grant{}, errors.New("--adapter-arg needs --adapter-executable")
	}
	if f.executable != "" {
		adapter.Kind = config.SubprocessAdapter
		if adapter.Command, err = absoluteCommand(f.executable, f.args); err != nil {
			return evaluation.Grant{}, fmt.Errorf("--adapter-executable: %w", err)
		}
	}
	return evaluation.GrantFor(adapter)
}

// absoluteCommand keeps the files that a command names within reach from the adapter's own, empty folder.
func absoluteCommand(executable string, args []string) ([]string, error) {
	program, err := exec.LookPath(executable)
	if err != nil {
		return nil, err
	}
	command := append([]string{program}, args...)
	for i, arg := range command {
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() {
			if command[i], err = filepath.Abs(arg); err != nil {
				return nil, err
			}
		}
	}
	return command, nil
}
