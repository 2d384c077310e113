package main

import "github.com/spf13/cobra"

func compactCommand(*app) *cobra.Command {
	return &cobra.Command{Use: "compact", Short: "Give the free pages of the store back to the disk"}
}
