package main

import "github.com/spf13/cobra"

func alertsCommand(*app) *cobra.Command {
	return &cobra.Command{Use: "alerts", Short: "List the troubles that are open"}
}
