package admin

import (
	"cmp"
	"errors"
	"time"

	"freshet/cmd/freshet/daemon"
	"freshet/serve/release"
	"freshet/web/admin/describe"
)

// pathActions move pages along the path, or back.
var pathActions = []action{
	{
		Path: "/admin/crawl", Tab: home, Title: "Crawl", Button: "Crawl now",
		About: "Makes one run. It ends when nothing is due or when its time is up, and the next run goes on from there.",
		Fields: []field{
			{Name: "all", Label: "Visit everything again", Hint: "Makes every known URL, feed and robots.txt due. No pause is shortened.", Control: checkBox},
			{Name: "for", Label: "Stop after", Hint: "Ten minutes, unless you say otherwise.", Example: "10m", Control: textBox},
		},
		Prepare: crawlNow,
	},
	{
		Path: "/admin/resume", Tab: home, Title: "Resume crawling", Button: "Resume",
		About:  "The crawler halts when its audit finds a request that broke a site’s rules. `freshet audit` shows the request.",
		Fields: []field{{Name: "note", Label: "The cause and the remedy", Hint: "This goes on the public record.", Control: textBox, Required: true}},
		Prepare: func(f *form) task {
			return doing("Resume crawling", daemon.Resume, f.text("note"), describe.Resumed)
		},
	},
	{
		Path: "/admin/build", Tab: versionsTab, Title: "Build a version", Button: "Build",
		About: "Builds a version from the stored pages and runs the gates on it. If one refuses, the live version stays.",
		Fields: []field{
			{Name: "force", Label: "Force the release", Hint: "Release it even if a gate other than integrity refuses.", Control: checkBox},
			{Name: "note", Label: "Note", Hint: "Why, for the record. A forced release needs one.", Control: textBox},
		},
		Prepare: build,
	},
	{
		Path: "/admin/rollback", Tab: versionsTab, Title: "Roll back", Button: "Roll back",
		About:   "Swaps the live version and the standby.",
		Fields:  []field{{Name: "to", Label: "Standby", Control: hidden}},
		Prepare: rollBack,
	},
}

func crawlNow(f *form) task {
	length, err := time.ParseDuration(cmp.Or(f.text("for"), "10m"))
	if err != nil || length <= 0 {
		f.faultIn("for", "give a length of time such as 30s or 2h")
	}
	order := daemon.CrawlOrder{All: f.checked("all"), For: length}
	return task{Title: "Crawl", Run: func(c caller) (outcome, error) {
		summary, err := ask(c, daemon.Crawl, order)
		return outcome{Outcome: describe.Crawled(summary, err), Result: summary}, err
	}}
}

func build(f *form) task {
	request := release.Request{Force: f.checked("force"), Note: f.text("note")}
	t := task{Title: "Build", Run: func(c caller) (outcome, error) {
		built, err := ask(c, daemon.Build, request)
		o := outcome{Version: built.Version}
		if built.Version != "" {
			o.Result = built
		}
		if err == nil {
			o.Outcome = describe.Released(built)
		}
		return o, err
	}}
	if request.Force {
		if request.Note == "" {
			f.faultIn("note", "a forced release goes on the record, so say why")
		}
		t.Question = "Release a version whatever the gates say?"
		t.Warning = "Visitors will search it even if it has lost pages or answers slowly. The public record shows it as forced, with your note: " + request.Note
	}
	return t
}

// rollBack goes only to the version that was offered, since an old page or a second click would undo the rollback.
func rollBack(f *form) task {
	offered := f.text("to")
	t := doing("Roll back", daemon.Rollback, daemon.None{}, describe.RolledBack)
	swap := t.Run
	t.Question = "Roll back to " + cmp.Or(offered, "the standby version") + "?"
	t.Warning = "Removed pages stay removed and fresh ones stay findable. Scheduled releases are then held until you build by hand."
	t.Run = func(c caller) (outcome, error) {
		now, err := ask(c, daemon.Glance, daemon.None{})
		if err == nil && offered != "" && (now.Standby == nil || *now.Standby != offered) {
			err = errors.New("version " + offered + " is no longer the standby, so nothing was switched")
		}
		if err != nil {
			return outcome{}, err
		}
		return swap(c)
	}
	return t
}
