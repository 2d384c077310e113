package admin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"freshet/crawl"
	"freshet/crawl/source"
	"freshet/crawl/source/sourcelist"
	"freshet/internal/textfmt"
	"freshet/internal/weburl"
	"freshet/web/admin/describe"
	"freshet/web/admin/health"
)

const sourcesTab = "/admin/sources"

func (s *Server) sourcesTopic() topic {
	return topic{
		pages: []adminPage{
			{Path: sourcesTab, Title: "Sources", Template: "sources", Load: s.sources},
			{Path: "/admin/sources/sites", Local: true, Load: func(exchange) (any, error) { return s.Crawler.Sources.Sites(), nil }},
		},
		actions: []action{
			{
				Path: "/admin/sources/add", Name: "add", Tab: sourcesTab, Title: "Add sources", Button: "Add",
				About: "A site’s scope is its address’s folder. A feed’s is its entries, wherever they are. Adding a source again changes only the settings that are filled in.",
				Fields: append([]field{{Name: "url", Label: "Addresses", Hint: "Sites, feeds or sitemaps, one on each line.",
					Example: "https://example.org/docs/", Control: textArea, Required: true}}, settingFields...),
				Prepare: func(f *form) task { return s.saveSources(f, typedURLs(f), nil, false) },
			},
			{
				Path: "/admin/sources/upload", Name: "add", Tab: sourcesTab, Title: "Upload a list", Button: "Upload and add",
				About: "Every address in the file gets the settings that are filled in below. One that is a source already keeps its others. Lines that cannot be used are named, and the rest are added.",
				Fields: append([]field{{Name: "file", Label: "The list", Hint: "Text with one address on each line, CSV or OPML.",
					Control: fileBox, Required: true}}, settingFields...),
				Prepare: s.uploadSources,
			},
			{
				Path: "/admin/sources/edit", Name: "add", Tab: sourcesTab, Title: "Edit a source", Button: "Save",
				About:   "Its pages are read again under the new settings, and those that no longer match are removed.",
				Fields:  append([]field{{Name: "url", Label: "Source", Control: hidden, Required: true}}, settingFields...),
				Fill:    s.settingsOf,
				Omits:   s.meansNothing,
				Prepare: func(f *form) task { return s.saveSources(f, typedURLs(f), nil, !f.fromScript) },
			},
			{
				Path: "/admin/sources/drop", Name: "drop", Urgent: true, Tab: sourcesTab, Title: "Drop a source", Button: "Drop it",
				Fields:  []field{{Name: "url", Label: "Source", Control: textBox, Required: true}},
				Prepare: s.dropSource,
			},
		},
	}
}

var settingFields = slices.Concat(optionFields(), credentialFields, plainFields("reset", "force", "dry_run"))

func optionFields() (fields []field) {
	controls := map[source.Kind]control{source.Switch: checkBox, source.Text: textBox, source.List: textArea, source.Number: textBox}
	for _, o := range source.Options {
		f := field{Name: o.Name, Label: o.Label, Hint: o.Hint, Example: o.Example, Control: controls[o.Kind], Rare: !o.Common}
		if o.Local {
			f.Control = scriptOnly
		}
		fields = append(fields, f)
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
		if o.Local && !f.local && strings.Join(values, "") != "" {
			f.faultIn(o.Name, "it names a place on the server, so only `freshet add` can set it")
			continue
		}
		for _, value := range values {
			if err := o.Set(&config, value); err != nil {
				f.faultIn(o.Name, err.Error())
			}
		}
	}
	return config
}

func typedURLs(f *form) (urls []string) {
	for _, typed := range f.lines("url") {
		urls = append(urls, f.pageAddress(typed))
	}
	return urls
}

// AddSources adds or edits sources, and has a version built once they have been crawled.
func (s *Server) AddSources(ctx context.Context, configs []source.Config) ([]crawl.Added, error) {
	added, err := s.Crawler.Sources.Add(ctx, configs)
	if err != nil || !slices.ContainsFunc(added, func(a crawl.Added) bool { return !a.Known || a.Changed }) {
		return added, err
	}
	return added, s.Builds.SourcesChanged()
}

