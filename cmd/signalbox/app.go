package main

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/workspace"
	"github.com/signalbox-mcp/signalbox/models"
)

// app holds the global flags and turns them into what commands need.
type app struct {
	dataDirFlag     string
	temporalAddress string
}

func (a *app) dataDir() (datadir.Dir, error) { return datadir.Resolve(a.dataDirFlag) }

func (a *app) settings() (datadir.Dir, config.Config, error) {
	dir, err := a.dataDir()
	if err != nil {
		return "", config.Config{}, err
	}
	cfg, err := config.Load(dir)
	cfg.Temporal.Address = cmp.Or(a.temporalAddress, cfg.Temporal.Address)
	return dir, cfg, err
}

// site is the workspace that holds dir, or the current directory when dir is empty.
func site(dir string, host models.Host) (models.Site, error) {
	start, err := workspace.Canonical(dir)
	if err != nil {
		return models.Site{}, err
	}
	return workspace.Site(workspace.Root(start), start, host), nil
}

func addJSONFlag(cmd *cobra.Command) { cmd.Flags().Bool("json", false, "print JSON") }

// show prints value as JSON under --json, and otherwise for a person.
func show[T any](cmd *cobra.Command, value T, forPeople func(io.Writer, T)) error {
	if asJSON, _ := cmd.Flags().GetBool("json"); !asJSON {
		forPeople(cmd.OutOrStdout(), value)
		return nil
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
