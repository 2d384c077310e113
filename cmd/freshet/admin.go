package main

import "github.com/spf13/cobra"

func adminCommand(*app) *cobra.Command {
	return &cobra.Command{Use: "admin", Short: "Print a one-time link that signs in to the console"}
}
