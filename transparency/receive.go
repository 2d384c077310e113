package transparency

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"freshet/internal/journal"
)

const (
	// DeliveryPath is the route to which a watcher posts a Delivery, with its token as a bearer token.
	DeliveryPath = "/api/v1/checks"
	// maxDelivery is ten days of checks. A watcher that has more sends them in turns.
	maxDelivery = 500
	// clockSlack is how far ahead of ours another machine's clock may be.
	clockSlack = 5 * time.Minute
)

// Check is the result of one search from outside.
type Check struct {
	At time.Time `json:"at"`
	OK bool      `json:"ok"`
	// Every is the seconds between the watcher's checks, or 0 if that is not known.
	Every float64 `json:"every_seconds"`
}

// Delivery is a batch of checks from one watcher.
type Delivery struct {
	Place  string  `json:"place"`
	Checks []Check `json:"checks"`
}

// Receipt says what became of delivered checks. All of them are dealt with, and need not be sent again.
type Receipt struct {
	Added int `json:"added"`
	// Known were in the journal already, and Early were made before it began.
	Known int       `json:"known"`
	Early int       `json:"early"`
	Began time.Time `json:"began"`
}

// ErrToken refuses a delivery whose token was never issued, or has been revoked or replaced.
var ErrToken = errors.New("this token is not in force; the operator issues one with `freshet watchers add NAME`")

// DeliveryError says what is wrong with a delivery, in words that are meant for its sender.
type DeliveryError string

func (e DeliveryError) Error() string { return string(e) }

// Receive journals a watcher's checks, each once however often it comes.
func (r *Reporter) Receive(secret string, d Delivery) (Receipt, error) {
	t, err := r.loadTokens()
	if err != nil {
		logFailure(err)
		return Receipt{}, err
	}
	place, ok := t.placeOf(secret)
	switch {
	case !ok:
		return Receipt{}, ErrToken
	case placeKey(place) != placeKey(d.Place):
		return Receipt{}, DeliveryError(fmt.Sprintf("this token was issued for the place %q; give that name with --from", place))
	case len(d.Checks) > maxDelivery:
		return Receipt{}, DeliveryError(fmt.Sprintf("a delivery may hold %d checks at most", maxDelivery))
	}
	return r.addChecks(lines(place, d.Checks, false))
}

// Import journals the results of another monitor, each once however often it is imported.
func (r *Reporter) Import(deliveries []Delivery) (Receipt, error) {
	var checks []journal.OutsideCheck
	for _, d := range deliveries {
		checks = append(checks, lines(d.Place, d.Checks, true)...)
	}
	return r.addChecks(checks)
}

func lines(place string, checks []Check, imported bool) []journal.OutsideCheck {
	lines := make([]journal.OutsideCheck, len(checks))
	for i, c := range checks {
		every := time.Duration(min(c.Every, 1e9) * float64(time.Second))
		lines[i] = journal.OutsideCheck{At: c.At.UTC(), Place: place, OK: c.OK, Every: every, Imported: imported}
	}
	return lines
}

// addChecks journals all of the checks that are new, or none of them.
func (r *Reporter) addChecks(checks []journal.OutsideCheck) (Receipt, error) {
	for _, c := range checks {
		switch {
		case c.At.IsZero() || (c.Every != 0 && c.Every < time.Second):
			return Receipt{}, DeliveryError("each check needs its time, and an interval of a second or more")
		case time.Until(c.At) > clockSlack:
			return Receipt{}, DeliveryError(fmt.Sprintf("the check of %s lies in the future; see to its clock or its time zone", c.At.Format(time.RFC3339)))
		}
	}
	b, err := r.opts.Journal.Beginning()
	receipt := Receipt{Began: b.Began.In(r.opts.Zone)}
	all := len(checks)
	checks = slices.DeleteFunc(checks, func(c journal.OutsideCheck) bool { return c.At.Before(b.Began.Truncate(time.Minute)) })
	if receipt.Early = all - len(checks); err != nil || len(checks) == 0 {
		return receipt, err
	}
	slices.SortStableFunc(checks, func(a, b journal.OutsideCheck) int { return a.At.Compare(b.At) })

	r.receiving.Lock()
	defer r.receiving.Unlock()
	known := map[checkKey]bool{}
	for c := range journal.Read[journal.OutsideCheck](r.opts.Journal.Dir(), checks[0].At, checks[len(checks)-1].At.Add(time.Nanosecond)) {
		known[keyOf(c)] = true
	}
	var events []journal.Event
	for _, c := range checks {
		if !known[keyOf(c)] {
			known[keyOf(c)], events = true, append(events, c)
		}
	}
	receipt.Added, receipt.Known = len(events), len(checks)-len(events)
	return receipt, r.opts.Journal.Append(events...)
}
