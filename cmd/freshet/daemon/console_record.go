package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"freshet/crawl/archive"
	"freshet/crawl/check"
	"freshet/crawl/source"
	"freshet/freshness/track"
	"freshet/internal/journal"
	"freshet/internal/store"
	"freshet/internal/weburl"
	"freshet/serve/release"
	"freshet/web/admin/access"
)

// journalled are the operations that change something or contact someone, each with what the journal may say of its input.
var journalled = subjects(
	aboutSome(Add, func(all []source.Config) (string, bool) {
		switch len(all) {
		case 0:
			return "", true
		case 1:
			return address(all[0].URL), !all[0].Edit.DryRun
		}
		return fmt.Sprintf("%s and %d more", address(all[0].URL), len(all)-1), !all[0].Edit.DryRun
	}),
	about(Drop, address),
	about(Check, func(c check.Request) string { return c.Target }),
	about(Verify, itself),
	about(Crawl, func(o CrawlOrder) string { return mention(o.All, "everything") }),
	about(Resume, itself),
	about(Build, func(r release.Request) string { return mention(r.Force, "forced: ") + r.Note }),
	about(Rollback, nothing),
	about(Remove, func(o store.Order) string { return Scope{o.URL, o.Prefix}.String() }),
	about(Reinstate, Repeal.String),
	about(Accept, Scope.String),
	about(Approve, itself),
	about(Reject, Scope.String),
	about(AddWebhook, func(w track.Webhook) string {
		url := address(w.URL)
		return mention(url != "", weburl.Origin(url)) // the rest is often a secret, and no query is ever journalled
	}),
	about(RemoveTracker, itself),
	about(Backup, itself),
	about(ReviseReport, func(c Correction) string { return c.Note }),
	about(ImportChecks, nothing),
	about(IssueToken, itself),
	about(RevokeToken, itself),
	about(Compact, nothing),
	about(TestAlerts, nothing),
	about(Invite, nothing),
	about(AdminToken, tokenReach),
	about(RotateAdminToken, tokenReach),
	about(SignOutAll, nothing),
	aboutSome(Import, func(b ImportBatch) (string, bool) { return "", b.Tally == archive.Tally{} }), // its first batch
)

// subject reads an operation's input, and says whether to journal this call.
type subject struct {
	operation string
	read      func(json.RawMessage) (string, bool)
}

func subjects(all ...subject) map[string]subject {
	byName := map[string]subject{}
	for _, s := range all {
		byName[s.operation] = s
	}
	return byName
}

func about[In, Out any](op Operation[In, Out], say func(In) string) subject {
	return aboutSome(op, func(in In) (string, bool) { return say(in), true })
}

func aboutSome[In, Out any](op Operation[In, Out], say func(In) (string, bool)) subject {
	return subject{op.name, func(args json.RawMessage) (string, bool) {
		var in In
		if json.Unmarshal(args, &in) != nil {
			return "", false // the operation refuses it too
		}
		return say(in)
	}}
}

func itself(text string) string { return text }
func nothing[In any](In) string { return "" }

func tokenReach(r access.Reach) string { return mention(r == access.MetricsOnly, "for metrics") }

// address leaves out what is not one, since a mistyped address may hold a password.
func address(typed string) string {
	url, err := weburl.Complete(typed)
	return mention(err == nil, url)
}

func mention(when bool, text string) string {
	if when {
		return text
	}
	return ""
}

// String says what a scope covers.
func (s Scope) String() string {
	if s.URL == "" {
		return "everything"
	}
	return mention(s.Prefix, "everything under ") + s.URL
}

// begin journals the start of an operation, if it is of that kind, and returns what journals its end.
func (d *Daemon) begin(ctx context.Context, via journal.Via, name string, args json.RawMessage) (end func(error)) {
	about, ok := "", false
	if s, listed := journalled[name]; listed {
		about, ok = s.read(args)
	}
	if !ok {
		return func(error) {}
	}
	action := journal.Action{Began: time.Now().UTC(), Via: via, Name: name, Subject: weburl.WithoutQueries(strings.TrimSpace(about))}
	d.record(action, journal.ActionRunning)
	return func(err error) {
		defer d.lookAgain(ctx)
		switch {
		case err == nil:
			d.record(action, journal.ActionDone)
		case ctx.Err() != nil:
			d.record(action, journal.ActionStopped)
		default:
			d.record(action, journal.ActionFailed)
		}
	}
}

// record never stands in an action's way: on a full disk, the action may be what makes room.
func (d *Daemon) record(action journal.Action, state journal.ActionState) {
	action.At, action.State = time.Now().UTC(), state
	write := d.journal.Append
	if state == journal.ActionRunning {
		write = d.journal.Write
	}
	if err := write(action); err != nil {
		slog.Warn("an action could not be journalled", "action", action.Name, "error", err)
	}
}

// Actions returns at most so many of the latest actions, newest first.
var Actions = operation("actions", (*Daemon).actions)

func (d *Daemon) actions(_ context.Context, most int, _ Progress) ([]journal.Action, error) {
	const day = 24 * time.Hour
	actions, now := []journal.Action{}, time.Now()
	for _, back := range []time.Duration{day, 30 * day, 3650 * day} { // a busy journal is not read from its start
		if actions = d.actionsBetween(now.Add(-back), now.Add(day)); len(actions) >= most {
			break
		}
	}
	slices.Reverse(actions)
	return actions[:min(len(actions), max(most, 0))], nil
}

// actionsBetween gives each action once, in its latest state. `doctor` reports the lines that cannot be read.
func (d *Daemon) actionsBetween(from, to time.Time) []journal.Action {
	type key struct {
		began time.Time
		name  string
	}
	actions, places := []journal.Action{}, map[key]int{}
	for action, err := range journal.Read[journal.Action](d.journal.Dir(), from, to) {
		if err != nil {
			continue
		}
		if action.State == journal.ActionRunning && d.service != nil && action.Began.Before(d.service.started) {
			action.State = journal.ActionStopped // unless its end follows, its process was killed
		}
		k := key{action.Began, action.Name}
		if i, begun := places[k]; begun {
			actions[i] = action
		} else {
			places[k], actions = len(actions), append(actions, action)
		}
	}
	return actions
}
