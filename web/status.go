package web

import (
	"errors"
	"net/http"
	"reflect"
	"time"

	"freshet/index"
	"freshet/internal/cluster"
	"freshet/internal/i18n"
	"freshet/internal/nullable"
	"freshet/serve/embedding"
)

// Status is what /status, /status.json and `freshet status` say. What is not known is nil.
type Status struct {
	// Version is the live version, and Standby the one that a rollback would bring back.
	Version *string    `json:"version"`
	Standby *string    `json:"standby"`
	Built   *time.Time `json:"built"`
	// Pages is how many pages a search can find now; StoredPages is how many the next build would take.
	Pages       int `json:"pages"`
	StoredPages int `json:"stored_pages"`
	Quarantined int `json:"quarantined"`
	Sources     int `json:"sources"`

	// Halted is set from an audit's first violation until the operator resumes.
	Halted bool `json:"halted"`
	// ReleasesHeld is set from a rollback until the next manual build.
	ReleasesHeld bool `json:"releases_held"`
	Crawling     bool `json:"crawling"`
	Building     bool `json:"building"`
	// Upgrading is set while no version is live because the index of an earlier Freshet has yet to be rebuilt.
	Upgrading bool `json:"upgrading"`

	// Meaning is told only to the operator, and only while search by meaning is on.
	Meaning *embedding.Status `json:"meaning,omitempty"`
	// Cluster is told only to the operator, and only if there is one.
	Cluster *cluster.Overview `json:"cluster,omitempty"`

	// The rest is known only while the daemon runs.
	Started           *time.Time `json:"started"`
	NextCrawl         *time.Time `json:"next_crawl"`
	NextBuild         *time.Time `json:"next_build"`
	QueriesSinceStart *int64     `json:"queries_since_start"`

	// Notices are sentences about anything that needs the operator: a halt with its request,
	// a held release, a site in its grace period, a source that cannot be crawled.
	Notices []i18n.Sentence `json:"notices"`
}

type statusView struct {
	Status
	Answering bool
	Program   string
}

// Queries is for the template, whose helpers take an int.
func (v statusView) Queries() int { return int(*v.QueriesSinceStart) }

func (s *server) statusPage(w http.ResponseWriter, r *http.Request) error {
	status, err := s.Status(r.Context())
	if err != nil {
		return err
	}
	return s.render(w, r, view{Template: "status", Title: i18n.New("page.status"),
		Data: statusView{status, s.Searcher.Healthy(r.Context()) == nil, s.Version}})
}

func statusOperation() *operation {
	return &operation{ID: "status", Summary: i18n.New("api.status"), Answer: reflect.TypeFor[Status]()}
}

func (s *server) statusAPI(w http.ResponseWriter, r *http.Request) error {
	status, err := s.Status(r.Context())
	if err != nil {
		return err
	}
	status.Notices = nullable.EmptyIfNil(status.Notices)
	return writeJSON(w, http.StatusOK, status)
}

func (s *server) health(w http.ResponseWriter, r *http.Request) error {
	status, words := http.StatusOK, "ok"
	if err := s.Searcher.Healthy(r.Context()); errors.Is(err, index.ErrNoVersion) {
		status, words = http.StatusServiceUnavailable, index.ErrNoVersion.Error()
	} else if errors.Is(err, index.ErrOutdated) {
		status, words = http.StatusServiceUnavailable, "the index is being rebuilt after an upgrade"
	} else if errors.Is(err, index.ErrUnavailable) {
		status, words = http.StatusServiceUnavailable, "the cluster that holds the index is unavailable"
	} else if err != nil {
		status, words = http.StatusServiceUnavailable, "the live version does not answer"
	}
	return write(w, status, plainText, []byte(words+"\n"))
}
