package daemon

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"freshet/internal/alert"
	"freshet/internal/journal"
	"freshet/web"
	"freshet/web/admin/access"
)

// Console is the operator's side of the web server.
type Console interface {
	// Routes maps each "METHOD /path" to a handler that checks the credentials itself.
	Routes() map[string]http.Handler
	// Wait returns when what the console has started has ended.
	Wait()
}

// consoleState is what the console keeps in the daemon.
type consoleState struct {
	keys     *access.Keyring
	activity activity
	// acted asks for a look for troubles, after which the channel that was sent is closed.
	acted chan chan struct{}
	// routes is empty unless a console is served.
	routes map[string]http.Handler
}

func (d *Daemon) openConsole() error {
	d.console.keys, d.console.acted = access.NewKeyring(d.dir), make(chan chan struct{})
	d.console.keys.Reserve = d.house.reserve
	return nil
}

// startConsole returns what waits for the console's work, once ctx has ended.
func (d *Daemon) startConsole(ctx context.Context, build func(context.Context, Host) Console) (wait func(), err error) {
	public, err := url.Parse(d.config.PublicURL)
	if err != nil || build == nil {
		return func() {}, err
	}
	c := build(ctx, Host{PublicURL: public, Zone: d.config.Timezone.Location, Keys: d.console.keys, Metrics: d.metricsHandler(), daemon: d})
	d.console.routes = c.Routes()
	return c.Wait, nil
}

// Host is what a running daemon lends to its console.
type Host struct {
	PublicURL *url.URL
	Zone      *time.Location
	Keys      *access.Keyring
	Metrics   http.Handler

	daemon *Daemon
}

// Client does operations in the daemon itself, and needs no closing.
func (h Host) Client(via journal.Via, progress Progress) *Client {
	return &Client{host: h.daemon, via: via, progress: progress}
}

// Record journals something that was done in the console and is no operation: signing in or out.
func (h Host) Record(name string) {
	now := time.Now().UTC()
	h.daemon.record(journal.Action{Began: now, Via: journal.ViaConsole, Name: name}, journal.ActionDone)
}

// The operations on the operator's credentials.
var (
	Invite = operation("issue sign-in link", (*Daemon).invite)
	// AdminToken makes a token at its first call.
	AdminToken = operation("show admin token", func(d *Daemon, _ context.Context, reach access.Reach, _ Progress) (string, error) {
		return d.console.keys.Token(reach, false)
	})
	RotateAdminToken = operation("rotate admin token", func(d *Daemon, _ context.Context, reach access.Reach, _ Progress) (string, error) {
		return d.console.keys.Token(reach, true)
	})
	SignOutAll = operation("sign out everyone", func(d *Daemon, _ context.Context, _ None, _ Progress) (None, error) {
		return None{}, d.console.keys.EndAll()
	})
)

// Invitation is a one-time sign-in code, and the address at which the daemon is or will be.
type Invitation struct {
	Code, PublicURL string
	Running         bool
}

func (d *Daemon) invite(context.Context, None, Progress) (Invitation, error) {
	code, err := d.console.keys.IssueCode()
	return Invitation{code, d.publicAddress(), d.service != nil}, err
}

// Glance is cheap enough to be asked every second.
var Glance = operation("glance", (*Daemon).glance)

// Overview is the page path as it stands.
type Overview struct {
	web.Status
	// CrawlStep and BuildStep say how far the run and the build in progress have come.
	CrawlStep string          `json:"crawl_step,omitempty"`
	BuildStep string          `json:"build_step,omitempty"`
	Troubles  []alert.Trouble `json:"troubles"`
	// Bytes is the size of the data folder, and FreeBytes what is left on its disk.
	Bytes     int64 `json:"bytes"`
	FreeBytes int64 `json:"free_bytes"`
}

func (d *Daemon) glance(context.Context, None, Progress) (o Overview, err error) {
	census, err := d.census.get(d.store)
	if err == nil {
		o.Status, err = d.status(census)
	}
	if trouble := d.proxyTrouble(); trouble != "" {
		o.Notices = append(o.Notices, trouble)
	}
	usage, diskErr := d.diskUsage()
	o.Troubles, o.Bytes, o.FreeBytes = d.troubles(), usage.Total, usage.Free
	if o.Crawling {
		o.CrawlStep = d.console.activity.latest("crawling")
	}
	if o.Building {
		o.BuildStep = d.console.activity.latest("building")
	}
	return o, cmp.Or(err, diskErr)
}

// activity keeps the latest line of progress of each kind of work, whoever started it.
type activity struct {
	mu    sync.Mutex
	steps map[string]string
}

// watch notes each line of the form "work: step" on its way to next.
func (a *activity) watch(next Progress) Progress {
	return func(line string) {
		if work, step, ok := strings.Cut(line, ": "); ok {
			a.mu.Lock()
			if a.steps == nil {
				a.steps = map[string]string{}
			}
			a.steps[work] = step
			a.mu.Unlock()
		}
		next(line)
	}
}

func (a *activity) latest(work string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.steps[work]
}
