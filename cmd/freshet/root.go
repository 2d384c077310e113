package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

func rootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:           "freshet",
		Short:         "A self-hosted web search engine",
		Long:          "Freshet crawls the sites you choose, politely, and serves a search page for them.\nTry `freshet demo`, then `freshet run URL`.",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&a.dir, "data", cmp.Or(os.Getenv("FRESHET_DATA"), "./freshet-data"),
		"the data `folder`; also FRESHET_DATA")

	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Running",
		demoCommand(a),
		initCommand(a),
		runCommand(a),
		statusCommand(a),
		searchCommand(a),
		adminCommand(a),
		keysCommand(a),
		alertsCommand(a),
	)
	group("Crawling",
		addCommand(a),
		sourcesCommand(a),
		dropCommand(a),
		crawlCommand(a),
		refreshCommand(a),
		auditCommand(a),
		resumeCommand(a),
		verifyCommand(a),
		submissionsCommand(a),
	)
	group("Releases",
		buildCommand(a),
		versionsCommand(a),
		rollbackCommand(a),
		embedCommand(a),
	)
	group("Sources and pages",
		inspectCommand(a),
		checkCommand(a),
		evalCommand(a),
		importCommand(a),
		exportCommand(a),
		removeCommand(a),
		reinstateCommand(a),
		quarantineCommand(a),
	)
	group("Results", synonymsCommand(a), pinsCommand(a), modelCommand(a))
	group("Trackers", trackCommand(a))
	group("Transparency",
		reportCommand(a),
		watchersCommand(a),
		watchCommand(a),
	)
	group("Several machines", workerCommand(a), replicaCommand(a), clusterCommand(a))
	group("Upkeep",
		doctorCommand(a),
		compactCommand(a),
		backupCommand(a),
		restoreCommand(a),
		versionCommand(),
	)
	markFailures(root)
	return root
}

// failure is an error that a command returned while running. Any other error comes from parsing the command line.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// usageError is a mistake on the command line that only the command itself could see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func markFailures(cmd *cobra.Command) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if err := run(cmd, args); err != nil {
				return failure{err}
			}
			return nil
		}
	}
	for _, child := range cmd.Commands() {
		markFailures(child)
	}
}
