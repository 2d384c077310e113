package demo

// Stop is a public page worth a look.
type Stop struct{ Path, About string }

// Tour is what the demo tells its user to open.
var Tour = []Stop{
	{"/search?q=otter", "results from several sites"},
	{"/search?q=beaver+dams", "the page's printable twin is folded into it"},
	{"/search?q=lednacek", "Czech, typed without accents"},
	{"/search?q=kingfihser", "a correction, offered from the index"},
	{"/fresh", "a control word on its way through crawl, build, gates and switch; leave it open"},
	{"/fresh/fast", "the same on the fast path, in seconds"},
	{"/follow?q=otter", "any search as a feed, with a WebSub hub"},
	{"/inspect", "why a page is found, or is not"},
	{"/status", "the live version, its standby and the next run"},
	{"/reports/monthly/", "this month's transparency report, counted from the demo's own journals"},
	{"/transparency", "what left the results: the blog takes a note down after 30s"},
	{"/bot", "what a site's owner reads about the crawler"},
}

// Commands are worth trying on the demo's folder.
const Commands = "freshet sources | audit | quarantine | report | track log | versions | rollback | search --explain otter"
