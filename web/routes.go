package web

import (
	"cmp"
	"net/http"

	"freshet/freshness/track"
	"freshet/freshness/websub"
	"freshet/internal/page"
	"freshet/transparency"
	"freshet/web/auth"
)

// healthPath tells nothing of the pages, so it answers under whatever name a load balancer uses.
const healthPath = "/healthz"

// routes is every route. The navigation, robots.txt and the OpenAPI description are made from it.
func (s *server) routes() []route {
	return []route{
		{Path: "/{$}", Handle: s.searchPage},
		{Path: "/search", Handle: s.searchPage, NoRobots: true},
		{Path: page.NightlyControl, Handle: s.nightlyPage, Label: "page.freshness", DaemonOnly: true},
		{Path: page.FastControl, Handle: s.fastPage, DaemonOnly: true},
		{Path: "/status", Handle: s.statusPage, Label: "page.status", DaemonOnly: true},
		{Path: "/help", Handle: s.helpPage, Label: "page.help"},
		{Path: "/bot", Handle: s.botPage, Label: "page.bot", Open: true, DaemonOnly: true},
		{Path: "/owners", Handle: s.ownersPage, Label: "page.owners", NoRobots: true, DaemonOnly: true},
		{Path: "/inspect", Handle: s.inspectPage, Label: "page.inspect", NoRobots: true, DaemonOnly: true},
		{Path: "/developers", Handle: s.developersPage, Label: "page.api"},
		{Path: "/widget.js", Handle: s.serveWidget},
		{Path: "/embed", Handle: s.embedPage, NoRobots: true},

		{Path: "/api/v1/search", Handle: s.searchAPI, API: searchOperation(), NoRobots: true},
		{Path: "/api/v1/suggest", Handle: s.suggestAPI, API: suggestOperation(), NoRobots: true},
		{Path: "/api/v1/summary", Handle: s.summaryAPI, API: summaryOperation(), NoRobots: true},
		{Path: "/api/v1/inspect", Handle: s.inspectAPI, API: inspectOperation(), NoRobots: true, DaemonOnly: true},
		{Method: http.MethodPost, Path: mcpPath, Handle: s.mcp},
		{Path: "/fresh.json", Handle: s.freshAPI, API: freshOperation(), DaemonOnly: true},
		{Path: "/status.json", Handle: s.statusAPI, API: statusOperation(), DaemonOnly: true},

		// The feeds are open to robots: another Freshet that follows one obeys robots.txt.
		{Path: followPath, Handle: s.followPage, Label: "page.feeds", DaemonOnly: true},
		{Path: track.FeedPath, Handle: s.trackerFeed, DaemonOnly: true},
		{Path: track.RelayPath, Handle: s.relayFeed, DaemonOnly: true},
		{Path: track.HubPath, Handle: s.followPage, DaemonOnly: true},
		{Method: http.MethodPost, Path: track.HubPath, Handle: s.hubRequest, DaemonOnly: true},

		{Path: recordPath, Handle: s.recordPage, Label: "page.transparency", DaemonOnly: true},
		{Path: recordPath + ".json", Handle: s.recordFile, DaemonOnly: true},
		{Path: archivePath + "{$}", Handle: s.archivePage, DaemonOnly: true},
		{Path: ReportFeedPath, Handle: s.archiveFeed, DaemonOnly: true},
		{Path: archivePath + "{file}", Handle: s.monthlyReport, DaemonOnly: true},
		{Method: http.MethodPost, Path: transparency.DeliveryPath, Handle: s.receiveChecks, Open: true, DaemonOnly: true},

		{Method: http.MethodPost, Path: "/owners", Handle: s.ownersForm, NoRobots: true, DaemonOnly: true},
		{Path: "/indexnow", Handle: s.indexNow, NoRobots: true, DaemonOnly: true},
		{Method: http.MethodPost, Path: "/indexnow", Handle: s.indexNow, DaemonOnly: true},
		{Path: websub.CallbackPath + "{id}", Handle: s.hubCallback, Open: true, DaemonOnly: true},
		{Method: http.MethodPost, Path: websub.CallbackPath + "{id}", Handle: s.hubCallback, Open: true, DaemonOnly: true},

		{Path: signInPath, Handle: s.withProvider(s.beginSignIn), NoRobots: true, Open: true},
		{Path: auth.CallbackPath, Handle: s.withProvider(s.finishSignIn), NoRobots: true, Open: true},
		{Method: http.MethodPost, Path: signOutPath, Handle: s.withProvider(s.signOut), Open: true},
		{Path: signedOutPath, Handle: s.withProvider(s.signedOutPage), NoRobots: true, Open: true},

		{Path: "/api/v1/openapi.json", Handle: s.openAPI},
		{Path: healthPath, Handle: s.health, Open: true},
		{Path: "/opensearch.xml", Handle: s.openSearch},
		{Path: "/suggest", Handle: s.suggestForBrowsers, NoRobots: true},
		{Path: page.ControlSitemap, Handle: s.controlSitemap, DaemonOnly: true},
		{Path: page.ControlFeed, Handle: s.controlFeed, DaemonOnly: true},
		{Path: "/robots.txt", Handle: s.robots},
		{Path: "/static/{name}", Handle: s.serveAsset, Open: true},
	}
}

// A route is one method on one path.
type route struct {
	// Method is GET, and so HEAD too, when empty.
	Method string
	// Path is a ServeMux pattern, without the sub-path of the public URL.
	Path string
	// Handle writes the answer, or returns an error before writing anything; see problem.
	Handle func(http.ResponseWriter, *http.Request) error
	// Label is the message for its link in the header or the footer, for the pages of config.LinkedPages.
	Label string
	// API describes a JSON route. Other origins may be allowed to call it, and its errors are JSON.
	API *operation
	// NoRobots lists the path in robots.txt, and marks its answers noindex.
	NoRobots bool
	// Open routes answer strangers even under auth.required. Each tells nothing of the pages, or checks a secret of its own.
	Open bool
	// DaemonOnly routes need the store, the journal or the crawler. A replica serves all the others.
	DaemonOnly bool
}

func (r route) method() string  { return cmp.Or(r.Method, http.MethodGet) }
func (r route) pattern() string { return r.method() + " " + r.Path }
