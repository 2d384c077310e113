package admin

import (
	"fmt"
	"strings"
	"time"

	"freshet/serve/replica"
)

// naming adds the replicas that have not confirmed a change to an outcome. The change stands, so that is no failure.
// Lingering says what such a replica may still do.
func (s *Server) naming(o outcome, unconfirmed []replica.Unconfirmed, lingering string) outcome {
	var notes []string
	for _, r := range unconfirmed {
		consequence := "It may " + lingering + " until it catches up, and at the latest until " + r.Until.In(s.Config.Timezone.Location).Format("2006-01-02 15:04:05 MST")
		if !r.Until.After(time.Now()) {
			consequence = "It answers no search until it has caught up"
		}
		notes = append(notes, fmt.Sprintf("! The replica %s has not confirmed this: %s. %s.", r.Name, strings.TrimSuffix(r.Reason, "."), consequence))
	}
	o.Unconfirmed, o.Notes = unconfirmed, append(notes, o.Notes...)
	return o
}
