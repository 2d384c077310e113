// Package demo is a small web on loopback for the real pipeline to crawl: three sites and a blog that keeps posting.
package demo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"
)

// Settings is the demo's freshet.toml: a day's work in half a minute.
const Settings = `[schedule]
crawl = "@every 5s"
build = "@every 30s"
word = "@every 2m"
fast_word = "@every 37s"
probe = "@every 2s"

[web]
rate_limit = 0
`

// Site is one of the demo's sites, as a source to add.
type Site struct {
	URL, About          string
	Own, Trusted, Relay bool
}

// Web is the running sites.
type Web struct {
	Sites []Site
	Owner Owner
	// Webhook is the address of a server that shows what a tracker sends it.
	Webhook string
	servers []*http.Server
}

// Start serves the sites on free loopback ports until Close. The blog posts until ctx ends.
func Start(ctx context.Context) (*Web, error) {
	w := &Web{}
	for _, s := range []struct {
		file string
		Site
	}{
		{"guide", Site{About: "a field guide to a river, in five languages", Own: true}},
		{"manual", Site{About: "the manual of a small program", Own: true}},
		{"kitchen", Site{About: "recipes, crawled as a guest: a page a second"}},
	} {
		err := w.serve(s.Site, func(url string) (http.Handler, error) { return loadSite(s.file, url) })
		if err != nil {
			return nil, errors.Join(err, w.Close())
		}
	}
	site := Site{About: fmt.Sprintf("a blog that posts every %s and pushes each post by WebSub", postEvery), Own: true, Trusted: true, Relay: true}
	err := w.serve(site, func(url string) (http.Handler, error) {
		b := newBlog(url, w.Sites[0].URL)
		go b.keepPosting(ctx)
		mux := b.handler()
		w.Owner = publishProofs(mux, url)
		return mux, nil
	})
	if err == nil {
		w.Webhook, err = w.listen(func(string) (http.Handler, error) { return &inbox{}, nil })
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

func (w *Web) serve(site Site, handlerAt func(url string) (http.Handler, error)) (err error) {
	site.URL, err = w.listen(handlerAt)
	w.Sites = append(w.Sites, site)
	return err
}

func (w *Web) listen(handlerAt func(url string) (http.Handler, error)) (url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("start a demo site: %w", err)
	}
	url = "http://" + listener.Addr().String() + "/"
	handler, err := handlerAt(url)
	if err != nil {
		return "", errors.Join(err, listener.Close())
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	w.servers = append(w.servers, server)
	return url, nil
}

// Close stops the sites.
func (w *Web) Close() (err error) {
	for _, server := range w.servers {
		err = errors.Join(err, server.Close())
	}
	return err
}
