// Package source holds what an operator can say about a site, feed, sitemap or folder to follow.
//
// A new setting is a field of Config and a row of Options. The flags of `add`, the console's form, the list of
// sources and the merging of a repeated `add` are all made from those rows.
package source

import (
	"errors"
	"fmt"
	"strings"

	"freshet/crawl/extract"
	"freshet/crawl/source/credentials"
	"freshet/internal/page"
	"freshet/internal/rights"
	"freshet/internal/weburl"
)

// Config is a source and its settings.
type Config struct {
	URL string `json:"url"`
	// Folder, if set, is the directory on the server whose files are the pages under URL.
	Folder    string   `json:"folder,omitempty"`
	Trusted   bool     `json:"trusted,omitempty"`
	Own       bool     `json:"own,omitempty"`
	Aggregate bool     `json:"aggregate,omitempty"`
	Relay     bool     `json:"relay,omitempty"`
	Include   []string `json:"include,omitempty"`
	Exclude   []string `json:"exclude,omitempty"`
	// Options reach the extractor whole, whether a page is crawled, pushed, checked or imported.
	extract.Options
	Budget     int    `json:"budget,omitempty"`
	Collection string `json:"collection,omitempty"`
	// Allow and Public decide the Audience.
	Allow  []string `json:"allow,omitempty"`
	Public bool     `json:"public,omitempty"`
	// IgnoreRobots overrules the Disallow lines of an own server's robots.txt.
	IgnoreRobots bool `json:"ignore-robots,omitempty"`
	// SignIn says how it signs in, if it does. HadCredentials outlasts them, as the pages that were read with them do.
	SignIn         credentials.Method `json:"sign_in,omitempty"`
	HadCredentials bool               `json:"had_credentials,omitempty"`

	// Edit belongs to a request, and is never stored.
	Edit Edit `json:"edit,omitzero"`
}

// Options has a row for each setting of Config, in the order in which they are shown.
var Options = []Option{
	{
		Name: "folder", Value: textAt(func(c *Config) *string { return &c.Folder }), check: checkFolderPath, Local: true, keepsPages: true,
		Usage: "read its pages from this `directory`", Label: "Folder",
	},
	{
		Name: "trusted", Value: switchAt(func(c *Config) *bool { return &c.Trusted }),
		Usage: "make its pages searchable at once, by the fast path",
		Label: "Trusted", Hint: "Its pages are searchable at once, by the fast path.", Common: true,
	},
	{
		Name: "own", Value: switchAt(func(c *Config) *bool { return &c.Own }),
		Usage: "the server is yours: pause between requests only if it asks for that",
		Label: "My own server", Hint: "No pause but those that it asks for. Only for a private address, or after `freshet verify`.", Common: true,
	},
	{
		Name: "render", Value: switchAt(func(c *Config) *bool { return &c.Render }),
		Usage: "read its pages in a browser, for a site that needs JavaScript",
		Label: "Read in a browser", Hint: "For a site that shows its text only with JavaScript. It needs Chromium.", Common: true,
	},
	{
		Name: "collection", Value: scalarAt(Text, func(c *Config) *string { return &c.Collection }, collectionName), keepsPages: true,
		Usage: "file its pages under a collection with this `name`, such as a version or a product",
		Label: "Collection", Hint: "Such as a version or a product. Visitors can search one at a time.", Example: "v2", Common: true,
	},
	{
		Name: "allow", Value: listAt(func(c *Config) *[]string { return &c.Allow }), check: rights.CheckGroup, keepsPages: true,
		Usage: "show its pages only to this `group`, or with '*' to all who are signed in; may be repeated",
		Label: "Show only to these groups", Hint: "One group on each line, or `*` for all who are signed in.", Example: "staff", Common: true,
	},
	{
		Name: "public", Value: switchAt(func(c *Config) *bool { return &c.Public }), keepsPages: true,
		Usage: "show its pages to everyone, even if it is a folder or has credentials",
		Label: "Public", Hint: "Everyone may find its pages, even if it is a folder or has credentials.",
	},
	{
		Name: "aggregate", Value: switchAt(func(c *Config) *bool { return &c.Aggregate }),
		Usage: "this feed covers all the blogs of a server: poll it instead of their own feeds",
		Label: "Aggregated feed", Hint: "One feed for all the blogs of a server, to poll in their place.",
	},
	{
		Name: "relay", Value: switchAt(func(c *Config) *bool { return &c.Relay }), keepsPages: true,
		Usage: "pass its feed's new entries on to the subscribers of our WebSub hub",
		Label: "Relay", Hint: "Pass its feed’s new entries on to the subscribers of this hub.",
	},
	{
		Name: "include", Value: listAt(func(c *Config) *[]string { return &c.Include }), check: checkPattern,
		Usage: "take only pages that match a `pattern`, such as /manual/; may be repeated",
		Label: "Take only pages that match", Hint: "One pattern on each line.", Example: "/manual/",
	},
	{
		Name: "exclude", Value: listAt(func(c *Config) *[]string { return &c.Exclude }), check: checkPattern,
		Usage: "leave out pages that match a `pattern`, such as *.pdf$; may be repeated",
		Label: "Leave out pages that match", Hint: "One pattern on each line.", Example: "*.pdf$",
	},
	{
		Name: "select", Value: textAt(func(c *Config) *string { return &c.Select }), check: extract.CheckSelector,
		Usage: "a CSS `selector` for the main text",
		Label: "CSS selector for the main text", Example: "article",
	},
	{
		Name: "omit", Value: textAt(func(c *Config) *string { return &c.Omit }), check: extract.CheckSelector,
		Usage: "a CSS `selector` for what to leave out of the text",
		Label: "CSS selector for what to leave out of the text", Example: ".comments",
	},
	{
		Name: "lang", Value: textAt(func(c *Config) *string { return &c.Lang }), check: extract.CheckLanguage,
		Usage: "the language of its pages that name none, as a `code` such as de",
		Label: "Language of pages that name none", Example: "de",
	},
	{
		Name: "budget", Value: numberAt(func(c *Config) *int { return &c.Budget }), check: checkBudget,
		Usage: "the most `pages` to take (default crawl.page_budget)",
		Label: "The most pages to take", Hint: "Without it, `crawl.page_budget` holds.",
	},
	{
		Name: "ignore-robots", Value: switchAt(func(c *Config) *bool { return &c.IgnoreRobots }),
		Usage: "with --own: fetch what its robots.txt forbids, on the record",
		Label: "Overrule robots.txt", Hint: "Only for your own server. The audit and the report count these requests.",
	},
	{
		Name: "ignore-noindex", Value: switchAt(func(c *Config) *bool { return &c.IgnoreNoIndex }),
		Usage: "with --own: index and follow pages that are marked noindex or nofollow, on the record",
		Label: "Overrule noindex", Hint: "Only for your own server. The audit and the report count these requests.",
	},
}

func checkPattern(pattern string) error {
	if strings.TrimSpace(pattern) == "" {
		return errors.New("an empty pattern would match every page; write one such as /archive/ or *.pdf$")
	}
	if len(pattern) > weburl.MaxLength {
		return fmt.Errorf("a pattern is longer than any address can be, which is %d bytes", weburl.MaxLength)
	}
	return nil
}

func collectionName(typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	return page.CollectionName(typed)
}

func checkBudget(number string) error {
	if strings.HasPrefix(number, "-") {
		return fmt.Errorf("the budget is %s; give a number of pages", number)
	}
	return nil
}
