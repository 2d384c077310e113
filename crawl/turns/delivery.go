package turns

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/signin"
	"freshet/internal/weburl"
)

var errNoAnswer = errors.New("the daemon's answer lacks what was asked for")

// delivery implements fetch.Turns for one job on a worker.
type delivery struct {
	*Client
	pass   Pass
	number uint64
	// loggingIn is set from a login form until its account is returned. A login that is broken off would count as a refusal.
	loggingIn atomic.Bool

	mu      sync.Mutex
	permits map[int64]given
	// interrupted is set once a call has ended because the worker is stopping, or the job is another's.
	interrupted error
}

func (d *delivery) interruption() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.interrupted
}

// given is the call that a permit was given to.
type given struct {
	call   callID
	robots bool
	age    func() time.Duration
	arrive func(wait bool)
}

// await makes a new call. One that ends without the daemon's verdict is withdrawn, since an answer may have been lost on the way.
func (d *delivery) await(ctx context.Context, m message) (a answer, id callID, since func() time.Duration, err error) {
	if m.Ask == nil || !d.loggingIn.Load() {
		var done func()
		ctx, done = d.untilDrained(ctx)
		defer done()
	}
	m.Number, m.Pass, m.Delivery = d.numbers.Add(1), d.pass, d.number
	a, since, err = d.call(ctx, m)
	if err != nil && (a.Fault == nil || errors.Is(err, fetch.ErrStale)) {
		d.withdraw(m.callID)
	}
	if errors.Is(err, ErrDraining) || errors.Is(err, fetch.ErrStale) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.interrupted = err
	}
	return a, m.callID, since, err
}

func (d *delivery) withdraw(id callID) {
	d.tellLater(message{callID: id, Pass: d.pass, Withdraw: true})
}

// Ask implements fetch.Turns. It gets ready first, because a permit cannot wait.
func (d *delivery) Ask(ctx context.Context, ask fetch.Ask) (fetch.Permit, error) {
	if err := ask.Ready(ctx); err != nil {
		return fetch.Permit{}, err
	}
	a, id, sinceAsked, err := d.await(ctx, message{Ask: &ask})
	if err != nil {
		return fetch.Permit{}, err
	} else if a.Permit == nil {
		return fetch.Permit{}, errNoAnswer
	}
	if ask.Post {
		d.loggingIn.Store(true)
	}
	if ask.Sending != nil {
		if err := ask.Sending(); err != nil {
			d.tellLater(message{callID: id, Report: &fetch.Report{Permit: a.Permit.ID, Unsent: true}})
			return fetch.Permit{}, err
		}
	}
	// The question arrived after the stopwatch began, so this is never less than the true age.
	a.Permit.Age = func() time.Duration { return sinceAsked() - a.Held }
	d.mu.Lock()
	defer d.mu.Unlock()
	d.permits[a.Permit.ID] = given{id, ask.RobotsFor != "", a.Permit.Age, d.convoys.join(weburl.Host(ask.URL))}
	return *a.Permit, nil
}

// Report implements fetch.Turns.
func (d *delivery) Report(ctx context.Context, report fetch.Report) (fetch.Verdict, error) {
	d.mu.Lock()
	g, known := d.permits[report.Permit]
	delete(d.permits, report.Permit)
	d.mu.Unlock()
	if known {
		g.arrive(report.Status > 0 && report.Status < http.StatusBadRequest && g.age() < convoyBelow) // trouble may call for a pause
	}
	a, err := d.tell(ctx, message{callID: g.call, Report: new(report.Brief(g.robots))})
	return a.Verdict, err
}

// borrow is a signin.Lender.
func (d *delivery) borrow(ctx context.Context, until time.Time) (signin.Loan, signin.Borrower, error) {
	a, id, _, err := d.await(ctx, message{Borrow: &borrow{until}})
	if err != nil {
		return signin.Loan{}, nil, err
	} else if a.Loan == nil {
		return signin.Loan{}, nil, errNoAnswer
	}
	return *a.Loan, &borrower{client: d, ctx: ctx, call: id}, nil
}

// borrower implements signin.Borrower.
type borrower struct {
	client *delivery
	ctx    context.Context
	call   callID
	saves  int
	// unheard are the changes that the visit ended too early to deliver.
	unheard []message
}

func (b *borrower) Save(change signin.Change) error {
	b.saves++
	m := message{callID: b.call, Save: &save{change, b.saves}}
	_, _, err := b.client.call(b.ctx, m)
	if err != nil && b.ctx.Err() != nil {
		b.unheard = append(b.unheard, m)
	}
	return err
}

// Return comes after every change, so that nobody borrows the account without knowing that its password was refused.
func (b *borrower) Return(memory signin.Memory) {
	b.client.loggingIn.Store(false)
	memory.Identity.Header = nil // the daemon has the credentials
	returned := message{callID: b.call, Return: &memory}
	if b.unheard == nil {
		_, _ = b.client.tell(b.ctx, returned) // or else the daemon takes it back
		return
	}
	b.client.telling.Go(func() {
		for _, m := range append(b.unheard, returned) {
			_, _, _ = b.client.call(b.client.life, m)
		}
	})
}
