package turns

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"time"

	fastjson "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/nats-io/nats.go"

	"freshet/crawl/fetch"
	"freshet/crawl/signin"
	"freshet/crawl/visit"
	"freshet/internal/cluster"
	"freshet/internal/config"
	"freshet/internal/weburl"
)

// Desk is the daemon's side. It is safe for concurrent use.
type Desk struct {
	fetcher func() (*fetch.Fetcher, error)
	keyring *signin.Keyring
	name    string

	mu    sync.Mutex
	jobs  map[Pass]*job
	calls map[callID]*call
	// heard has when each worker's last message arrived.
	heard map[speaker]time.Time
}

// speaker is a worker's process, with the name that it gives.
type speaker struct{ client, worker string }

// maxSpeakers is far above the workers of a cluster, but each start of one adds a speaker.
const maxSpeakers = 10_000

// job is one that the daemon waits for. Its latest delivery is the only one that gets turns.
type job struct {
	visit.Job
	delivery uint64
	client   string
	// calls are those of that delivery.
	calls []*call
}

// NewDesk returns a desk for the fetcher that has the Authority.
func NewDesk(fetcher func() (*fetch.Fetcher, error), keyring *signin.Keyring) *Desk {
	return &Desk{
		fetcher: fetcher, keyring: keyring, name: rand.Text()[:10],
		jobs: map[Pass]*job{}, calls: map[callID]*call{}, heard: map[speaker]time.Time{},
	}
}

// Listen answers the workers until ctx ends.
func (d *Desk) Listen(ctx context.Context, c *cluster.Conn) error {
	var answers cork
	subscription, err := c.Subscribe(subject+"*", func(m *nats.Msg) {
		if answers.set(true); cluster.RepliesToInbox(m) {
			d.Handle(cluster.Role(strings.TrimPrefix(m.Subject, subject)), m.Data, func(answer []byte) { answers.respond(m, answer) })
		}
		if pending, _, _ := m.Sub.Pending(); pending <= 1 { // that is this one
			runtime.Gosched() // for the calls whose turn has just come
			answers.set(false)
		}
	})
	if err == nil {
		context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() })
	}
	return err
}

// Admit lets a worker have turns for a job until end is called. It first waits out the host's pause, which the job would otherwise
// spend taking up a place on a worker.
func (d *Desk) Admit(ctx context.Context, j visit.Job) (pass Pass, end func(), err error) {
	f, err := d.fetcher()
	if err == nil {
		err = f.Rest(ctx, j.URL, j.Access[weburl.Origin(j.URL)], j.Until)
	}
	if err != nil {
		return "", nil, err
	}
	pass, admitted := Pass(d.name+"-"+rand.Text()), &job{Job: j}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.jobs[pass] = admitted
	return pass, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.jobs, pass)
		d.dismiss(admitted)
	}, nil
}

// jobOf returns the job that a message names, if it comes from the latest delivery.
func (d *Desk) jobOf(m *message) (*job, error) {
	j := d.jobs[m.Pass]
	if j != nil && (j.client == "" || m.Delivery > j.delivery) {
		d.dismiss(j)
		j.delivery, j.client = m.Delivery, m.Client
	}
	if j == nil || m.Delivery != j.delivery || m.Client != j.client {
		return nil, fetch.ErrStale
	}
	return j, nil
}

// reply sends the answer to one message.
type reply func(answer)

// Handle takes a worker's message, and calls send with the answer, perhaps later or never. It waits for no turn and no disk.
func (d *Desk) Handle(role cluster.Role, data []byte, send func([]byte)) {
	f, err := d.fetcher()
	respond := func(a answer) {
		if f != nil {
			a.Now = f.Now().UnixNano()
		}
		if data, err := json.Marshal(a); err == nil {
			send(data)
		}
	}
	m := new(message)
	if err == nil {
		err = d.hear(role, data, m)
	}
	switch trusted := role == cluster.TrustedWorker; {
	case err != nil:
		respond(answer{Fault: fetch.FaultOf(err)})
	case m.Terms:
		respond(answer{Daemon: d.name, Terms: new(f.Terms())})
	case m.Ask != nil:
		d.await(m, respond, func(ctx context.Context, c *call) (answer, error) { return d.grant(ctx, f, c, *m.Ask, trusted) })
	case m.Report != nil && (m.Report.Status/100 == 2 || m.Report.Status == http.StatusNotModified) && m.Report.Body == nil:
		d.report(f, m, respond)
	case m.Report != nil: // a pause is flushed to the disk, and a robots.txt is parsed
		go d.report(f, m, respond)
	case m.Withdraw:
		d.withdraw(f, m)
		respond(answer{})
	case !trusted:
		respond(answer{Fault: fetch.FaultOf(errors.New("only a trusted worker may sign in"))})
	case m.Borrow != nil:
		d.await(m, respond, func(ctx context.Context, c *call) (answer, error) { return d.lend(ctx, c, *m.Borrow) })
	case m.Save != nil:
		go func() { respond(answer{Fault: fetch.FaultOf(d.loanOf(m).save(*m.Save))}) }()
	case m.Return != nil:
		go func() {
			d.loanOf(m).end(m.Return)
			respond(answer{})
		}()
	default:
		respond(answer{Fault: fetch.FaultOf(errors.New("the daemon does not know what the worker asks for"))})
	}
}

// decoding reads what encoding/json writes, in half its time.
var decoding = fastjson.JoinOptions(jsonv1.FormatDurationAsNano(true), jsonv1.FormatByteArrayAsArray(true))

// hear decodes a message, and notes that its worker is alive.
func (d *Desk) hear(role cluster.Role, data []byte, m *message) error {
	if err := fastjson.Unmarshal(data, m, decoding); err != nil {
		return fmt.Errorf("the daemon cannot read the worker's message: %w", err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	who := speaker{m.Client, m.Worker}
	if _, known := d.heard[who]; !role.Works() || !known && (!config.PeerName.MatchString(m.Client) || !config.PeerName.MatchString(m.Worker)) {
		return errors.New("the worker's name or its role is not valid")
	}
	if len(d.heard) >= maxSpeakers {
		clear(d.heard)
	}
	d.heard[who] = time.Now()
	return nil
}

func (d *Desk) report(f *fetch.Fetcher, m *message, respond reply) {
	m.Report.Worker = m.Worker
	verdict, err := f.Report(context.Background(), *m.Report)
	if errors.Is(err, fetch.ErrStale) {
		return // this process is ending, and the next one will take the report
	}
	d.mu.Lock()
	if c := d.calls[m.callID]; c != nil {
		c.permit = 0
	}
	d.mu.Unlock()
	respond(answer{Verdict: verdict, Fault: fetch.FaultOf(err)})
}

// dismiss ends a job's delivery. What it has been given stays with the worker until that gives it back, or cannot be using it any more.
func (d *Desk) dismiss(j *job) {
	for _, c := range j.calls {
		if c.cancel(fetch.ErrStale); c.permit == 0 && !c.loan.out() {
			d.forget(c)
			continue
		}
		time.AfterFunc(fetch.PermitLife, func() {
			c.loan.end(nil)
			d.mu.Lock()
			defer d.mu.Unlock()
			d.forget(c)
		})
	}
	j.calls = nil
}
