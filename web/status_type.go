package web

import "time"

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

	// The rest is known only while the daemon runs.
	Started           *time.Time `json:"started"`
	NextCrawl         *time.Time `json:"next_crawl"`
	NextBuild         *time.Time `json:"next_build"`
	QueriesSinceStart *int64     `json:"queries_since_start"`

	// Notices are sentences about anything that needs the operator: a halt with its request,
	// a held release, a site in its grace period, a source that cannot be crawled.
	Notices []string `json:"notices"`
}
