// Package bookindex turns the general index of a Sphinx manual into queries with labels, and scores hits against them.
// It reads the manual by itself, so that Freshet's extractor has no say in what counts as right.
package bookindex

import (
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/PuerkitoBio/goquery"
)

// Query is an entry of the index. Its labels are the places that the entry leads to, such as "library/os.html#os.stat".
type Query struct {
	Text   string
	Labels []string
}

// remark is what the index adds to a name: "() (in module os)".
var remark = regexp.MustCompile(`(\(\))?( \(.*\))?$`)

// Read returns the entries twice, each time in order of text: as they are written, and without their remarks.
// A subentry is joined to its entry. Entries that then read the same are one query, with the labels of them all.
func Read(index io.Reader) (written, names []Query, err error) {
	doc, err := goquery.NewDocumentFromReader(index)
	if err != nil {
		return nil, nil, err
	}
	byText, byName := map[string][]string{}, map[string][]string{}
	for _, entry := range doc.Find("table.indextable li").EachIter() {
		text := ownText(entry)
		if parent := entry.ParentsFiltered("li"); parent.Length() > 0 {
			text = remark.ReplaceAllString(ownText(parent), "$1") + " " + text
		}
		name := remark.ReplaceAllString(text, "")
		if !strings.ContainsFunc(name, unicode.IsLetter) {
			continue
		}
		for _, link := range entry.ChildrenFiltered("a[href]").EachIter() {
			href := link.AttrOr("href", "")
			byText[text], byName[name] = append(byText[text], href), append(byName[name], href)
		}
	}
	return sorted(byText), sorted(byName), nil
}

// ownText returns an entry's words, which are its first link or stand before its subentries.
func ownText(entry *goquery.Selection) string {
	for _, child := range entry.Contents().EachIter() {
		if text := strings.Join(strings.Fields(child.Text()), " "); text != "" {
			return text
		}
	}
	return ""
}

func sorted(labels map[string][]string) (queries []Query) {
	for _, text := range slices.Sorted(maps.Keys(labels)) {
		queries = append(queries, Query{text, labels[text]})
	}
	return queries
}
