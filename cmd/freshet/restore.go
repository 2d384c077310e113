package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/internal/textfmt"
)

func restoreCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Unpack a backup into the data folder, and build a version from it",
		Long: "Stop the daemon first. What is in the data folder is moved aside, and the removals that its journal\n" +
			"has since the backup are carried over. Without that journal, a replica is asked for the removals and rights that it knows.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			done, err := daemon.Restore(cmd.Context(), args[0], a.dir)
			if err != nil {
				return err
			}
			a.tellRestored(done)
			if err := a.do(cmd.Context(), "/build", nil); err != nil {
				return fmt.Errorf("the data is restored, but no version is live until `freshet build` succeeds: %w", err)
			}
			return nil
		},
	}
}

func (a *app) tellRestored(done daemon.Restored) {
	printf("Restored the backup of %s into %s\n", done.Made.Format(time.RFC3339), a.dir)
	if m := done.Recalled; m != nil {
		printf("Asked the replica %s, which knows the removals and rights as of %s\n", m.Replica, m.Changed.Format(time.RFC3339))
	}
	if done.Aside != "" || done.Recalled != nil {
		printf("Carried over from since then: %s, %s, and %s that a site or you had taken out\n",
			textfmt.Count(done.Orders, "legal or owner's removal"), textfmt.Count(done.Repeals, "reinstatement"), textfmt.Count(done.Pages, "page"))
		for _, source := range done.Emptied {
			printf("Dropped %s again\n", source)
		}
		for _, source := range done.Limited {
			printf("%s stays for %s\n", source.URL, source.Audience())
		}
	}
	if done.Aside != "" {
		a.say("What was in the folder is now in %s; delete that once all is well. Settings and sources are otherwise those of the backup.", done.Aside)
	}
	if done.Opened {
		a.say("Sign-in is no longer required, because the backup's settings lack `auth.required`. Set it again before you start the daemon.")
	}
	if done.LimitsUnknown {
		a.say("Each source is for the visitors that it was for in the backup. Check `freshet sources`, and repeat any later `--allow`.")
	}
	if done.Recalled != nil {
		a.say("Before you start the daemon, repeat any removal that is later than the replica knows, and every `drop` and `reinstate` since the backup.")
	} else if done.Unknown != "" {
		a.say("Removals made since the backup may be missing, because %s. Check `freshet remove --list`, and make them again.", done.Unknown)
	}
	if done.NoRecall != nil {
		a.say("! No replica could be asked for them: %v. Once this daemon starts, every replica shows what it has, even pages that they hide now. "+
			"So first repeat those removals and rights, or restore again into an empty folder when a replica can be reached.", done.NoRecall)
	}
}
