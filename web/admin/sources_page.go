package admin

import (
	"freshet/freshness/websub"
	"freshet/web/admin/describe"
)

type sourcesPage struct {
	listing[describe.Source]
	Advice []string `json:"advice,omitempty"`
	// Kinds are the choices of the parameter "show".
	Kinds []sourceKind `json:"-"`
}

type sourceKind struct {
	Name, Label string
	Count       int
	has         func(describe.Source) bool
}

func (s *Server) sources(x exchange) (any, error) {
	overview, err := s.Crawler.Status.Sources()
	if err != nil {
		return nil, err
	}
	subscriptions, err := s.Subscriber.Statuses()
	if err != nil {
		return nil, err
	}
	hubs := map[string][]websub.Status{}
	for _, sub := range subscriptions {
		if sub.Until != nil {
			sub.Until = s.Config.Timezone.LocalOrNil(*sub.Until)
		}
		hubs[sub.Source] = append(hubs[sub.Source], sub)
	}
	p := sourcesPage{Advice: overview.Advice, Kinds: []sourceKind{
		{Label: "All", has: func(describe.Source) bool { return true }},
		{Name: "problems", Label: "With problems", has: describe.Source.HasProblem},
		{Name: "paused", Label: "Paused", has: func(s describe.Source) bool { return s.Paused != nil }},
		{Name: "unread", Label: "Not read yet", has: func(s describe.Source) bool { return s.Visited == nil }},
		{Name: "trusted", Label: "Trusted", has: func(s describe.Source) bool { return s.Trusted }},
	}}
	var shown []describe.Source
	for _, plain := range overview.Sources {
		source := describe.Source{Source: plain, Hubs: hubs[plain.URL]}
		for i, kind := range p.Kinds {
			if !kind.has(source) {
				continue
			}
			if p.Kinds[i].Count++; kind.Name == x.param("show") {
				shown = append(shown, source)
			}
		}
	}
	p.listing = list(x, shown, func(s describe.Source) string { return s.URL + " " + s.Location + " " + s.Problem })
	return p, nil
}
