package syndicate

import (
	"cmp"
	"encoding/json"
)

type jsonFeed struct {
	Version     string     `json:"version"`
	Title       string     `json:"title"`
	Description string     `json:"description"`
	Home        string     `json:"home_page_url"`
	Self        string     `json:"feed_url"`
	Next        string     `json:"next_url,omitempty"`
	Hubs        []jsonHub  `json:"hubs"`
	Items       []jsonItem `json:"items"`
}

type jsonHub struct {
	Type string `json:"type"`
	URL  string `json:"url"`
}

type jsonItem struct {
	ID        string     `json:"id"`
	URL       string     `json:"url"`
	Title     string     `json:"title"`
	Text      string     `json:"content_text"`
	HTML      string     `json:"content_html,omitempty"`
	Published string     `json:"date_published"`
	Modified  string     `json:"date_modified"`
	Source    jsonSource `json:"_source,omitzero"`

	Attachments []jsonAttachment `json:"attachments,omitempty"`
}

type jsonAttachment struct {
	URL  string `json:"url"`
	Type string `json:"mime_type"`
	Size int64  `json:"size_in_bytes,omitempty"`
}

// jsonSource is an extension: JSON Feed has no counterpart of <source>.
type jsonSource struct {
	Feed string `json:"feed_url"`
}

func (f Feed) json() ([]byte, error) {
	feed := jsonFeed{
		Version: "https://jsonfeed.org/version/1.1", Title: f.Title, Description: f.Description,
		Home: f.Home, Self: f.Self, Next: f.Next, Items: []jsonItem{},
	}
	for _, hub := range f.Hubs {
		feed.Hubs = append(feed.Hubs, jsonHub{"WebSub", hub})
	}
	for _, item := range f.Items {
		entry := jsonItem{
			ID: item.ID, URL: item.URL, Title: item.title(), Text: item.Summary, HTML: item.HTML,
			Published: stamp(cmp.Or(item.Published, item.Updated)), Modified: stamp(item.modified()), Source: jsonSource{item.Source},
		}
		for _, file := range item.Enclosures {
			entry.Attachments = append(entry.Attachments, jsonAttachment{file.URL, file.mediaType(), file.Length})
		}
		feed.Items = append(feed.Items, entry)
	}
	body, err := json.MarshalIndent(feed, "", "  ")
	return append(body, '\n'), err
}
