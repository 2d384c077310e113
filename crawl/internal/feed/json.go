package feed

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"strings"
)

// jsonFeed is JSON Feed 1.1. gofeed's own type has no hubs.
type jsonFeed struct {
	Version     string
	Title       string
	HomePageURL string `json:"home_page_url"`
	FeedURL     string `json:"feed_url"`
	NextURL     string `json:"next_url"`
	Expired     bool
	// Arrays, unlike slices, bound what a stranger makes us allocate.
	Hubs  [maxHubs]struct{ Type, URL string }
	Items [maxEntries + 1]*struct {
		ID                  json.RawMessage // a string, or a number to be taken as one
		URL, Title, Summary string
		ContentHTML         string `json:"content_html"`
		ContentText         string `json:"content_text"`
		DatePublished       string `json:"date_published"`
		DateModified        string `json:"date_modified"`
		Attachments         [maxEnclosures]*struct {
			URL  string
			Type string          `json:"mime_type"`
			Size json.RawMessage `json:"size_in_bytes"`
		}
	}
}

func parseJSON(text, url string) (Feed, error) {
	var doc jsonFeed
	err := json.Unmarshal([]byte(text), &doc)
	mistyped, _ := errors.AsType[*json.UnmarshalTypeError](err)
	if err != nil && mistyped == nil {
		return Feed{}, fmt.Errorf("not valid JSON: %w", err)
	}
	if !strings.Contains(doc.Version, "jsonfeed.org") {
		return Feed{}, errNotFeed
	}
	url = cmp.Or(url, doc.FeedURL, doc.HomePageURL)
	f := Feed{
		Format: JSON, Title: oneLine(doc.Title, maxTitle), Expired: doc.Expired,
		Link: resolve(url, doc.HomePageURL), Self: linkTarget("self", doc.FeedURL, resolve(url, doc.FeedURL)), Next: resolve(url, doc.NextURL),
	}
	if mistyped != nil {
		f.Damage = fmt.Sprintf("%q has a value of the wrong type", strings.ToLower(mistyped.Field))
	}
	for _, hub := range doc.Hubs {
		if target := resolve(url, hub.URL); target != "" && (strings.EqualFold(hub.Type, "WebSub") || strings.EqualFold(hub.Type, "PubSubHubbub")) {
			f.Hubs = append(f.Hubs, target)
		}
	}
	for _, item := range doc.Items {
		if item == nil {
			continue
		}
		e := Entry{Title: oneLine(item.Title, maxTitle), Summary: oneLine(item.Summary, maxSummary), HTML: item.ContentHTML}
		if json.Unmarshal(item.ID, &e.ID) != nil {
			e.ID = string(item.ID)
		}
		e.URL = cmp.Or(resolvePage(url, item.URL), resolvePage("", e.ID))
		if e.HTML == "" && item.ContentText != "" {
			e.HTML = textHTML(item.ContentText)
		}
		for _, file := range item.Attachments {
			if file != nil {
				e.enclose(resolve(url, file.URL), file.Type, string(file.Size))
			}
		}
		e.setDates(item.DatePublished, item.DateModified)
		f.Entries = append(f.Entries, e)
	}
	return f, nil
}

// textHTML returns plain text as HTML, keeping its lines.
func textHTML(text string) string {
	return strings.ReplaceAll(html.EscapeString(text), "\n", "<br>\n")
}