// saveSources returns the task that adds or edits sources. Whole says that the form showed all their settings, so that an empty
// field clears its setting.
func (s *Server) saveSources(f *form, urls, skipped []string, whole bool) task {
	settings := typedOptions(f)
	settings.Edit = source.Edit{Reset: whole || f.checked("reset"), Force: f.checked("force") || f.values.Has(confirmed), Remote: !f.local}
	settings.Edit.Credentials, settings.Edit.NoCredentials = typedCredentials(f), f.checked("no_credentials")
	if f.fromScript { // a browser sends its empty fields too
		settings.Edit.Given = slices.Collect(maps.Keys(f.values))
	}
	save := func(ctx context.Context, dryRun bool) ([]crawl.Added, error) {
		all := slices.Repeat([]source.Config{settings}, len(urls))
		for i, url := range urls {
			all[i].URL, all[i].Edit.DryRun = url, dryRun
		}
		if dryRun {
			return s.Crawler.Sources.Add(ctx, all)
		}
		return s.AddSources(ctx, all)
	}
	dryRun := f.checked("dry_run")
	return task{
		Title: "Save " + textfmt.Count(len(urls), "source"), Subject: firstAndMore(urls), Unrecorded: dryRun,
		Confirm: func(ctx context.Context) (question, warning string) {
			if settings.Edit.Credentials != nil { // the question's page would have to carry them
				return "", ""
			}
			results, _ := save(ctx, true) // the task itself meets the same error, and reports it
			if warning = describe.Losses(results); warning != "" {
				question = "Remove these pages?"
			}
			return question, warning
		},
		Run: func(ctx context.Context, _ func(string)) (outcome, error) {
			results, err := save(ctx, dryRun)
			if err != nil {
				return outcome{}, err
			}
			limited := slices.ContainsFunc(results, func(added crawl.Added) bool { return added.Limited })
			o := addedOutcome(results).noteIf(limited && !s.CanSignIn(),
				"Nobody will find its pages, because no sign-in is set up. "+health.SetUpSignIn+"; or add it again with `--public`.")
			o.Notes = append(o.Notes, skipped...)
			if !dryRun && (limited || slices.ContainsFunc(results, func(added crawl.Added) bool { return added.Known && added.Changed })) {
				o = s.naming(o, s.Replicas.Confirm(ctx), "still show the pages as before")
			}
			return o, nil
		},
	}
}

func firstAndMore(urls []string) string {
	if len(urls) > 1 {
		return fmt.Sprintf("%s and %d more", urls[0], len(urls)-1)
	}
	return strings.Join(urls, "")
}

func addedOutcome(results []crawl.Added) outcome {
	o, advice := outcome{Result: results}, ""
	for _, added := range results {
		switch {
		case !added.Known:
			o.Lines = append(o.Lines, "Added "+added.URL)
		case added.MovedTo != "":
			o.Lines = append(o.Lines, "Following "+added.URL+" to "+added.MovedTo)
		case added.Lost > 0:
			o.Lines = append(o.Lines, fmt.Sprintf("Updated %s, and removed %s", added.URL, textfmt.Count(added.Lost, "page")))
		case added.Changed:
			o.Lines = append(o.Lines, "Updated "+added.URL)
		default:
			o.Lines = append(o.Lines, "Already following "+added.URL)
		}
		if added.Audience != "" {
			o.Lines[len(o.Lines)-1] += ", for " + added.Audience
		}
		if added.Warning != "" {
			advice = "Note: " + added.Warning + "."
		} else if added.Refiled {
			advice = "Its pages change their collection with the next build. The daemon starts one now; without it, run `freshet build`."
		} else if advice == "" && (!added.Known || added.Changed && added.Audience == "") { // rights hold at once
			advice = "Nothing is fetched until the daemon's next run, or `freshet crawl`."
		}
	}
	return o.noteIf(advice != "", advice)
}

func (s *Server) uploadSources(f *form) task {
	urls, skipped, err := sourcelist.URLs(f.fileName, f.file)
	t := s.saveSources(f, urls, skipped, false)
	t.Confirm = nil // the answer could not carry the file again
	f.complain(err)
	if err != nil && len(skipped) > 0 {
		f.complain(errors.New(strings.Join(skipped, "\n")))
	}
	return t
}

// settingsOf fills the form with the present settings of the source that the query names.
func (s *Server) settingsOf(query url.Values) (url.Values, error) {
	list, err := s.Crawler.Status.Sources()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(list.Sources, func(s crawl.Source) bool { return s.URL == query.Get("url") })
	if i < 0 {
		return nil, problemf(http.StatusNotFound, "%q is not a source. Choose one from the list of sources.", query.Get("url"))
	}
	values := url.Values{"url": {list.Sources[i].URL}}
	for _, o := range source.Options {
		if !o.Local {
			values[o.Name] = o.Get(list.Sources[i].Config)
		}
	}
	return values, nil
}

// meansNothing reports whether a field is about requests, and the source that is being edited a folder.
func (s *Server) meansNothing(values url.Values, f field) bool {
	return f.Name != "url" && !source.FitsFolder(f.Name) && s.Crawler.Sources.IsFolder(values.Get("url"))
}

func (s *Server) dropSource(f *form) task {
	typed := f.text("url")
	return task{
		Title: "Drop " + weburl.WithoutCredentials(typed), Subject: validAddress(typed),
		Confirm: ask("Drop "+typed+"?", "Its pages leave the results at once and are deleted. Getting them back takes a new crawl."),
		Run: func(ctx context.Context, _ func(string)) (outcome, error) {
			dropped, err := s.Crawler.Sources.Drop(typed)
			if err != nil {
				return outcome{}, err
			}
			s.Subscriber.Wake()
			if err := s.Releaser.CatchUp(ctx); err != nil {
				return outcome{}, err
			}
			o := did(dropped, "Dropped %s and its %s", dropped.URL, textfmt.Count(dropped.Pages, "page"))
			return s.naming(o, s.Replicas.Confirm(ctx), "still show the pages"), nil
		},
	}
}

// validAddress is empty for what is not an address, since a mistyped one may hold a password.
func validAddress(typed string) string {
	url, err := weburl.CompletePage(typed)
	if err != nil {
		return ""
	}
	return url
}
