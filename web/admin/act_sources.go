package admin

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"freshet/cmd/freshet/daemon"
	"freshet/crawl"
	"freshet/crawl/check"
	"freshet/crawl/source"
	"freshet/crawl/source/sourcelist"
	"freshet/internal/textfmt"
	"freshet/web/admin/describe"
)

var sourceActions = []action{
	{
		Path: "/admin/sources/add", Tab: sourcesTab, Title: "Add sources", Button: "Add",
		About: "A site’s scope is its address’s folder. A feed’s is its entries, wherever they are. Adding a source again changes only the settings that are filled in.",
		Fields: append([]field{{Name: "url", Label: "Addresses", Hint: "Sites, feeds or sitemaps, one on each line.",
			Example: "https://example.org/docs/", Control: textArea, Required: true}}, settingFields...),
		Prepare: func(f *form) task { return add(f, typedURLs(f), nil, false) },
	},
	{
		Path: "/admin/sources/upload", Tab: sourcesTab, Title: "Upload a list", Button: "Upload and add",
		About: "Every address in the file gets the settings that are filled in below. One that is a source already keeps its others. Lines that cannot be used are named, and the rest are added.",
		Fields: append([]field{{Name: "file", Label: "The list", Hint: "Text with one address on each line, CSV or OPML.",
			Control: fileBox, Required: true}}, settingFields...),
		Prepare: func(f *form) task {
			urls, skipped, err := sourcelist.URLs(f.fileName, f.file)
			t := add(f, urls, skipped, false)
			t.Ask = nil // the answer could not carry the file again
			f.complain(err)
			if err != nil && len(skipped) > 0 {
				f.complain(fmt.Errorf("%s", strings.Join(skipped, "\n")))
			}
			return t
		},
	},
	{
		Path: "/admin/sources/edit", Tab: sourcesTab, Title: "Edit a source", Button: "Save",
		About:  "Its pages are read again under the new settings, and those that no longer match are removed.",
		Fields: append([]field{{Name: "url", Label: "Source", Control: hidden, Required: true}}, settingFields...),
		Fill:   settingsOf, Prepare: func(f *form) task { return add(f, typedURLs(f), nil, !f.fromScript) },
	},
	{
		Path: "/admin/sources/drop", Tab: sourcesTab, Title: "Drop a source", Button: "Drop it",
		Fields: []field{{Name: "url", Label: "Source", Control: textBox, Required: true}},
		Prepare: func(f *form) task {
			source := f.text("url")
			t := doing("Drop "+source, daemon.Drop, source, describe.Dropped)
			t.Question, t.Warning = "Drop "+source+"?", "Its pages leave the results at once and are deleted. Getting them back takes a new crawl."
			return t
		},
	},
	{
		Path: "/admin/check", Tab: sourcesTab, Title: "Test a URL", Button: "Fetch and read it",
		About: "Shows how the crawler reads a page, PDF, feed, sitemap or robots.txt. It is fetched under robots.txt and the usual pauses, and nothing is indexed.",
		Fields: []field{
			{Name: "url", Label: "Address", Example: "https://example.org/feed.xml", Control: textBox, Required: true},
			{Name: "test", Label: "For a robots.txt, the address to test against it", Control: textBox, Rare: true},
			{Name: "agent", Label: "Show the rules for another crawler", Example: "Googlebot", Control: textBox, Rare: true},
		},
		Prepare: checkURL,
	},
}

var settingFields = append(optionFields(), field{Name: "reset", Control: scriptOnly}, field{Name: "force", Control: scriptOnly})

func optionFields() (fields []field) {
	controls := map[source.Kind]control{source.Switch: checkBox, source.Text: textBox, source.List: textArea, source.Number: textBox}
	for _, o := range source.Options {
		fields = append(fields, field{Name: o.Name, Label: o.Label, Hint: o.Hint, Example: o.Example, Control: controls[o.Kind], Rare: !o.Common})
	}
	return fields
}

// typedOptions reads the fields that optionFields makes.
func typedOptions(f *form) (config source.Config) {
	for _, o := range source.Options {
		values := []string{f.text(o.Name)}
		if o.Kind == source.List {
			values = f.lines(o.Name)
		}
		for _, value := range values {
			if err := o.Set(&config, value); err != nil {
				f.faultIn(o.Name, err.Error())
			}
		}
	}
	return config
}

// doing is the task of one operation, whose answer tell puts into words.
func doing[In, Out any](title string, op daemon.Operation[In, Out], in In, tell func(Out) describe.Outcome) task {
	return task{Title: title, Run: func(c caller) (outcome, error) {
		out, err := ask(c, op, in)
		if err != nil {
			return outcome{}, err
		}
		return outcome{Outcome: tell(out), Result: out}, nil
	}}
}

func typedURLs(f *form) (urls []string) {
	for _, typed := range f.lines("url") {
		urls = append(urls, f.address(typed))
	}
	return urls
}

// add saves sources. Whole says that the form has shown all their settings, so an empty field clears one.
func add(f *form, urls, skipped []string, whole bool) task {
	settings := typedOptions(f)
	settings.Edit = source.Edit{Reset: whole || f.checked("reset"), Force: f.checked("force") || f.values.Has(confirmed)}
	if f.fromScript { // a browser sends its empty fields too
		settings.Edit.Given = slices.Collect(maps.Keys(f.values))
	}
	additions := func(dryRun bool) []source.Config {
		all := make([]source.Config, len(urls))
		for i, url := range urls {
			all[i] = settings
			all[i].URL, all[i].Edit.DryRun = url, dryRun
		}
		return all
	}
	t := doing("Save "+textfmt.Count(len(urls), "source"), daemon.Add, additions(false), func(added []crawl.Added) describe.Outcome {
		told := describe.Added(added)
		told.Notes = append(told.Notes, skipped...)
		return told
	})
	t.Ask = func(c caller) (question, warning string) {
		results, _ := ask(c, daemon.Add, additions(true)) // the task itself meets the same error, and reports it
		if warning = describe.Losses(results); warning != "" {
			question = "Remove these pages?"
		}
		return question, warning
	}
	return t
}

// settingsOf fills the form with the present settings of the source that the query names.
func settingsOf(c caller, query url.Values) (url.Values, error) {
	list, err := ask(c, daemon.Sources, daemon.None{})
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(list.Sources, func(s crawl.Source) bool { return s.URL == query.Get("url") })
	if i < 0 {
		return nil, problemf(http.StatusNotFound, "%q is not a source. Choose one from the list of sources.", query.Get("url"))
	}
	s := list.Sources[i]
	values := url.Values{"url": {s.URL}}
	for _, o := range source.Options {
		values[o.Name] = o.Get(s.Addition)
	}
	return values, nil
}

func checkURL(f *form) task {
	order := check.Request{Target: f.address(f.text("url")), Agent: f.text("agent")}
	if typed := f.text("test"); typed != "" {
		order.URL = f.address(typed)
	}
	return task{Title: "Test " + order.Target, Run: func(c caller) (outcome, error) {
		reading, err := ask(c, daemon.Check, order)
		if err != nil {
			return outcome{}, err
		}
		facts := describe.Reading(reading, order.Target)
		if reading.Page != nil && reading.Page.Text != "" {
			facts = append(facts, describe.Fact{Label: "It begins", Text: fmt.Sprintf("%.1200s", reading.Page.Text)})
		}
		return outcome{Facts: facts, Result: reading}, nil
	}}
}
