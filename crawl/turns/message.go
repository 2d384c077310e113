// Package turns lets workers make requests under the daemon's authority. A worker's Client asks the daemon's Desk for a turn before
// each request and reports after it, and borrows an account for a request that is signed in.
//
// The messages are stored nowhere, and any may be lost, late or doubled. So a worker repeats each until it is answered, and the Desk
// answers a repeat as it did the first. No decision compares the clocks of two machines.
package turns

import (
	"strings"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/signin"
)

const (
	// subject is followed by the role, so that NATS lets only a trusted worker speak as one.
	subject = "freshet.turns."
	// repeatAfter is how long a worker waits for an answer before it says the same again.
	repeatAfter = 2 * time.Second
)

// Pass names a job that the daemon waits for. It begins with the name of the daemon's process, and cannot be guessed.
type Pass string

func (p Pass) daemon() string {
	daemon, _, _ := strings.Cut(string(p), "-")
	return daemon
}

// callID names a call for a turn or for an account, and all later messages about it.
type callID struct {
	// Client is new at each start of a worker.
	Client string `json:"client"`
	Number uint64 `json:"number"`
}

// message is what a worker says. One field of the second group is set.
type message struct {
	callID
	Worker   string `json:"worker"`
	Pass     Pass   `json:"pass,omitempty"`
	Delivery uint64 `json:"delivery,omitempty"`

	Terms  bool           `json:"terms,omitempty"`
	Ask    *fetch.Ask     `json:"ask,omitempty"`
	Report *fetch.Report  `json:"report,omitempty"`
	Borrow *borrow        `json:"borrow,omitempty"`
	Save   *save          `json:"save,omitempty"`
	Return *signin.Memory `json:"return,omitempty"`
	// Withdraw says that the worker will use nothing that the call may have been given.
	Withdraw bool `json:"withdraw,omitempty"`
}

type borrow struct {
	Until time.Time `json:"until,omitzero"`
}

type save struct {
	signin.Change
	// Number counts the changes of one loan.
	Number int
}

type answer struct {
	Fault *fetch.Fault `json:"fault,omitempty"`
	// Repeat asks the worker to show that it is still there.
	Repeat bool `json:"repeat,omitempty"`
	// Now is the daemon's wall clock in Unix nanoseconds, for the times in a visit's result.
	Now int64 `json:"now,omitempty"`

	Daemon string        `json:"daemon,omitempty"`
	Terms  *fetch.Terms  `json:"terms,omitempty"`
	Permit *fetch.Permit `json:"permit,omitempty"`
	// Held is how long after this message arrived the permit was given. It is negative if that was before.
	Held    time.Duration `json:"held,omitempty"`
	Verdict fetch.Verdict `json:"verdict,omitzero"`
	Loan    *signin.Loan  `json:"loan,omitempty"`
	lent    *loan
}
