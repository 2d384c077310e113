package bookindex

import (
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

// Depth is how many hits are judged.
const Depth = 10

// Scores holds means over the queries.
type Scores struct {
	// MRR is the reciprocal rank of the first labelled page.
	MRR float64
	// InSection is the share of the queries whose first hit links into a labelled section.
	InSection float64
}

// Judge scores hits in one manual.
type Judge struct {
	manual   fs.FS
	sections map[string]map[string]int // by file and anchor
}

// NewJudge returns a judge for the files of a manual.
func NewJudge(manual fs.FS) *Judge { return &Judge{manual, map[string]map[string]int{}} }

// Score takes the hits of each query, written as its labels are.
func (j *Judge) Score(queries []Query, hits [][]string) (s Scores, err error) {
	share := 1 / float64(len(queries))
	for i, q := range queries {
		rank := slices.IndexFunc(hits[i][:min(len(hits[i]), Depth)], func(hit string) bool {
			return slices.ContainsFunc(q.Labels, func(label string) bool { return fileOf(label) == fileOf(hit) })
		})
		if rank >= 0 {
			s.MRR += share / float64(rank+1)
		}
		if rank != 0 {
			continue
		}
		first := hits[i][0]
		sections, err := j.sectionsOf(fileOf(first))
		if err != nil {
			return s, err
		}
		landed, known := sections[anchorOf(first)]
		if known && slices.ContainsFunc(q.Labels, func(label string) bool {
			labelled, known := sections[anchorOf(label)]
			return known && fileOf(label) == fileOf(first) && labelled == landed
		}) {
			s.InSection += share
		}
	}
	return s, nil
}

func fileOf(place string) string {
	file, _, _ := strings.Cut(place, "#")
	return file
}

func anchorOf(place string) string {
	_, anchor, _ := strings.Cut(place, "#")
	if plain, err := url.PathUnescape(anchor); err == nil {
		return plain
	}
	return anchor
}

func (j *Judge) sectionsOf(file string) (map[string]int, error) {
	if j.sections[file] != nil {
		return j.sections[file], nil
	}
	f, err := j.manual.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	root, err := html.Parse(f)
	if err != nil {
		return nil, err
	}
	n := numberer{sections: map[string]int{"": 0}}
	n.walk(root)
	j.sections[file] = n.sections
	return n.sections, nil
}

// numberer gives each anchor the number of the section in which the next text after it stands.
// A section begins at each heading and each term with an id. That of the main heading is 0, like the top of the page.
type numberer struct {
	sections      map[string]int
	waiting       []string
	current, last int
}

func (n *numberer) walk(node *html.Node) {
	id := dom.Attr(node, "id")
	if id != "" {
		n.waiting = append(n.waiting, id)
	}
	switch {
	case node.DataAtom == atom.H1:
		n.current = 0
	case dom.IsHeading(node) || node.DataAtom == atom.Dt && id != "":
		n.last++
		n.current = n.last
	case node.DataAtom == atom.Dl:
		defer func(around int) { n.current = around }(n.current)
	case node.Type == html.TextNode && strings.TrimSpace(node.Data) != "":
		for _, anchor := range n.waiting {
			n.sections[anchor] = n.current
		}
		n.waiting = n.waiting[:0]
	}
	for child := range node.ChildNodes() {
		n.walk(child)
	}
}
