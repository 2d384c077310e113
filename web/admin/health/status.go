package health

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"freshet/index"
	"freshet/internal/alert"
	"freshet/internal/i18n"
	"freshet/internal/nullable"
	"freshet/internal/rights"
	"freshet/internal/store"
	"freshet/web"
)

// Status is the operator's: it counts the pages afresh, and its notices may name private addresses.
func (m *Monitor) Status(ctx context.Context) (web.Status, error) {
	census, err := m.Store.Census()
	if err != nil {
		return web.Status{}, err
	}
	peers := m.CheckNATS(ctx)
	problems := []string{m.Certificates.Problem(), m.openSearchProblem(ctx), m.Proxies.Problem(), m.collectionProblem(ctx)}
	s, err := m.status(census, slices.Concat(m.SignInProblems(), problems, m.clusterNotices(peers))...)
	if err == nil {
		s.Cluster = peers
		s.Meaning, err = m.Embedding.Status()
	}
	return s, err
}

// collectionProblem names a default collection without pages. A typo there would otherwise hide a whole manual in silence.
func (m *Monitor) collectionProblem(ctx context.Context) string {
	for _, name := range m.Config.Search.Defaults() {
		result, err := m.Releaser.Search(rights.AsOperator(ctx), index.Request{Query: "collection:" + name, Limit: 1, NoSnippets: true, NoTotal: true})
		if err == nil && result.Version != "" && len(result.Hits) == 0 {
			return fmt.Sprintf("search.default_collections names %q, which has no searchable page; correct the name, or file pages under it with --collection", name)
		}
	}
	return ""
}

// PublicStatus hides private and removed addresses, and all that ctx's visitor may not see.
func (m *Monitor) PublicStatus(ctx context.Context) (web.Status, error) {
	if sight := m.Crawler.Sources.Sight(ctx); sight.Hidden != nil {
		return m.partialStatus(ctx, sight)
	}
	census, err := m.census.get(m.Store, nil)
	if err != nil {
		return web.Status{}, err
	}
	s, err := m.status(census)
	if err != nil || len(s.Notices) == 0 {
		return s, err
	}
	redact, err := m.Removals.Redactor()
	if err != nil {
		return web.Status{}, err
	}
	for i, notice := range s.Notices {
		s.Notices[i] = notice.Redact(redact)
	}
	return s, nil
}

// Overview is the console's status.
type Overview struct {
	web.Status
	// CrawlStep and BuildStep say how far the run and the build in progress have come.
	CrawlStep string        `json:"crawl_step,omitempty"`
	BuildStep string        `json:"build_step,omitempty"`
	Alerts    []alert.Alert `json:"troubles"`
	// Bytes is the size of the data folder, and FreeBytes what is left on its disk.
	Bytes     int64 `json:"bytes"`
	FreeBytes int64 `json:"free_bytes"`
}

// Overview is cheap enough to be asked every second.
func (m *Monitor) Overview() (o Overview, err error) {
	census, err := m.census.get(m.Store, nil)
	if err != nil {
		return o, err
	}
	peers := m.Cluster()
	if o.Status, err = m.status(census, slices.Concat(m.SignInProblems(), []string{m.Proxies.Problem()}, m.clusterNotices(peers))...); err != nil {
		return o, err
	}
	o.Cluster = peers
	if o.Meaning, err = m.Embedding.Status(); err != nil {
		return o, err
	}
	if o.Crawling {
		o.CrawlStep = m.Runs.Step()
	}
	if o.Building {
		o.BuildStep = m.Builds.Step()
	}
	usage, err := m.Disk.Usage()
	o.Alerts, o.Bytes, o.FreeBytes = m.Alerts.Overview().Open, usage.Total, usage.Free
	return o, err
}

func (m *Monitor) status(census store.Census, moreNotices ...string) (web.Status, error) {
	crawler, err := m.Crawler.Status.State()
	if err != nil {
		return web.Status{}, err
	}
	pushNotices, err := m.pushNotices()
	if err != nil {
		return web.Status{}, err
	}
	versions, local := m.Releaser.State(), m.Config.Timezone.LocalOrNil
	s := web.Status{
		Version: nullable.IfZero(versions.Live), Standby: nullable.IfZero(versions.Standby), Built: local(versions.Built),
		Pages: versions.Pages, StoredPages: census.Pages, Quarantined: census.Quarantined, Sources: crawler.Sources,
		Halted: !crawler.Halt.IsZero(), ReleasesHeld: versions.Held, Crawling: crawler.Running, Building: versions.Building, Upgrading: versions.Outdated,
	}
	if m.Running() {
		s.Started, s.QueriesSinceStart = local(m.started), new(m.counters.Searches())
		s.NextCrawl, s.NextBuild = local(m.Runs.Next()), local(m.Builds.Next())
	}
	var failedRun i18n.Message
	if last := m.Runs.Last(); last != nil && last.Failures > 0 {
		failedRun = i18n.New("notice.run_failed", "cause", i18n.FromError(last.Err))
	}
	notices := slices.Concat([]i18n.Message{crawler.Halt, failedRun, m.Disk.Notice()},
		versions.Notices, m.Removals.GraceNotices(census), crawler.Problems, pushNotices)
	for _, text := range moreNotices {
		notices = append(notices, i18n.Plain(text))
	}
	s.Notices = i18n.Sentences(notices)
	return s, nil
}

func (m *Monitor) pushNotices() ([]i18n.Message, error) {
	silent, err := m.silentHubs()
	if err != nil {
		return nil, err
	}
	notices, err := m.Owners.Notices()
	for _, hub := range slices.Sorted(maps.Keys(silent)) {
		notices = append(notices, i18n.New("notice.silent_hub", "hub", hub, "count", silent[hub]))
	}
	return notices, err
}

// censusCache keeps visitors of /status from making the daemon count their pages more than a twentieth of the time.
type censusCache struct {
	mu   sync.Mutex
	kept map[rights.Key]keptCensus
}

type keptCensus struct {
	store.Census
	expires time.Time
}

func (c *censusCache) get(s *store.Store, hidden *rights.Hidden) (store.Census, error) {
	var key rights.Key
	if hidden != nil {
		key = hidden.Key
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	start := time.Now()
	if kept := c.kept[key]; start.Before(kept.expires) {
		return kept.Census, nil
	}
	census, err := s.CensusWithout(hidden)
	if err != nil {
		return store.Census{}, err
	}
	if c.kept == nil {
		c.kept = map[rights.Key]keptCensus{}
	}
	maps.DeleteFunc(c.kept, func(_ rights.Key, kept keptCensus) bool { return start.After(kept.expires) })
	c.kept[key] = keptCensus{census, time.Now().Add(20 * time.Since(start))}
	return census, nil
}
