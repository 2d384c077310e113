package describe

import "freshet/cmd/freshet/daemon"

// Trial tells how a test of the alerts went in each channel.
func Trial(trial daemon.AlertTrial) (o Outcome) {
	for _, c := range trial.Channels {
		if c.Problem == "" {
			o.Lines = append(o.Lines, c.Name+": sent")
		} else {
			o.Lines = append(o.Lines, c.Name+": FAILED: "+c.Problem)
		}
	}
	return o.noting(when(trial.NeedsRestart, "The daemon still has the settings that it started with; restart it to use these."))
}
