package signin

import (
	"context"
	"maps"
	"slices"
	"time"

	"freshet/crawl/source/credentials"
)

// Loan is an account as a worker has it, for one page and what must be done on the way to it. The daemon lends each account to one
// at a time, session and all. So the cluster logs in once, a refusal is the last try, and new credentials hold from the next page.
type Loan struct {
	Credentials credentials.Credentials
	State       State
	Memory      Memory
}

// Change is a new State of a lent account, or of its twins.
type Change struct {
	State State
	Twins bool
}

// Borrower is a worker's side of a loan.
type Borrower interface {
	// Save returns once the daemon has a change on its disk.
	Save(Change) error
	Return(Memory)
}

// Lender waits for the turn of the account that a worker's job names. Until, unless zero, is when to give up.
type Lender func(ctx context.Context, until time.Time) (Loan, Borrower, error)

// Borrowed returns the keyring for one job on a worker.
func Borrowed(lender Lender) *Keyring { return &Keyring{lender: lender} }

func borrow(ctx context.Context, lend Lender, until time.Time) (_ *Account, done func(), err error) {
	loan, borrower, err := lend(ctx, until)
	if err != nil {
		return nil, nil, err
	}
	twins := &Account{save: func(s State) error { return borrower.Save(Change{s, true}) }}
	a := &Account{
		credentials: loan.Credentials, known: loan.State, Memory: loan.Memory,
		save: func(s State) error { return borrower.Save(Change{State: s}) }, twins: func() []*Account { return []*Account{twins} },
	}
	return a, func() { borrower.Return(a.Memory) }, nil
}

// Lend waits for the account's turn, which lasts until Reclaim.
func (a *Account) Lend(ctx context.Context, until time.Time) (Loan, error) {
	if err := a.take(ctx, until); err != nil {
		return Loan{}, err
	}
	loan := Loan{a.credentials, a.state(), a.Memory}
	loan.Memory.Public, loan.Memory.Identity.Cookies = maps.Clone(a.Public), slices.Clone(a.Identity.Cookies)
	return loan, nil
}

// Apply saves what the borrower has learnt.
func (a *Account) Apply(c Change) error {
	if c.Twins {
		for _, twin := range a.twins() {
			_ = twin.update(func(s *State) { s.Stopped, s.Problem = true, c.State.Problem }) // it holds in this process even so
		}
		return nil
	}
	return a.update(func(s *State) {
		if !a.retired {
			*s = c.State
		}
	})
}

// Reclaim ends a loan. Without the borrower's memory, the session may have moved on, so the account logs in again as after a restart.
func (a *Account) Reclaim(returned *Memory) {
	if returned == nil || returned.Public == nil {
		a.LoggedIn = false
	} else {
		returned.Identity.Origin, returned.Identity.Header = a.Identity.Origin, a.Identity.Header
		a.Memory = *returned
	}
	a.release()
}
