package admin

import (
	"context"
	"fmt"
	"strings"

	"freshet/serve/curation"
)

const (
	synonymsTab = "/admin/synonyms"
	pinsTab     = "/admin/pins"
)

func (s *Server) curationTopic() topic {
	terms := field{Name: "terms", Label: "Terms that mean the same", Hint: "One on each line. A term may be several words.", Example: "single sign-on", Control: textArea, Required: true}
	query := field{Name: "query", Label: "Query", Hint: "Its words, without quotes or filters.", Example: "install", Control: textBox, Required: true}
	return topic{
		pages: []adminPage{
			{Path: synonymsTab, Title: "Synonyms", Template: "synonyms", Load: func(x exchange) (any, error) {
				return list(x, s.Curation.Synonyms(), curation.Group.String), nil
			}},
			{Path: pinsTab, Title: "Pins", Template: "pins", Load: func(x exchange) (any, error) {
				pins, err := s.Curation.Pins()
				return list(x, pins, func(p curation.Pin) string { return p.Query + " " + p.URL }), err
			}},
			// All that a search in a command's own process needs.
			{Path: "/admin/curation", Local: true, Load: func(exchange) (any, error) { return s.Curation.Current(), nil }},
		},
		actions: []action{
			{
				Path: synonymsTab + "/add", Name: "add synonyms", Tab: synonymsTab, Title: "Add synonyms", Button: "Add",
				About: "From the next search on, each of these terms also finds the others.", Fields: []field{terms}, Prepare: s.addSynonyms,
			},
			{
				Path: synonymsTab + "/remove", Name: "remove synonyms", Tab: synonymsTab, Title: "Remove synonyms", Button: "Remove them",
				Fields: []field{terms}, Prepare: s.removeSynonyms,
			},
			{
				Path: pinsTab + "/add", Name: "add pin", Tab: pinsTab, Title: "Pin a page", Button: "Pin it",
				About:   "From the next search on, the page comes first for this query, and is marked as pinned.",
				Fields:  []field{query, {Name: "url", Label: "The page’s address", Example: "https://example.org/docs/setup", Control: textBox, Required: true}},
				Prepare: s.addPin,
			},
			{
				Path: pinsTab + "/remove", Name: "remove pin", Tab: pinsTab, Title: "Remove a pin", Button: "Remove it",
				Fields:  []field{query, {Name: "url", Label: "The page’s address", Hint: "Without it, all the query’s pins are removed.", Control: textBox}},
				Prepare: s.removePins,
			},
		},
	}
}

func (s *Server) addSynonyms(f *form) task {
	terms := f.lines("terms")
	return task{Subject: firstAndMore(terms), Run: func(context.Context, func(string)) (outcome, error) {
		group, known, err := s.Curation.AddSynonyms(terms)
		switch {
		case err != nil:
			return outcome{}, err
		case known:
			return did(group, "Already synonyms: %s", group), nil
		}
		return did(group, "Added %s", group), nil
	}}
}

func (s *Server) removeSynonyms(f *form) task {
	terms := f.lines("terms")
	return task{
		Subject: firstAndMore(terms),
		Confirm: ask("Remove these synonyms?", strings.Join(terms, " = ")),
		Run: func(context.Context, func(string)) (outcome, error) {
			group, err := s.Curation.RemoveSynonyms(terms)
			if err != nil {
				return outcome{}, err
			}
			return did(group, "Removed %s", group), nil
		},
	}
}

func (s *Server) addPin(f *form) task {
	query, url := f.text("query"), s.pageIn(f, f.text("url"))
	return task{Subject: url, Run: func(context.Context, func(string)) (outcome, error) {
		pin, known, err := s.Curation.AddPin(query, url)
		if err != nil {
			return outcome{}, err
		}
		o := did(pin, "Pinned %s for %q", pin.URL, pin.Query)
		if known {
			o = did(pin, "Already pinned: %s for %q", pin.URL, pin.Query)
		}
		return o.noteIf(pin.Problem != "", "It is not shown for now: "+pin.Problem+". `freshet inspect` says more."), nil
	}}
}

func (s *Server) removePins(f *form) task {
	query, url, question := f.text("query"), "", "Remove every pin"
	if typed := f.text("url"); typed != "" {
		url = s.pageIn(f, typed)
		question = "Unpin " + url
	}
	return task{
		Subject: url,
		Confirm: ask(question+" for “"+query+"”?", "A page that matches the query is then ranked like any other."),
		Run: func(context.Context, func(string)) (outcome, error) {
			removed, err := s.Curation.RemovePins(query, url)
			if err != nil {
				return outcome{}, err
			}
			o := outcome{Result: removed}
			for _, pin := range removed {
				o.Lines = append(o.Lines, fmt.Sprintf("Unpinned %s for %q", pin.URL, pin.Query))
			}
			return o, nil
		},
	}
}
