package alert

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"freshet/internal/cacerts"
	"freshet/internal/config"
	"freshet/internal/guard"
	"freshet/internal/textfmt"
)

// channel is a webhook or a recipient of e-mail.
type channel struct {
	// name is safe to show. key finds its cursor in the state.
	name, key string
	// settings is a digest of all that decides whether a message gets through.
	settings string
	// secretFile, if there is one, is read for each message.
	secretFile string
	send       func(context.Context, message) error
}

func (o Options) channels() (all []channel) {
	settings, authority := o.Config.Alerts, o.Config.Crawl.CAFile
	for i, address := range settings.Webhooks {
		u, err := config.ParseWebhook(address)
		if err != nil || slices.Index(settings.Webhooks, address) < i { // the settings have refused the former
			continue
		}
		all = append(all, channel{
			name: fmt.Sprintf("webhook %d at %s", i+1, u.Host), key: "webhook " + digest(address), settings: digest(authority),
			send: func(ctx context.Context, m message) error { return post(ctx, o.Client, address, m) },
		})
	}
	if file := settings.WebhookFile; file != "" {
		all = append(all, channel{
			name: "webhook in " + filepath.Base(file), key: "webhook file", settings: digest(authority, file), secretFile: o.Config.Path(file),
			send: func(ctx context.Context, m message) error { return postByFile(ctx, o.Client, o.Config.Path(file), m) },
		})
	}
	// Each recipient is a channel, so that if the server refuses one, the others still get the e-mail.
	email := settings.Email
	server := digest(authority, email.Server, string(email.Security), email.From, email.Username, email.PasswordFile)
	email.PasswordFile = o.Config.Path(email.PasswordFile)
	for _, to := range slices.Compact(slices.Sorted(slices.Values(email.To))) {
		all = append(all, channel{
			name: "e-mail to " + to, key: "e-mail " + to, settings: server, secretFile: email.PasswordFile,
			send: mailer{email, to, o.Client.Guard}.send,
		})
	}
	return all
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(strings.Join(parts, "\n"))))
}

// Channel is the state of a webhook or of a recipient of e-mail.
type Channel struct {
	Name string `json:"name"`
	// Waiting counts the alerts whose start or end it has yet to deliver.
	Waiting int `json:"waiting"`
	// Tried is false until a message or a test has been sent with its present settings.
	Tried bool `json:"tried"`
	// Problem is why its last attempt failed.
	Problem string `json:"problem,omitempty"`
}

// sendTest sends a test through each channel, once, and says how that went. The options may hold newer settings than the manager's.
func (mgr *Manager) sendTest(ctx context.Context, opts Options) []Channel {
	channels := opts.channels()
	results := make([]Channel, len(channels))
	var sends sync.WaitGroup
	for i, c := range channels {
		results[i] = Channel{Name: c.name, Tried: true}
		sends.Go(func() {
			if err := c.send(ctx, message{id: strings.ToLower(rand.Text()), instance: opts.Config.PublicURL, test: true}); err != nil {
				results[i].Problem = err.Error()
			}
		})
	}
	sends.Wait()
	if !errors.Is(ctx.Err(), context.Canceled) {
		mgr.noteTest(channels, results)
	}
	return results
}

// noteTest counts a test as each channel's last attempt. A success with newer settings says nothing of those in use.
func (mgr *Manager) noteTest(channels []channel, results []Channel) {
	mgr.mu.Lock()
	defer mgr.mu.Unlock()
	for i, c := range channels {
		if m := mgr.state.Cursors[c.key]; m != nil && (m.Settings == c.settings || results[i].Problem != "") {
			m.Tried, m.Problem = true, results[i].Problem
		}
	}
	mgr.save()
}

// ErrNoChannel says what to do if nobody would get an alert.
var ErrNoChannel = errors.New("no alert is sent; set webhooks under [alerts], or a server under [alerts.email], in freshet.toml")

// TestResult is how a test went in each channel.
type TestResult struct {
	Channels []Channel
	// NeedsRestart is set if the daemon runs with other settings than those that were tested.
	NeedsRestart bool
}

// Test sends a test by the settings on the disk, since the operator has most likely just written them.
// It succeeds only if there is a channel, and every one took the test.
func (mgr *Manager) Test(ctx context.Context, daemonRuns bool) (TestResult, error) {
	cfg, err := config.Load(mgr.opts.Dir)
	if err != nil {
		return TestResult{}, err
	}
	old, opts := mgr.opts.Config, mgr.opts
	opts.Config, opts.Client.Guard = cfg, new(*opts.Client.Guard)
	opts.Config.PublicURL = old.PublicURL
	if opts.Client.Guard.TLS, err = cacerts.Load(guard.CASetting, cfg.Path(cfg.Crawl.CAFile)); err != nil {
		return TestResult{}, err
	}
	changed := !reflect.DeepEqual(cfg.Alerts, old.Alerts) || cfg.Crawl.CAFile != old.Crawl.CAFile
	result := TestResult{mgr.sendTest(ctx, opts), changed && daemonRuns}
	failed := slices.DeleteFunc(slices.Clone(result.Channels), func(c Channel) bool { return c.Problem == "" })
	switch {
	case len(result.Channels) == 0:
		return result, ErrNoChannel
	case len(failed) > 0:
		return result, fmt.Errorf("%d of %s failed", len(failed), textfmt.Count(len(result.Channels), "channel"))
	}
	return result, nil
}
