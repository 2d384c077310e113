package turns

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"freshet/crawl/fetch"
	"freshet/crawl/signin"
)

// loan is an account that a worker has. The methods of a nil one do nothing.
type loan struct {
	account *signin.Account
	// before is the account's memory as it was lent.
	before signin.Memory
	ended  atomic.Bool

	mu sync.Mutex
	// saved is the number of the last change.
	saved int
}

// lend waits for the account that the daemon's copy of the job names.
func (d *Desk) lend(ctx context.Context, c *call, b borrow) (answer, error) {
	if c.job.SignIn == nil {
		return answer{}, errors.New("the job's source has no credentials")
	}
	account := d.keyring.Account(c.job.SignIn.Source)
	lent, err := account.Lend(ctx, b.Until)
	if err != nil {
		return answer{}, err
	}
	l := &loan{account: account, before: lent.Memory}
	if err := d.confirm(ctx, c); err != nil {
		l.cancel()
		return answer{}, err
	}
	return answer{Loan: &lent, lent: l}, nil
}

func (d *Desk) hasLoan(j *job) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.ContainsFunc(j.calls, func(c *call) bool { return c.loan.out() })
}

func (d *Desk) loanOf(m *message) *loan {
	d.mu.Lock()
	defer d.mu.Unlock()
	if c := d.calls[m.callID]; c != nil {
		return c.loan
	}
	return nil
}

func (l *loan) out() bool { return l != nil && !l.ended.Load() }

func (l *loan) save(s save) error {
	if l == nil {
		return fetch.ErrStale
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.out() {
		return fetch.ErrStale
	} else if s.Number <= l.saved {
		return nil
	}
	l.saved = s.Number
	return l.account.Apply(s.Change)
}

// end gives the account back, with the worker's memory if that has come.
func (l *loan) end(returned *signin.Memory) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ended.Swap(true) {
		l.account.Reclaim(returned)
	}
}

// cancel ends a loan that was not used.
func (l *loan) cancel() {
	if l != nil {
		l.end(&l.before)
	}
}
