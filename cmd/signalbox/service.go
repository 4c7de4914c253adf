package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/internal/workspace"
)

// service is the router, with the person at the terminal as its caller. Close it after use.
func (a *app) service() (*router.Service, router.Caller, error) {
	dir, cfg, err := a.settings()
	if err != nil {
		return nil, router.Caller{}, err
	}
	start, err := workspace.Canonical("")
	return router.New(dir, cfg), router.Caller{StartDir: start, Person: true}, err
}

// ask makes one call of the router and shows its result.
func ask[Args, Result any](
	a *app, cmd *cobra.Command,
	method func(*router.Service, context.Context, router.Caller, Args) (Result, error), args Args,
	forPeople func(io.Writer, Result),
) error {
	service, caller, err := a.service()
	if err != nil {
		return err
	}
	defer service.Close()
	result, err := method(service, cmd.Context(), caller, args)
	if err != nil {
		return err
	}
	return show(cmd, result, forPeople)
}

// completeRuns offers the workspace's runs to the shell, without starting the daemon.
func (a *app) completeRuns(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	service, caller, err := a.service()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	defer service.Close()
	runs, _ := service.Runs(cmd.Context(), caller)
	var completions []cobra.Completion
	for _, run := range runs {
		completions = append(completions, cobra.CompletionWithDesc(run.RunID, terminal.Safe(run.Objective)))
	}
	return completions, cobra.ShellCompDirectiveNoFileComp
}

func optionalArg(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
