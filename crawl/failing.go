package crawl

import (
	"cmp"

	"freshet/internal/store"
	"freshet/internal/weburl"
)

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
		if cause := cmp.Or(causes[weburl.Origin(s.Location)], s.Problem); cause != "" {
			failing = append(failing, Failure{s.URL, cause})
		}
	}
	return failing, err
}
