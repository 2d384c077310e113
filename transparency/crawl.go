package transparency

import (
	"net/http"
	"slices"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

// Crawl counts the crawler's requests and audits.
type Crawl struct {
	// Traffic is to all servers: other people's and the operator's own.
	Traffic
	Others Traffic `json:"others"`
	Own    Traffic `json:"own"`
	// Overruled is nil in a month that has no such request, so that the reports of earlier releases still verify.
	Overruled *Overruled `json:"overruled,omitempty"`
	// Unreported is nil too in a month that has none.
	Unreported *Unreported `json:"unreported,omitempty"`

	RunsAudited      Figure[Count] `json:"runs_audited"`
	RobotsViolations Figure[Count] `json:"robots_violations"`
	PauseViolations  Figure[Count] `json:"pause_violations"`
	Halts            Figure[Count] `json:"halts"`
	Incidents        []Incident    `json:"incidents"`
}

// Overruled counts the requests to own servers for which the operator had overruled a rule.
type Overruled struct {
	Robots  Figure[Count] `json:"robots"`
	NoIndex Figure[Count] `json:"noindex"`
}

// Unreported counts the requests whose workers did not say in time what became of them. Arrived is therefore never known.
type Unreported struct {
	Requests Figure[Count] `json:"requests"`
	Arrived  Figure[Count] `json:"arrived"`
}

// Traffic counts the requests to a group of servers.
type Traffic struct {
	Requests    Figure[Count] `json:"requests"`
	Hosts       Figure[Count] `json:"hosts"`
	Bytes       Figure[Bytes] `json:"bytes"`
	NotModified Figure[Share] `json:"not_modified"`
	LeftAlone   Figure[Count] `json:"left_alone_for_robots"`
	// TooMany counts the answers of 429. The pauses are those that followed them.
	TooMany       Figure[Count]   `json:"too_many_requests"`
	Pauses        Figure[Count]   `json:"pauses"`
	ShortestPause Figure[Seconds] `json:"shortest_pause"`
	LongestPause  Figure[Seconds] `json:"longest_pause"`
}

// The tallies' fields are exported for package gob.
type trafficTally struct {
	Requests, Answers, NotModified, TooMany, Pauses Count
	Bytes                                           Bytes
	Shortest, Longest                               time.Duration
	Hosts                                           distinct
}

func (t *trafficTally) add(line *journal.Request) {
	if line.Kind == journal.Sent {
		t.Hosts.add(weburl.Host(line.URL))
	}
	if line.Kind != journal.Done || line.Status == 0 {
		return
	}
	t.Answers++
	t.Bytes += Bytes(line.Bytes)
	switch line.Status {
	case http.StatusNotModified:
		t.NotModified++
	case http.StatusTooManyRequests:
		t.addTooMany(1, line.Pause, line.Pause)
		if line.Pause > 0 {
			t.Pauses++
		}
	}
}

func (t *trafficTally) addTooMany(answers Count, shortest, longest time.Duration) {
	if t.TooMany == 0 {
		t.Shortest = shortest
	}
	t.TooMany, t.Shortest, t.Longest = t.TooMany+answers, min(t.Shortest, shortest), max(t.Longest, longest)
}

func (t *trafficTally) merge(other trafficTally) {
	t.Requests += other.Requests
	t.Answers += other.Answers
	t.NotModified += other.NotModified
	t.Pauses += other.Pauses
	t.Bytes += other.Bytes
	t.Hosts.merge(other.Hosts)
	if other.TooMany > 0 {
		t.addTooMany(other.TooMany, other.Shortest, other.Longest)
	}
}

func (t *trafficTally) traffic(requests gaps, leftAlone Figure[Count]) Traffic {
	noLimit := i18n.New("gap.no_429")
	return Traffic{
		Requests:      figure(requests, t.Requests),
		Hosts:         figure(requests, t.Hosts.count()),
		Bytes:         figure(requests, t.Bytes),
		NotModified:   share(requests, t.NotModified, t.Answers, i18n.New("gap.no_answers")),
		LeftAlone:     leftAlone,
		TooMany:       figure(requests, t.TooMany),
		Pauses:        figure(requests, t.Pauses),
		ShortestPause: figureIfAny(requests, t.TooMany, Seconds(t.Shortest.Seconds()), noLimit),
		LongestPause:  figureIfAny(requests, t.TooMany, Seconds(t.Longest.Seconds()), noLimit),
	}
}

// sides holds one thing for other people's servers, and one for the operator's own.
type sides[T any] struct{ Others, Own T }

func (s *sides[T]) of(own bool) *T {
	if own {
		return &s.Own
	}
	return &s.Others
}

type requestTally struct {
	Traffic                 sides[trafficTally]
	Sent                    daily[Count]
	OverRobots, OverNoIndex Count
	Lost                    Count
}

func (t *requestTally) merge(other *requestTally) {
	t.Traffic.Others.merge(other.Traffic.Others)
	t.Traffic.Own.merge(other.Traffic.Own)
	for day, sent := range other.Sent {
		t.Sent[day] += sent
	}
	t.OverRobots += other.OverRobots
	t.OverNoIndex += other.OverNoIndex
	t.Lost += other.Lost
}

func (r *computation) addRequest(t *requestTally, line journal.Request) {
	if page.BuiltIn(line.URL) {
		return
	}
	t.Traffic.of(line.Own).add(&line)
	switch sent := line.At.Add(-line.Took); {
	case line.Kind == journal.Sent:
		t.count(&line, r.day(sent), 1)
	case line.Unsent && sent.In(r.zone).Month() == line.At.In(r.zone).Month():
		t.count(&line, r.day(sent), -1)
	case line.Lost:
		t.Lost++
	}
}

// count adds a request that was sent on a day, or takes back one that a worker did not make after all.
func (t *requestTally) count(line *journal.Request, day int, n Count) {
	t.Traffic.of(line.Own).Requests += n
	t.Sent[day] += n
	if line.Overrule.Robots {
		t.OverRobots += n
	}
	if line.Overrule.NoIndex {
		t.OverNoIndex += n
	}
}

func (r *computation) readRequests() {
	var t requestTally
	requests := readSummaries(r, journal.Summarizer[journal.Request, requestTally]{Name: "requests 1 " + r.Timezone, Add: r.addRequest}, t.merge)
	if t.OverRobots+t.OverNoIndex > 0 {
		r.Crawl.Overruled = &Overruled{figure(requests, t.OverRobots), figure(requests, t.OverNoIndex)}
	}
	if t.Lost > 0 {
		r.Crawl.Unreported = &Unreported{figure(requests, t.Lost), unknown[Count](i18n.New("gap.unreported"))}
	}
	all := trafficTally{}
	all.merge(t.Traffic.Others)
	all.merge(t.Traffic.Own)
	leftAlone, leftAloneInAll := r.readForbidden()
	r.Crawl.Traffic = all.traffic(requests, leftAloneInAll)
	r.Crawl.Others, r.Crawl.Own = t.Traffic.Others.traffic(requests, leftAlone.Others), t.Traffic.Own.traffic(requests, leftAlone.Own)
	r.eachDay(requests, func(d *Day, number int, c gaps) { d.Requests = figure(c, t.Sent[number]) })
}

var forbiddenURLs = journal.Summarizer[journal.Forbidden, sides[distinct]]{
	Name: "forbidden 1", Add: func(urls *sides[distinct], line journal.Forbidden) { urls.of(line.Own).add(line.URL) },
}

// readForbidden counts the URLs that were left alone.
func (r *computation) readForbidden() (bySide sides[Figure[Count]], all Figure[Count]) {
	var others, own distinct
	c := readSummaries(r, forbiddenURLs, func(urls *sides[distinct]) {
		others.merge(urls.Others)
		own.merge(urls.Own)
	})
	bySide.Others, bySide.Own = figure(c, others.count()), figure(c, own.count())
	others.merge(own)
	return bySide, figure(c, others.count())
}

func (r *computation) readAudits() {
	var audited, robots, pauses, halts Count
	incidents := []Incident{}
	runs := readStream(r, func(line journal.Run) {
		switch line.Kind {
		case journal.Audited:
			audited++
		case journal.Halted:
			halts++
			againstRobots := Count(0)
			for _, v := range line.Violations {
				if v.Kind == journal.RobotsViolation {
					againstRobots++
				}
			}
			robots, pauses = robots+againstRobots, pauses+Count(len(line.Violations))-againstRobots
			incidents = append(incidents, Incident{line.At.In(r.zone), describeHalt(line.Violations), line.Note})
		case journal.Resumed:
			incidents = append(incidents, Incident{line.At.In(r.zone), i18n.New("incident.resumed"), line.Note})
		}
	})
	c := &r.Crawl
	c.RunsAudited, c.Halts, c.Incidents = figure(runs, audited), figure(runs, halts), incidents
	c.RobotsViolations, c.PauseViolations = figure(runs, robots), figure(runs, pauses)
}

var violationWords = map[journal.ViolationKind]i18n.Message{
	journal.RobotsViolation:     i18n.Plain("robots.txt"),
	journal.HostPauseViolation:  i18n.New("incident.host_pause"),
	journal.AddressViolation:    i18n.New("incident.address_pause"),
	journal.RetryAfterViolation: i18n.New("incident.asked_pause"),
}

func describeHalt(violations []journal.Violation) i18n.Message {
	if len(violations) == 0 {
		return i18n.New("incident.halted")
	}
	var broken []i18n.Message
	for _, v := range violations {
		if what := violationWords[v.Kind]; !slices.Contains(broken, what) {
			broken = append(broken, what)
		}
	}
	return i18n.New("incident.halted_for", "count", len(violations), "rules", i18n.Join("list.or", broken...))
}
