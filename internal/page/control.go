package page

import "strings"

// ControlOrigin is the name under which Freshet crawls and stores its own control pages. It never resolves: the fetcher
// dials our listener for it. So the pages share no robots.txt, pause or URL with a real site, whatever the public address is.
const ControlOrigin = "http://freshet.invalid"

// The routes of the built-in source: the two control pages, and the sitemap and feed that announce them.
const (
	NightlyControl = "/fresh"
	FastControl    = "/fresh/fast"
	ControlSitemap = "/fresh/sitemap.xml"
	ControlFeed    = "/fresh/fast/feed.xml"
)

// BuiltIn reports whether a URL in normal form lies at ControlOrigin.
func BuiltIn(url string) bool { return strings.HasPrefix(url, ControlOrigin+"/") }
