package admin

import (
	"context"

	"freshet/crawl/archive"
	"freshet/index"
	"freshet/internal/rights"
	"freshet/web"
)

// contentTopic is about the pages themselves: searching and inspecting them, and moving them in and out.
func (s *Server) contentTopic() topic {
	return topic{
		pages: []adminPage{
			{Path: "/admin/search", Local: true, Load: s.search},
			{Path: "/admin/inspect", Local: true, Load: func(x exchange) (any, error) { return s.Inspector.Inspect(x.r.Context(), x.param("url")) }},
			// The next entries of the change log, after a revision.
			{Path: "/admin/changes", Local: true, Load: func(x exchange) (any, error) { return s.Store.Changes(uint64(x.number("after", 0)), 256) }},
			// The next pages, after a URL. An empty batch is the last.
			{Path: "/admin/export", Local: true, Load: s.export},
			// The imported pages under a URL.
			{Path: "/admin/imports", Local: true, Load: func(x exchange) (any, error) { return s.Store.Imports(x.param("url")) }},
		},
		actions: []action{{Path: "/admin/import", Name: "import", Local: true, Prepare: s.importBatch}},
	}
}

// search is the operator's, and is not counted as a visitor's.
func (s *Server) search(x exchange) (any, error) {
	result, err := s.Releaser.Search(x.chosenVisitor(), index.Request{
		Filter: x.param("filter"),
		Query:  x.r.URL.Query().Get("q"), Offset: x.number("offset", 0), Limit: x.number("limit", 10), Explain: x.param("explain") == "true",
		WordsOnly: x.param("words_only") == "true",
	})
	web.LinkControlPages(result.Hits, s.PublicURL)
	return result, err
}

// importBatch journals only an import's first batch.
func (s *Server) importBatch(f *form) task {
	batch := decode[archive.Batch](f)
	return task{
		Unrecorded: batch.Tally != archive.Tally{},
		Run: func(ctx context.Context, _ func(string)) (outcome, error) {
			return bare(s.Importer.Receive(ctx, batch))
		},
	}
}

// export returns the next pages. It marks as limited all that a stranger may not see, also those that only lie in a limited site.
func (s *Server) export(x exchange) (any, error) {
	pages, err := s.Store.Export(x.param("after"))
	hidden := s.Crawler.Sources.Rights().For(rights.Visitor{})
	for i, p := range pages {
		pages[i].Limited = hidden.Has(p.URL, p.Source)
	}
	return pages, err
}
