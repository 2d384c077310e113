package signin

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/source/credentials"
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

// State is what has been learnt of an account that a restart must not forget.
type State struct {
	// Problem says why it is not signed in. Stopped says that the credentials are no longer tried.
	Problem i18n.Message `json:"problem,omitzero"`
	Stopped bool         `json:"stopped,omitempty"`
	// Accepted says that a page has been served to it. Tries counts the logins since the last one was.
	Accepted bool `json:"accepted,omitempty"`
	Tries    int  `json:"tries,omitempty"`
	// Served are pages among which to find a Witness, until there is one.
	Witness   string   `json:"witness,omitempty"`
	Served    []string `json:"served,omitempty"`
	LoginPage string   `json:"login_page,omitempty"`
}

// Account is a source's credentials, with its session. It is safe for concurrent use.
type Account struct {
	credentials credentials.Credentials

	mu    sync.Mutex
	known State
	// save is nil for an account that is not kept.
	save func(State) error
	// twins returns the accounts of other sources with the same credentials at the same origin. They share their turns and refusals.
	twins func() []*Account

	// retired says that its credentials have been replaced or deleted.
	retired bool
	// lender is set on a worker, where the account only stands for the daemon's.
	lender Lender

	// busy holds a token during a turn, which alone uses the Memory.
	busy chan struct{}
	Memory
}

// Memory is an account's session, which is never written down.
type Memory struct {
	Identity fetch.Identity
	// These name runs by their Ticket.Since: the last that asked for the witness, that logged in, and that could not.
	CheckedIn, LoggedInIn, FailedIn time.Time
	// Since the last login, a page has been served, and the site has greeted us with a link to sign out.
	LoggedIn, Served, Greeted bool
	// WitnessGreets says that the witness had such a link when it was last served.
	WitnessGreets bool
	// LoginBoxes and LoginAction tell the login form when it is shown again.
	LoginBoxes, LoginAction string
	LastServed              string
	// Public are pages that are open to strangers, and so no witnesses.
	Public map[string]bool
}

// NewAccount returns an account for the origin of a source that is kept nowhere.
func NewAccount(source string, c credentials.Credentials) *Account {
	return &Account{
		credentials: c, busy: make(chan struct{}, 1), twins: func() []*Account { return nil },
		Memory: Memory{Identity: fetch.Identity{Origin: weburl.Origin(source), Header: c.Header()}, Public: map[string]bool{}},
	}
}

// Problem says why the account is not signed in, if it is not, and whether that lasts until it gets new credentials.
func (a *Account) Problem() (problem i18n.Message, stopped bool) {
	s := a.state()
	return s.Problem, s.Stopped
}

func (a *Account) state() State {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.known
}

// update returns once a change is on the disk. The change holds in this process even if it cannot be written.
func (a *Account) update(change func(*State)) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	before := a.known
	a.known.Served = slices.Clip(a.known.Served)
	if change(&a.known); a.save == nil || reflect.DeepEqual(before, a.known) {
		return nil
	}
	return a.save(a.known)
}

// retire ends the use of an account whose credentials are replaced or deleted. The visits that wait for it are made again later.
func (a *Account) retire() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.save, a.retired, a.known.Stopped, a.known.Problem = nil, true, true, i18n.New("signin.replaced")
}

// use waits for the account's turn, and returns the account to use until done is called.
func (a *Account) use(ctx context.Context, until time.Time) (_ *Account, done func(), err error) {
	if a.lender != nil {
		return borrow(ctx, a.lender, until)
	}
	return a, a.release, a.take(ctx, until)
}

// take waits for the account's turn. Until, unless zero, is when to give up.
func (a *Account) take(ctx context.Context, until time.Time) error {
	if !until.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, until, fetch.ErrLate)
		defer cancel()
	}
	select {
	case a.busy <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (a *Account) release() { <-a.busy }
