package main

import (
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/buildinfo"
)

func versionCommand(*app) *cobra.Command {
	type version struct {
		Version  string `json:"version"`
		Platform string `json:"platform"`
	}
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  signalbox version --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return show(cmd, version{buildinfo.Version, runtime.GOOS + "/" + runtime.GOARCH}, func(w io.Writer, v version) {
				fmt.Fprintln(w, "signalbox", v.Version, v.Platform)
			})
		},
	}
	addJSONFlag(cmd)
	return cmd
}
