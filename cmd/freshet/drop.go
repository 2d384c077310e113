package main

import (
	"net/url"

	"github.com/spf13/cobra"
)

func dropCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "drop URL",
		Short: "Stop following a source, and remove its pages",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.do(cmd.Context(), "/sources/drop", url.Values{"url": args})
		},
	}
}
