package demo

import (
	"crypto/rand"
	"net/http"
	"strings"

	"freshet/freshness/owners"
)

// Owner lets the demo's user play the owner of the blog.
type Owner struct{ Site, Key, IndexNowKey string }

// publishProofs makes an owner's keys, and serves the files that prove them.
func publishProofs(mux *http.ServeMux, url string) Owner {
	owner := Owner{Site: strings.TrimSuffix(url, "/"), IndexNowKey: rand.Text()}
	var ways owners.Instructions
	owner.Key, ways = owners.NewOwner(owner.Site)
	mux.HandleFunc("GET "+strings.TrimPrefix(ways.File, owner.Site), fixed("text/plain", []byte(ways.Line)))
	mux.HandleFunc("GET /"+owner.IndexNowKey+".txt", fixed("text/plain", []byte(owner.IndexNowKey)))
	return owner
}
