package frontend

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"freshet/internal/cluster"
	"freshet/web/auth"
)

const (
	signOutSubject = "freshet.sign-in.ended"
	// repeatSignOuts is how soon a machine that was away learns of those that it has missed.
	repeatSignOuts = 10 * time.Second
	// signOutsAtOnce fit into a message.
	signOutsAtOnce = 5000
)

// ShareSignOuts makes a sign-out on any machine hold on all, until ctx ends. Each tells the others of its own, and nothing is stored.
func ShareSignOuts(ctx context.Context, c *cluster.Conn, signOuts *auth.SignOuts) {
	subscription, err := c.Subscribe(signOutSubject, func(m *nats.Msg) {
		var list []auth.SignOut
		if json.Unmarshal(m.Data, &list) == nil {
			signOuts.Adopt(list)
		}
	})
	if err != nil {
		slog.Error("sign-outs are not shared with the other machines", "error", err)
		return
	}
	defer subscription.Unsubscribe() //nolint:errcheck // the connection may have closed it
	for ticks := time.Tick(repeatSignOuts); ; {
		onlyLatest := false
		select {
		case <-signOuts.Added:
			onlyLatest = true
		case <-ticks:
		case <-ctx.Done():
			return
		}
		for list := range slices.Chunk(signOuts.MadeHere(), signOutsAtOnce) {
			data, _ := json.Marshal(list) // they are bytes and numbers
			// A message that is lost is repeated.
			if c.Publish(signOutSubject, data) != nil || onlyLatest {
				break
			}
		}
	}
}
