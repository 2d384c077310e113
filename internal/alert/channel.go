package alert

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"freshet/internal/config"
)

// channel is a way to the operator.
type channel struct {
	// name is safe to show. key finds its mark in the ledger.
	name, key string
	// secretFile, if there is one, is read for each message.
	secretFile string
	send       func(context.Context, message) error
}

func (o Options) channels() (all []channel) {
	settings := o.Config.Alerts
	for i, address := range settings.Webhooks {
		u, err := config.ParseWebhook(address)
		if err != nil || slices.Index(settings.Webhooks, address) < i { // the settings have refused the former
			continue
		}
		all = append(all, channel{
			name: fmt.Sprintf("webhook %d at %s", i+1, u.Host), key: fmt.Sprintf("webhook %.4x", sha256.Sum256([]byte(address))),
			send: func(ctx context.Context, m message) error { return post(ctx, o.Client, address, m) },
		})
	}
	if file := settings.WebhookFile; file != "" {
		all = append(all, channel{
			name: "webhook in " + filepath.Base(file), key: "webhook file", secretFile: o.Config.Path(file),
			send: func(ctx context.Context, m message) error { return postByFile(ctx, o.Client, o.Config.Path(file), m) },
		})
	}
	// Each recipient is a channel, so that one whom the server refuses keeps no letter from the others.
	email := settings.Email
	email.PasswordFile = o.Config.Path(email.PasswordFile)
	for _, to := range slices.Compact(slices.Sorted(slices.Values(email.To))) {
		all = append(all, channel{
			name: "e-mail to " + to, key: "e-mail " + to, secretFile: email.PasswordFile, send: mailer{email, to, o.Client.Guard}.send,
		})
	}
	return all
}

// Channel is how a webhook or a recipient of e-mail stands.
type Channel struct {
	Name string `json:"name"`
	// Waiting counts the troubles whose start or end it has yet to tell.
	Waiting int `json:"waiting"`
	// Problem is why its last attempt failed.
	Problem string `json:"problem,omitempty"`
}

// Test sends a test through each channel, once, and says how that went.
func Test(ctx context.Context, opts Options) []Channel {
	channels := opts.channels()
	results := make([]Channel, len(channels))
	var sends sync.WaitGroup
	for i, c := range channels {
		results[i].Name = c.name
		sends.Go(func() {
			if err := c.send(ctx, message{id: strings.ToLower(rand.Text()), instance: opts.Config.PublicURL, test: true}); err != nil {
				results[i].Problem = err.Error()
			}
		})
	}
	sends.Wait()
	return results
}
