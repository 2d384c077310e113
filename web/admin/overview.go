package admin

import (
	"os"

	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/web/admin/api"
	"freshet/web/admin/health"
)

func (s *Server) overviewTopic() topic {
	return topic{pages: []adminPage{
		{Path: home, Title: "Overview", Template: "overview", Live: true, Load: s.overview},
		{Path: "/admin/status", Local: true, Load: func(x exchange) (any, error) { return s.Status(x.r.Context()) }},
		{Path: "/admin/process", Local: true, Load: s.process},
	}}
}

type overviewPage struct {
	health.Overview
	Removals    int `json:"removals"`
	Submissions int `json:"submissions"`
	Trackers    int `json:"trackers"`
	// Deliveries counts the deliveries that are waiting.
	Deliveries int              `json:"deliveries"`
	Running    []jobReport      `json:"running"`
	Actions    []journal.Action `json:"actions"`
}

// Urgent are the few notices that stand at the top of the page, unless alerts do.
func (p overviewPage) Urgent() []i18n.Sentence {
	if len(p.Alerts) > 0 {
		return nil
	}
	return pageOf(p.Notices, 1, 3).Items
}

// Further are the other notices.
func (p overviewPage) Further() []i18n.Sentence { return p.Notices[len(p.Urgent()):] }

func (s *Server) overview(x exchange) (any, error) {
	const latestActions = 6
	status, err := s.Overview()
	if err != nil {
		return nil, err
	}
	removals, err := s.Removals.List()
	if err != nil {
		return nil, err
	}
	submissions, err := s.IndexNow.Proposals()
	if err != nil {
		return nil, err
	}
	trackers, err := s.Hub.Subscribers()
	if err != nil {
		return nil, err
	}
	p := overviewPage{
		Overview: status, Removals: len(removals), Submissions: len(submissions), Trackers: len(trackers),
		Running: []jobReport{}, Actions: s.latestActions(latestActions),
	}
	for _, t := range trackers {
		p.Deliveries += t.Waiting
	}
	for _, j := range s.jobs.running() {
		if j.id != x.param("job") {
			p.Running = append(p.Running, j.report())
		}
	}
	return p, nil
}

func (s *Server) process(exchange) (any, error) {
	p := api.Process{PID: os.Getpid()}
	if s.Running() {
		p.Address = string(s.PublicURL)
	}
	return p, nil
}
