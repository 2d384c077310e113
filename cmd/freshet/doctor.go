package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"freshet/internal/textfmt"
	"freshet/web/admin/health"
)

func doctorCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Verify the settings, store, versions and journals, and say how to mend each",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			problems := 0
			checkStore := func() ([]health.Diagnosis, error) { return get[[]health.Diagnosis](cmd.Context(), a, "/doctor", nil) }
			for _, f := range health.Doctor(cmd.Context(), a.dir, checkStore) {
				if f.Remedy == "" {
					printf("ok   %-9s %s\n", f.Part, f.Text)
					continue
				}
				problems++
				printf("BAD  %-9s %s\n     %-9s %s\n", f.Part, f.Text, "to mend:", f.Remedy)
			}
			if err := cmd.Context().Err(); err != nil || problems == 0 {
				return err
			}
			return fmt.Errorf("found %s", textfmt.Count(problems, "problem"))
		},
	}
}
