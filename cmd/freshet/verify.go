package main

import (
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/terminal"
	"freshet/freshness/owners"
)

func verifyCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "verify URL",
		Short: "Prove that a public site is yours, which permits --own",
		Long: "Looks for this installation's token on the site, and says how to publish it if it is not there.\n" +
			"While it is there, the site may be added with --own and its pages take the fast path.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			job, err := post[owners.Verification](cmd.Context(), a, "/verify", url.Values{"url": args})
			if err != nil {
				return err
			}
			v := job.Result
			if v.Method != "" {
				printf("%s is yours, by its %s. You may add it with --own.\nLeave the proof in place: it is checked daily, and the pauses return if it goes.\n", v.Origin, v.Method)
				return nil
			}
			printf("Publish one of these, then run this command again:\n\n")
			printf("  a file at %s with the line\n    %s\n", v.Instructions.File, v.Instructions.Line)
			printf("  in the head of %s/\n    %s\n", v.Origin, v.Instructions.Tag)
			if v.Instructions.Name != "" {
				printf("  a TXT record at %s with the value\n    %s\n", v.Instructions.Name, v.Instructions.Line)
			}
			printf("\n")
			for _, problem := range v.Problems {
				a.say("%s", terminal.Line(problem))
			}
			return fmt.Errorf("%s is not proved to be yours", v.Origin)
		},
	}
}
