package crawl

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/signin"
	"freshet/crawl/source"
	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/weburl"
)

// checkPrivileges refuses credentials and overrulings that the sources cannot have.
func (ss *Sources) checkPrivileges(ctx context.Context, configs []source.Config, results []Added) (err error) {
	origins := map[string]bool{}
	for i, c := range configs {
		url := results[i].URL
		s, _ := ss.db.Sources.Get(url)
		wrong := s.Merge(c).CheckPrivileges()
		if c.Edit.Credentials != nil && wrong == nil {
			origins[weburl.Origin(url)], wrong = true, ss.checkCredentials(ctx, url, c.Edit)
		}
		if wrong != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", url, wrong))
		}
	}
	if len(origins) > 1 { // one stray line in a list would be sent the password
		return errors.New("credentials go to one origin, and these addresses have several; add each site by itself")
	}
	return err
}

func (ss *Sources) checkCredentials(ctx context.Context, url string, edit source.Edit) error {
	if edit.NoCredentials {
		return errors.New("give new credentials or remove the old ones, not both")
	}
	if err := edit.Credentials.Validate(); err != nil {
		return err
	}
	if _, err := signin.LoginPage(url, *edit.Credentials); err != nil {
		return fmt.Errorf("the login page: %w", err)
	}
	if !strings.HasPrefix(url, "http://") {
		return nil
	}
	// This is only an early word. The fetcher judges each request by the address that it dials.
	hostname := weburl.Hostname(url)
	if addresses, err := ss.guard.Resolve(ctx, hostname, true); err == nil && !ss.guard.StaysPrivate(ctx, hostname, addresses) {
		return fetch.ErrInClear
	}
	return nil
}

// saveCredentials writes or deletes them before their sources change, and returns the sources for which that was news.
func (ss *Sources) saveCredentials(configs []source.Config, results []Added) (changed map[string]bool, err error) {
	changed = map[string]bool{}
	for i, c := range configs {
		url := results[i].URL
		s, _ := ss.db.Sources.Get(url)
		_, stopped := ss.keyring.Account(url).Problem()
		switch given := c.Edit.Credentials; {
		case c.Edit.NoCredentials:
			changed[url], err = s.SignIn != "", ss.keyring.Delete(url)
		case given == nil:
		case s.SignIn == "" || !ss.keyring.Holds(url, *given) || (stopped && !c.Edit.AtEachStart):
			changed[url], err = true, ss.keyring.Put(url, *given)
		}
		if err != nil {
			return nil, fmt.Errorf("save the credentials of %s: %w", url, err)
		}
	}
	return changed, nil
}

// restart begins a source again at its own URL, which without the right credentials may have led to a login page.
func restart(tx crawldb.Tx, s *crawldb.Source) error {
	old := s.Location
	if s.Problem, s.WhyEmpty = (i18n.Message{}), (i18n.Message{}); weburl.Origin(old) != weburl.Origin(s.URL) || old == s.URL {
		return nil
	}
	s.Location = s.URL
	return tx.UpdateEntry(old, func(e *frontier.Entry) { e.Start = e.Start && e.Source != s.URL })
}

// recordOverrule journals a change in what the operator overrules for a source.
func recordOverrule(tx crawldb.Tx, before, after source.Config, now time.Time) {
	if o := after.Overrule(); o != before.Overrule() {
		tx.Record(journal.Run{
			At: now, Kind: journal.Overruled, Source: weburl.WithoutQueries(before.URL), Overrule: journal.Overrule{Robots: o.Robots, NoIndex: o.NoIndex},
		})
	}
}

// signInProblem says why a source with credentials is not read signed in, and whether that lasts until it gets new ones.
func (st *Status) signInProblem(s crawldb.Source) (problem i18n.Message, stopped bool) {
	switch origin := weburl.Origin(s.Location); {
	case s.SignIn == "":
		return i18n.Message{}, false
	case origin != weburl.Origin(s.URL):
		return i18n.New("signin.moved", "origin", origin), false
	}
	return st.keyring.Account(s.URL).Problem()
}

// SignedOut lists the sources that wait for new credentials.
func (st *Status) SignedOut() (found []Failure) {
	for _, s := range st.db.Sources.All() {
		if problem, stopped := st.signInProblem(s); stopped {
			found = append(found, Failure{s.URL, problem.String()})
		}
	}
	return found
}
