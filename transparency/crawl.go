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

type trafficTally struct {
	requests, answers, notModified, tooMany, pauses Count
	bytes                                           Bytes
	shortest, longest                               time.Duration
	hosts, leftAlone                                distinct
}

func newTrafficTally() *trafficTally { return &trafficTally{hosts: distinct{}, leftAlone: distinct{}} }

func (t *trafficTally) add(line *journal.Request) {
	if line.Kind == journal.Sent {
		t.requests++
		t.hosts.add(weburl.Host(line.URL))
	}
	if line.Kind != journal.Done || line.Status == 0 {
		return
	}
	t.answers++
	t.bytes += Bytes(line.Bytes)
	switch line.Status {
	case http.StatusNotModified:
		t.notModified++
	case http.StatusTooManyRequests:
		if t.tooMany++; t.tooMany == 1 {
			t.shortest = line.Pause
		}
		t.shortest, t.longest = min(t.shortest, line.Pause), max(t.longest, line.Pause)
		if line.Pause > 0 {
			t.pauses++
		}
	}
}

func (t *trafficTally) traffic(requests, forbidden gaps) Traffic {
	noLimit := i18n.New("gap.no_429")
	return Traffic{
		Requests:      figure(requests, t.requests),
		Hosts:         figure(requests, t.hosts.count()),
		Bytes:         figure(requests, t.bytes),
		NotModified:   share(requests, t.notModified, t.answers, i18n.New("gap.no_answers")),
		LeftAlone:     figure(forbidden, t.leftAlone.count()),
		TooMany:       figure(requests, t.tooMany),
		Pauses:        figure(requests, t.pauses),
		ShortestPause: figureIfAny(requests, t.tooMany, Seconds(t.shortest.Seconds()), noLimit),
		LongestPause:  figureIfAny(requests, t.tooMany, Seconds(t.longest.Seconds()), noLimit),
	}
}

func (r *computation) readRequests() {
	all, others, own := newTrafficTally(), newTrafficTally(), newTrafficTally()
	side := func(isOwn bool) *trafficTally {
		if isOwn {
			return own
		}
		return others
	}
	var sent daily[Count]
	var overRobots, overNoIndex Count
	requests := readStream(r, func(line journal.Request) {
		if page.BuiltIn(line.URL) {
			return
		}
		all.add(&line)
		side(line.Own).add(&line)
		if line.Kind != journal.Sent {
			return
		}
		sent[r.day(line.At)]++
		if line.Overrule.Robots {
			overRobots++
		}
		if line.Overrule.NoIndex {
			overNoIndex++
		}
	})
	if overRobots+overNoIndex > 0 {
		r.Crawl.Overruled = &Overruled{figure(requests, overRobots), figure(requests, overNoIndex)}
	}
	forbidden := readStream(r, func(line journal.Forbidden) {
		all.leftAlone.add(line.URL)
		side(line.Own).leftAlone.add(line.URL)
	})
	r.Crawl.Traffic = all.traffic(requests, forbidden)
	r.Crawl.Others, r.Crawl.Own = others.traffic(requests, forbidden), own.traffic(requests, forbidden)
	r.eachDay(requests, func(d *Day, number int, c gaps) { d.Requests = figure(c, sent[number]) })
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
