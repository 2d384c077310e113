package describe

import (
	"errors"
	"fmt"

	"freshet/cmd/freshet/internal/daemon"
	"freshet/internal/words"
)

// NoChannel says what to do if nobody would be told of a trouble.
const NoChannel = "no alert is sent; set webhooks under [alerts], or a server under [alerts.email], in freshet.toml"

// Trial tells how a test of the alerts went. It has failed unless every channel took it.
func Trial(trial daemon.AlertTrial) (o Outcome, err error) {
	failed := 0
	for _, c := range trial.Channels {
		if c.Problem == "" {
			o.Lines = append(o.Lines, c.Name+": sent")
		} else {
			o.Lines = append(o.Lines, c.Name+": FAILED: "+c.Problem)
			failed++
		}
	}
	switch {
	case len(trial.Channels) == 0:
		err = errors.New(NoChannel)
	case failed > 0:
		err = fmt.Errorf("%d of %s failed", failed, words.Count(len(trial.Channels), "channel"))
	}
	return o.noting(when(trial.NeedsRestart, "The daemon still has the settings that it started with; restart it to use these.")), err
}
