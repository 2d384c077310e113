package index

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"freshet/index/internal/engine"
	"freshet/index/query"
)

const (
	// maxOptions is how many of a query's exclusions may be options, and optionEvidence how many pages are read for each.
	maxOptions     = 4
	optionEvidence = 5
)

// Excluded is a word or phrase whose pages a query leaves out, with the two queries that undo that.
type Excluded struct {
	Text string `json:"text"`
	// Without is the query without it, and AsWord the query that searches for it.
	Without string `json:"without"`
	AsWord  string `json:"as_word"`
}

func excluded(text string) (all []Excluded) {
	tidy := func(q string) string { return strings.Join(strings.Fields(q), " ") }
	exclusions := query.Exclusions(text)
	for _, e := range exclusions[:min(len(exclusions), maxOptions)] {
		all = append(all, Excluded{e.Text(text), tidy(e.Without(text)), tidy(e.AsWord(text))})
	}
	return all
}

// readOptions takes the minus off each excluded word that a page shows as an option of the command before it. Nothing in
// "tar -xzf" and "template -html" tells the one from the other, but only the first stands like that in a manual.
func (index reader) readOptions(ctx context.Context, r Request) (Request, error) {
	exclusions := slices.DeleteFunc(query.Exclusions(r.Query), func(e query.Exclusion) bool { return !e.Bare })
	if len(exclusions) > 0 {
		if words := query.WithoutFilters(r.Query); IsPlain(words) {
			r.pinKey = PinKey(words)
		}
	}
	for _, e := range exclusions[:min(len(exclusions), maxOptions)] {
		command := commandName.FindString(query.WithoutFilters(r.Query[:e.Span.Start]))
		if command == "" {
			continue
		}
		switch shown, err := index.showsOption(ctx, r, command, e.Text(r.Query)); {
		case err != nil:
			return r, err
		case shown:
			r.Query, r.stripped = e.AsWord(r.Query), append(r.stripped, e.Text(r.Query))
		}
	}
	return r, nil
}

// commandName matches the first word of a command, which may follow a prompt.
var commandName = regexp.MustCompile(`[[:alnum:]][\w.]*`)

// showsOption reports whether one of the best pages for a command and an option has the option with its minus.
func (index reader) showsOption(ctx context.Context, r Request, command, option string) (shown bool, err error) {
	option, _, _ = strings.Cut(option, "=")
	unfinished := r.Prefix && strings.HasSuffix(r.Query, "-"+option)
	probe, end := `"`+command+`" "`+option+`"`, `\b`
	if unfinished {
		probe, end = `"`+command+`" +`+option+"*", ""
	}
	before := `(^|[\s\[(|'"‘“\x60])-`
	if !strings.ContainsAny(option, "aeiouy") { // a cluster of letters may also be written without it, as in tar xzf
		before = `(` + before + `|\b` + regexp.QuoteMeta(command) + ` )`
	}
	usage, err := regexp.Compile(before + regexp.QuoteMeta(option) + end)
	if err != nil {
		return false, nil // the option is not UTF-8
	}
	return index.bestPagesShow(ctx, probe, func(lines string) bool { return strings.Contains(lines, option) && usage.MatchString(lines) })
}

// bestPagesShow reports whether a quotable passage of the best pages for a query passes a test.
// It asks every collection, under no filter: if a filter could change what a query means, a count would differ from its list.
func (index reader) bestPagesShow(ctx context.Context, q string, test func(lines string) bool) (shown bool, err error) {
	probe := Request{Query: q, Limit: optionEvidence, NoControls: true, NoTotal: true}
	clauses, err := probe.parse()
	if err != nil {
		return false, nil // the search itself says what is wrong
	}
	f := finder{index: index, r: probe}
	defer f.close()
	if _, err := f.addFull(ctx, index.engineQuery(probe, clauses), closeMatch); err != nil {
		return false, err
	}
	plan, top := f.plans[0], f.top
	matches := make([]engine.Match, len(top))
	for i, c := range top {
		matches[i] = c.Match
	}
	err = plan.Read(ctx, matches, func(_ int, text engine.Text) error {
		for _, passage := range text.Body().AppendPassages(nil) {
			if shown || passage.Unquotable {
				continue
			}
			lines, err := passage.Text()
			if err != nil {
				return err
			}
			shown = test(lines)
		}
		return nil
	})
	return shown, err
}
