package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/config"
	"freshet/internal/i18n"
	"freshet/transparency"
	"freshet/web/brand"
)

// Publication is all that the transparency pages show.
type Publication struct {
	Record transparency.RemovalLog
	Index  transparency.Index
	// Open are the reports of Index.Open.
	Open []transparency.Report
	// Zone is the name of the time zone.
	Zone  string
	Brand brand.Brand
}

// NewPublication first freezes what is due, for an installation that is run from the command line alone.
func NewPublication(ctx context.Context, reporter *transparency.Reporter, c config.Config) (p Publication, err error) {
	if p.Brand, err = brand.Load(c); err != nil {
		return p, err
	}
	if err := reporter.Publish(ctx); err != nil {
		return p, err
	}
	p.Zone = c.Timezone.String()
	public := transparency.NewPublic(reporter)
	if p.Record, err = public.RemovalLog(ctx); err != nil {
		return p, err
	}
	if p.Index, err = public.Index(ctx); err != nil {
		return p, err
	}
	for _, month := range p.Index.Open {
		report, err := public.Report(ctx, transparency.Name{Month: month})
		if err != nil {
			return p, err
		}
		p.Open = append(p.Open, report)
	}
	return p, nil
}

// frontPage is written only into a folder that has none, since the folder may be the root of another site.
const frontPage = "/index.html"

// Export writes the pages into dir as a static site, with relative links, and returns the number of files.
func (p Publication) Export(dir string) (int, error) {
	files, err := p.files()
	if err != nil {
		return 0, err
	}
	if _, err := os.Stat(dir + frontPage); err == nil {
		delete(files, frontPage)
	}
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		page, isPage := strings.CutSuffix(filepath.Join(dir, name), ".html")
		if info, err := os.Stat(page); isPage && err == nil && info.IsDir() {
			return 0, fmt.Errorf("a static server would show the folder %s in place of %s.html; move that folder, or export somewhere else", page, page)
		}
	}
	for _, name := range names {
		if err := publishFile(filepath.Join(dir, name), files[name]); err != nil {
			return 0, fmt.Errorf("export the reports: %w", err)
		}
	}
	return len(files), nil
}

// publishFile lets a web server that runs as another user read the file.
func publishFile(path string, body []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := atomicfile.WriteBytes(path, body); err != nil {
		return err
	}
	return os.Chmod(path, 0o644)
}

// files gives the site's files by their paths.
func (p Publication) files() (map[string][]byte, error) {
	zone, err := time.LoadLocation(p.Zone)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	add := func(name string, body []byte, failure error) { files[name], err = body, errors.Join(err, failure) }
	addJSON := func(name string, value any) {
		body, failure := json.MarshalIndent(value, "", "  ")
		add(name, append(body, '\n'), failure)
	}
	addJSON(recordPath+".json", p.Record)
	for _, name := range []string{"freshet.css", "icon.svg"} {
		add(archivePath+name, assets()[name].body, nil)
	}
	for _, f := range p.Brand.Files.All() {
		add(archivePath+f.Name, f.Body, nil)
	}
	for route, report := range p.reports() {
		addJSON(route+".json", report)
		add(route+".csv", report.CSV(), nil)
	}
	for _, locale := range i18n.All {
		p.addPages(newViews(links{}, p.Brand, nil, locale, zone), add)
	}
	return files, err
}

// reports gives each revision by its route, and the latest also by its month's.
func (p Publication) reports() map[string]transparency.Report {
	all := map[string]transparency.Report{}
	for _, report := range slices.Backward(slices.Concat(p.Open, p.Index.Frozen)) { // the latest revision is listed first
		all[archivePath+report.Name().String()], all[archivePath+string(report.Month)] = report, report
	}
	return all
}

// addPages adds the pages and the feed of one language.
func (p Publication) addPages(views *views, add func(name string, body []byte, failure error)) {
	names, top, deep := exportedLinks("", views.locale), exportedLinks(".", views.locale), exportedLinks("../..", views.locale)
	addPage := func(route string, links reportLinks, page view) {
		var body bytes.Buffer
		f := views.frame(page, func(l i18n.Locale) string { return exportedLinks(links.root, l).Page(route) })
		if route == "/" {
			f.Languages = nil // it is in English only, and leads to pages that are not
		}
		err := views.pages[page.Template].ExecuteTemplate(&body, "exported", f)
		add(names.Page(route), body.Bytes(), err)
	}
	if names.Page("/") == frontPage {
		addPage("/", top, view{Template: "reports-front", Title: i18n.New("page.transparency"), Data: archiveData{Links: top}})
	}
	addPage(recordPath, top, recordView(p.Record, top))
	addPage(archivePath, deep, archiveView(p.Index, deep))
	for route, report := range p.reports() {
		addPage(route, deep, reportView(report, p.Index, deep))
	}
	feed, err := reportFeed(p.Index, views.locale, deep)
	add(names.Feed(), feed, err)
}
