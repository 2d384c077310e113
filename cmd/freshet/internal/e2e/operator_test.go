package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"freshet/internal/alert"
	"freshet/internal/alert/alerttest"
	"freshet/internal/cacerts/catest"
)

// operator is somebody with a webhook and a mailbox, whom an installation tells of its alerts within seconds.
type operator struct {
	t    *testing.T
	hook *alerttest.Webhook
	box  *alerttest.Mailbox
	// settings go last in freshet.toml. They have a [crawl] section.
	settings string
}

func newOperator(t *testing.T) *operator {
	t.Helper()
	authority, dir := catest.New(t), t.TempDir()
	o := &operator{t: t, hook: alerttest.NewWebhook(t, authority.ServerTLS(t)), box: alerttest.NewMailbox(t, authority.ServerTLS(t), false)}
	o.settings = fmt.Sprintf("[crawl]\nca_file = %q\n[alerts]\nwebhooks = [%q]\nsettle = \"1s\"\nsource_after = \"1s\"\ndigest = \"1s\"\n%s",
		writeFile(t, filepath.Join(dir, "ca.pem"), string(authority.Root)), o.hook.URL,
		o.box.Settings(writeFile(t, filepath.Join(dir, "password"), alerttest.Password+"\n")))
	return o
}

// posted returns the starts and the ends of one kind that the webhook has taken.
func (o *operator) posted(kind alert.Kind) (started, ended []alert.Alert) {
	for _, post := range o.hook.Taken() {
		started, ended = append(started, post.Started...), append(ended, post.Ended...)
	}
	other := func(t alert.Alert) bool { return t.Kind != kind }
	return slices.DeleteFunc(started, other), slices.DeleteFunc(ended, other)
}

func (o *operator) mailed() string {
	var text strings.Builder
	for _, letter := range o.box.Taken() {
		text.WriteString(letter.Text)
	}
	return text.String()
}

// hearsStart waits until both channels have told of an alert, which must mention the parts.
func (o *operator) hearsStart(kind alert.Kind, parts ...string) {
	o.t.Helper()
	var started []alert.Alert
	eventually(o.t, "the start of "+string(kind), func() bool {
		started, _ = o.posted(kind)
		return len(started) > 0 && strings.Contains(o.mailed(), started[0].Title)
	})
	mentions(o.t, fmt.Sprint(started[0]), append(parts, "`freshet ")...)
}

// hearsEnd waits until both have told of its end, and requires that nothing was told twice.
func (o *operator) hearsEnd(kind alert.Kind) {
	o.t.Helper()
	var started, ended []alert.Alert
	eventually(o.t, "the end of "+string(kind), func() bool {
		started, ended = o.posted(kind)
		return len(ended) > 0 && strings.Contains(o.mailed(), "Over: "+ended[0].Title)
	})
	if len(started) != 1 || len(ended) != 1 || started[0].ID != ended[0].ID || strings.Count(o.mailed(), ended[0].Title) > 2 {
		o.t.Errorf("started %+v, ended %+v, and by e-mail:\n%s", started, ended, o.mailed())
	}
}

// awaitTold waits until the daemon has recorded that every channel is up to date.
func (in *install) awaitTold() {
	in.t.Helper()
	eventually(in.t, "the channels to catch up", func() bool {
		channels := decode[alert.Overview](in.t, in.do("alerts", "--json")).Channels
		return !slices.ContainsFunc(channels, func(c alert.Channel) bool { return c.Waiting > 0 })
	})
}
