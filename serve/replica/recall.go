package replica

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"

	"freshet/internal/cluster"
	"freshet/internal/journal"
	"freshet/internal/rights"
)

// Every replica answers on recallSubject, since the roster in a backup may lack some.
const recallSubject = "freshet.recall"

// Memory is what a replica knows of the pages that must not show. When the daemon's machine is lost, it may be all that is left of
// the removals and limits since the last backup.
type Memory struct {
	Replica string `json:"replica"`
	// Changed is when the daemon published the last change that the replica has, by the daemon's clock.
	Changed        time.Time         `json:"changed"`
	Orders         []journal.Removal `json:"orders"`
	Rights         []rights.Rule     `json:"rights"`
	RequiresSignIn bool              `json:"requires_sign_in"`
}

// answerRecall tells the replica's Memory, as one zstd frame of JSON, until ctx ends.
func (f *Follower) answerRecall(ctx context.Context) {
	subscription, err := f.opts.Conn.Subscribe(recallSubject, func(m *nats.Msg) {
		if s := f.state.Load(); s != nil && cluster.RepliesToInbox(m) {
			if err := f.tell(s, m); err != nil {
				slog.Warn("could not tell a restore of the removals", "error", err)
			}
		}
	})
	if err == nil { // or the connection is closed
		<-ctx.Done()
		_ = subscription.Unsubscribe()
	}
}

func (f *Follower) tell(s *state, question *nats.Msg) error {
	memory := Memory{
		Replica: f.opts.Identity.Name, Changed: time.UnixMicro(int64(s.Serial)).UTC(), Rights: s.rights.List(),
		RequiresSignIn: f.opts.RequiresSignIn != nil && f.opts.RequiresSignIn(),
	}
	if err := json.Unmarshal(s.contents[ordersPart].data, &memory.Orders); err != nil {
		return err
	}
	data, err := json.Marshal(memory)
	if err != nil {
		return err
	}
	return question.Respond(compressor().EncodeAll(data, nil))
}

// Recall asks all replicas, and returns the latest Memory. It waits up to patience for the first answer, and briefly for more.
func Recall(ctx context.Context, c *cluster.Conn, patience time.Duration) (latest Memory, err error) {
	answers, err := c.SubscribeSync(c.NewInbox())
	if err != nil {
		return latest, err
	}
	defer answers.Unsubscribe() //nolint:errcheck // the connection may have closed it
	if err := c.PublishRequest(recallSubject, answers.Subject, nil); err != nil {
		return latest, explain(c, err)
	}
	for ; ; patience = 2 * cluster.Heartbeat {
		brief, cancel := context.WithTimeout(ctx, patience)
		answer, err := answers.NextMsgWithContext(brief)
		cancel()
		switch {
		case ctx.Err() != nil:
			return Memory{}, ctx.Err()
		case err != nil && latest.Replica == "":
			return latest, cmp.Or(c.Problem(), errors.New("none that has a copy answers"))
		case err != nil:
			return latest, nil
		}
		var memory Memory
		data, err := decompressor().DecodeAll(answer.Data, nil)
		if err == nil {
			err = json.Unmarshal(data, &memory)
		}
		if err != nil {
			return Memory{}, fmt.Errorf("read a replica's answer: %w", err)
		}
		if memory.Changed.After(latest.Changed) {
			latest = memory
		}
	}
}
