package crawl

import (
	"cmp"
	"fmt"
	"time"

	"freshet/crawl/frontier"
	"freshet/internal/guard"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

const (
	noContact = "public sites are not crawled until their owners can reach you: set contact under [bot] in freshet.toml, " +
		"or pass --contact to `freshet run`. For a server on your own network, use --own"
	// More than so many problems are counted, not listed.
	maxProblems = 20
)

func explainRefusal(refused *guard.RefusedError) string {
	return refused.Error() + ", which is not dialled unless you add that site by its address or with --own, or list it in crawl.allow_networks"
}

// trouble is why an origin's lane last ended with work left.
type trouble struct {
	Cause     string    `json:"cause,omitempty"`
	NoContact bool      `json:"no_contact,omitempty"`
	Until     time.Time `json:"until,omitzero"` // of a pause
	Since     time.Time `json:"since"`
	Runs      int       `json:"runs"`
	// Partial says that some visits went through before the lane ended.
	Partial bool `json:"partial,omitempty"`
}

var troubles = store.NewLenientTable[trouble]("crawl.troubles")

func (c *Crawler) noteTrouble(origin string, t trouble) error {
	return c.write(func(tx *store.Tx) error {
		before, known, err := troubles.Get(tx, origin)
		if err != nil {
			return err
		}
		if known && before.Until.IsZero() && !before.NoContact {
			t.Since, t.Runs = before.Since, before.Runs+1
		}
		return troubles.Put(tx, origin, t)
	})
}

// endTrouble forgets an origin's trouble once a visit has gone through.
func (c *Crawler) endTrouble(origin string, visited bool) error {
	var troubled bool
	err := c.store.View(func(tx *store.Tx) error {
		troubled = troubles.Has(tx, origin)
		return nil
	})
	if !troubled || !visited {
		return err
	}
	return c.write(func(tx *store.Tx) error { return troubles.Delete(tx, origin) })
}

// forgetTroubles forgets those of origins with no source. One that still matters is noted again by the next run.
func (c *Crawler) forgetTroubles(tx *store.Tx) error {
	var origins []string
	err := troubles.Scan(tx, "", func(origin string, _ trouble) bool {
		if len(c.sources.at(origin)) == 0 {
			origins = append(origins, origin)
		}
		return true
	})
	for i := 0; i < len(origins) && err == nil; i++ {
		err = troubles.Delete(tx, origins[i])
	}
	return err
}

// explain puts a trouble in words, or returns "" if it is over.
func (c *Crawler) explain(origin string, t trouble) string {
	format := func(at time.Time) string {
		return at.In(c.opts.Config.Timezone.Location).Format("2006-01-02 15:04:05 MST")
	}
	switch {
	case t.NoContact && c.opts.Config.Bot.Contact == "":
		return noContact
	case t.Until.After(c.wall()):
		return fmt.Sprintf("%s is paused until %s because %s", origin, format(t.Until), t.Cause)
	case t.NoContact || !t.Until.IsZero() || t.Cause == "":
		return ""
	}
	since := ""
	if t.Runs > 1 {
		since = fmt.Sprintf(" (%d runs in a row, since %s)", t.Runs, format(t.Since))
	}
	return fmt.Sprintf("%s cannot be crawled%s: %s. Its pages are kept and it is tried again; check the address and that the site is up, then try it with `freshet check URL`",
		origin, since, t.Cause)
}

// problem says what is wrong with a source itself, as opposed to its server.
func (c *Crawler) problem(s source) string {
	switch {
	case s.Problem != "":
		return s.Problem
	case s.Barren != "":
		return s.Barren
	case s.Full:
		return fmt.Sprintf("it has reached its budget of %d pages, so new ones are left out; add it again with a higher --budget, or with --exclude", c.budget(s))
	case s.Aggregate && s.Kind != frontier.Feed && s.Kind != frontier.Unknown:
		return "it was added with --aggregate but is not a feed; add it again without"
	}
	return ""
}

// problems lists what the operator should know, each thing once.
func (c *Crawler) problems() (list []string, needsContact bool, err error) {
	troubled := map[string]bool{}
	err = c.store.View(func(tx *store.Tx) error {
		return troubles.Scan(tx, "", func(origin string, t trouble) bool {
			text := c.explain(origin, t)
			switch {
			case text == "" || (t.Until.IsZero() && len(c.sources.at(origin)) == 0 && !t.NoContact):
			case t.NoContact:
				needsContact = true
			default:
				list, troubled[origin] = append(list, text), true
			}
			return true
		})
	})
	if needsContact {
		list = append([]string{noContact}, list...)
	}
	if err != nil {
		return nil, false, err
	}
	err = c.store.View(func(tx *store.Tx) error {
		for _, s := range c.sources.all() {
			fault, err := faultOf(tx, s.URL)
			if err != nil {
				return err
			}
			if text := cmp.Or(c.problem(s), fault); text != "" && !troubled[weburl.Origin(s.Location)] {
				list = append(list, s.URL+": "+text)
			}
		}
		return nil
	})
	if more := len(list) - maxProblems; more > 1 {
		list = append(list[:maxProblems], fmt.Sprintf("%d more problems; `freshet sources` lists them", more))
	}
	return list, needsContact, err
}

// State is how the crawler stands.
type State struct {
	Sources int
	Running bool
	// Halt names the request that has halted the crawler, or is empty.
	Halt     string
	Problems []string
}

// State is cheap enough for a status page.
func (c *Crawler) State() (State, error) {
	state := State{Sources: len(c.sources.all()), Running: len(c.running) > 0}
	var err error
	if state.Halt, err = c.halt(); err == nil {
		state.Problems, _, err = c.problems()
	}
	return state, err
}

// Failure is a source whose last visit came to nothing.
type Failure struct{ Source, Cause string }

// Failing lists the sources that nothing is fetched from. A failure lasts until a visit goes through, so a site
// that answers 429 for ever does not recover each time its pause runs out. It reads no page.
func (c *Crawler) Failing() (failing []Failure, err error) {
	causes := map[string]string{}
	err = c.store.View(func(tx *store.Tx) error {
		return troubles.Scan(tx, "", func(origin string, t trouble) bool {
			if t.NoContact && c.opts.Config.Bot.Contact == "" {
				causes[origin] = noContact
			} else if !t.Partial {
				causes[origin] = t.Cause
			}
			return true
		})
	})
	for _, s := range c.sources.all() {
		if cause := cmp.Or(causes[weburl.Origin(s.Location)], s.Problem, s.Barren); cause != "" {
			failing = append(failing, Failure{s.URL, cause})
		}
	}
	return failing, err
}
