package feed

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/mmcdole/gofeed/atom"
	ext "github.com/mmcdole/gofeed/extensions"
	"github.com/mmcdole/gofeed/rss"

	"freshet/crawl/internal/laxml"
)

// parseXML reads RSS and Atom. No other file knows gofeed's types.
func parseXML(text, url string) (Feed, error) {
	root, ok := laxml.Root(text, roots...)
	if !ok || formatOf(root) == "" {
		return Feed{}, errNotFeed
	}
	t := rewriter{format: formatOf(root), space: root.Space, url: url}
	t.copyRoot(root)
	read := readRSS
	if t.format == Atom {
		read = readAtom
	}
	tooLarge := t.full()
	f, err := read(&t.out)
	f.Format = t.format
	switch {
	case err != nil:
		return Feed{}, fmt.Errorf("broken %s feed: %w", t.format, err)
	case errors.As(root.Err(), &f.Stopped):
		f.Damage = f.Stopped.Error()
	case tooLarge:
		f.Damage = "the document is too large to be read in full"
	case root.Repaired():
		f.Damage = "the document is not well-formed XML"
	}
	return f, nil
}

func readRSS(tidy io.Reader) (Feed, error) {
	doc, err := new(rss.Parser).Parse(tidy)
	if err != nil {
		return Feed{}, err
	}
	f := Feed{
		Title: plainText(cmp.Or(doc.Title, value(doc.Extensions, "dc", "title")), maxTitle),
		Link:  cmp.Or(doc.Links...),
		Hints: Hints{MinInterval: parseTTL(doc.TTL), SkipHours: parseHours(doc.SkipHours), SkipDays: parseDays(doc.SkipDays)},
	}
	f.takeLinks(extensionLinks(doc.Extensions))
	f.takeExtensions(doc.Extensions)
	for _, item := range doc.Items {
		x := item.Extensions
		e := Entry{
			URL:     cmp.Or(value(x, "feedburner", "origlink"), cmp.Or(item.Links...), extensionLinks(x).page()),
			Title:   plainText(cmp.Or(item.Title, value(x, "dc", "title")), maxTitle),
			Summary: plainText(cmp.Or(item.Description, value(x, "dc", "description"), item.Custom["summary"]), maxSummary),
			HTML:    item.Content,
		}
		if guid := item.GUID; guid != nil {
			e.ID = guid.Value
			if e.URL == "" && guid.IsPermalink != "false" {
				e.URL = resolvePage("", guid.Value)
			}
		}
		for _, file := range item.Enclosures {
			e.enclose(file.URL, file.Type, file.Length)
		}
		e.encloseLinks(extensionLinks(x))
		if item.Source != nil {
			e.Source = item.Source.URL
		}
		e.setDates(
			cmp.Or(item.PubDate, value(x, "atom", "published"), dublinCoreDate(x), item.Custom["published"]),
			cmp.Or(value(x, "atom", "updated"), value(x, "dc", "modified"), item.Custom["updated"]))
		f.Entries = append(f.Entries, e)
	}
	return f, nil
}

func readAtom(tidy io.Reader) (Feed, error) {
	doc, err := new(atom.Parser).Parse(tidy)
	if err != nil {
		return Feed{}, err
	}
	f := Feed{Title: plainText(doc.Title, maxTitle)}
	f.takeLinks(atomLinks(doc.Links))
	f.takeExtensions(doc.Extensions)
	for _, entry := range doc.Entries {
		id := value(entry.Extensions, "atom", "id")
		e := Entry{
			ID:      id,
			URL:     cmp.Or(value(entry.Extensions, "feedburner", "origlink"), atomLinks(entry.Links).page(), resolvePage("", id)),
			Title:   plainText(entry.Title, maxTitle),
			Summary: plainText(entry.Summary, maxSummary),
		}
		if entry.Content != nil {
			e.HTML = entry.Content.Value
		}
		if entry.Source != nil {
			e.Source = atomLinks(entry.Source.Links).first("self")
		}
		e.encloseLinks(atomLinks(entry.Links))
		e.setDates(cmp.Or(entry.Published, dublinCoreDate(entry.Extensions)), entry.Updated)
		f.Entries = append(f.Entries, e)
	}
	return f, nil
}

func (f *Feed) takeExtensions(x ext.Extensions) {
	period := parsePeriod(value(x, "sy", "updateperiod"), value(x, "sy", "updatefrequency"))
	f.Hints.MinInterval = max(f.Hints.MinInterval, period)
	f.Self = cmp.Or(value(x, "atom", "self"), f.Self)
	f.Complete = len(x["fh"]["complete"]) > 0
	for _, deleted := range x["at"]["deleted-entry"] {
		when, _ := ParseDate(deleted.Attrs["when"])
		if id := deleted.Attrs["ref"]; id != "" && !when.IsZero() && len(f.Deleted) < maxEntries {
			f.Deleted = append(f.Deleted, Tombstone{ID: id, When: when})
		}
	}
}

func value(x ext.Extensions, prefix, name string) string {
	if found := x[prefix][name]; len(found) > 0 {
		return found[0].Value
	}
	return ""
}

func dublinCoreDate(x ext.Extensions) string {
	return cmp.Or(value(x, "dc", "issued"), value(x, "dc", "date"), value(x, "dc", "created"))
}

func atomLinks(from []*atom.Link) (ls links) {
	for _, l := range from {
		ls = append(ls, link{rel: l.Rel, mediaType: l.Type, url: l.Href, length: l.Length})
	}
	return ls
}

func extensionLinks(x ext.Extensions) (ls links) {
	for _, l := range x["atom"]["link"] {
		ls = append(ls, link{rel: l.Attrs["rel"], mediaType: l.Attrs["type"], url: l.Attrs["href"], length: l.Attrs["length"]})
	}
	return ls
}
