package web

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"freshet/freshness/probe"
	"freshet/index"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

// search runs a visitor's search, for the page and the API alike.
func (s *server) search(w http.ResponseWriter, r *http.Request, req index.Request) (index.Result, error) {
	varyByLanguage(w, r)
	return s.searchFor(r, req)
}

func (s *server) searchFor(r *http.Request, req index.Request) (index.Result, error) {
	req.ReaderLanguage = readerLanguage(r)
	ctx, began := r.Context(), time.Now()
	req.Uncurated = probe.IsOwnRequest(ctx) // no pin or synonym may pass for a control page's word
	result, err := s.Searcher.Search(ctx, req)
	if s.Searched != nil && !probe.IsOwnRequest(ctx) {
		s.Searched(time.Since(began), ourFault(err))
	}
	result.DefaultCollections = s.visibleCollections(r, result.DefaultCollections)
	LinkControlPages(result.Hits, page.PublicURL(strings.TrimRight(s.Config.PublicURL, "/")))
	return result, err
}

// ourFault is false for a visitor who has left or asked for too much, and for an installation with nothing to search yet.
func ourFault(err error) bool {
	_, tooMuch := errors.AsType[*index.LimitError](err)
	return err != nil && !tooMuch && !errors.Is(err, context.Canceled) && !errors.Is(err, index.ErrNoVersion)
}

// LinkControlPages gives each hit on a control page the address at which visitors can open it.
func LinkControlPages(hits []index.Hit, public page.PublicURL) {
	for i := range hits {
		if hit := &hits[i]; page.BuiltIn(hit.URL) {
			hit.URL = public.Shown(hit.URL)
			hit.Site = weburl.Host(hit.URL)
		}
	}
}
