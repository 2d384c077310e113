package index

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/internal/section"
	"freshet/index/query"
)

const (
	// commandDepth takes the place of rerankDepth for a command. An engine sees neither minus nor case, so it ranks the right page low.
	commandDepth = 100
	// maxCommandWords is how much of a command is looked for.
	maxCommandWords = 16
)

// What a page's merit for a command is made of.
const (
	definesMerit = 1 // it has a section for each option
	manualMerit  = 2 // it is the command's own page
	typedMerit   = 1 // it has the command as typed
	// operandMerit is added to typedMerit if the command has an operand: "python -m venv" asks about venv more than about -m.
	operandMerit = 3
)

// command is a query with options, as it was typed.
type command struct {
	// name is the words before the first option, and line all of them.
	name, line string
	// options have their minus but no value. operands are the other words after the name.
	options, operands []string
}

// commandOf returns nil for a query without options. stripped holds the words that readOptions took a minus from.
func commandOf(text string, stripped []string) *command {
	if len(stripped) == 0 && !strings.Contains(text, "-") {
		return nil
	}
	for _, e := range slices.Backward(query.Exclusions(text)) {
		text = e.Without(text)
	}
	withoutPrompt := strings.TrimLeftFunc(query.WithoutFilters(text), func(r rune) bool { return !inOption(r) })
	words := strings.Fields(strings.TrimRight(withoutPrompt, `" `))
	words = words[:min(len(words), maxCommandWords)]
	var c command
	for i, word := range words {
		if i > 0 && slices.Contains(stripped, word) {
			words[i] = "-" + word
		}
		option, _, _ := strings.Cut(words[i], "=")
		first, _ := utf8.DecodeRuneInString(strings.TrimLeft(option, "-"))
		switch {
		case strings.HasPrefix(option, "-") && inOption(first):
			c.options = append(c.options, option)
		case len(c.options) > 0:
			c.operands = append(c.operands, word)
		default:
			c.name = strings.Join(words[:i+1], " ")
		}
	}
	if c.line = strings.Join(words, " "); len(c.options) == 0 {
		return nil
	}
	return &c
}

// raise puts first the pages that document the command. No score falls, so the pages after these stay behind them.
func (c *command) raise(ctx context.Context, plan engine.Plan, matches []engine.Match, typed string) ([]candidate, error) {
	candidates, err := rerank(ctx, plan, matches, typed)
	if err != nil || len(candidates) == 0 {
		return nil, err
	}
	matches = make([]engine.Match, len(candidates))
	for i := range candidates {
		matches[i] = candidates[i].Match
	}
	best := candidates[0].Score
	err = plan.Read(ctx, matches, func(i int, text engine.Text) error {
		candidates[i].byCommand = best * c.merit(matches[i].Title, text.Body())
		candidates[i].Score += candidates[i].byCommand
		return nil
	})
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.Score, a.Score) })
	return candidates, err
}

// merit says how well a page documents the command.
func (c *command) merit(title string, body document.Body) (merit float32) {
	text := body.Text()
	if !slices.ContainsFunc(c.options, func(option string) bool { return hasAsTyped(text, option) }) {
		return 0
	}
	merit = definesMerit * float32(len(c.definitions(body.Outline(), text))) / float32(len(c.options))
	if c.isManual(title, text) {
		merit += manualMerit
	}
	if hasAsTyped(text, c.line) {
		if merit += typedMerit; len(c.operands) > 0 {
			merit += operandMerit
		}
	}
	return merit
}

// isManual reports whether a page is named for the command or an operand, or has a synopsis such as "tar [options]".
func (c *command) isManual(title, text string) bool {
	subject := strings.TrimSpace(analysis.TitleParts(title)[0])
	return c.name != "" && (strings.EqualFold(subject, c.name) || strings.Contains(text, "\n"+c.name+" [")) || slices.Contains(c.operands, subject)
}

// definitions returns, for each option that has one, the first section with a title such as "-t, --table=NAME".
func (c *command) definitions(outline document.Outline, text string) (found []section.Match) {
	for _, option := range c.options {
		for i := range outline.Len() {
			part := outline.Part(i)
			if part.TitleEnd == 0 || part.Section == 0 {
				continue
			}
			s := outline.Section(part)
			if s.TitleEnd > len(text) || s.Unquotable {
				continue
			}
			if title := text[s.Start:s.TitleEnd]; strings.HasPrefix(title, "-") && hasAsTyped(title, option) {
				found = append(found, section.Match{Part: part, End: outline.Start(i + 1), Named: true})
				break
			}
		}
	}
	return found
}

// listings is definitions for a page whose options have no anchors: the first line that begins with each, in the section around it.
func (c *command) listings(outline document.Outline, text string) (found []section.Match) {
	for _, option := range c.options {
		at := 0
		for line := range strings.Lines(text) {
			if strings.HasPrefix(line, option) && hasAsTyped(line, option) {
				if m, ok := lineIn(outline, text, at, line); ok {
					found = append(found, m)
				}
				break
			}
			at += len(line)
		}
	}
	return found
}

// lineIn returns the innermost linkable section around the line at an offset, narrowed to that line for the snippet.
func lineIn(outline document.Outline, text string, at int, line string) (section.Match, bool) {
	for i := outline.Len() - 1; i > 0; i-- {
		part := outline.Part(i)
		if s := outline.Section(part); s.Anchor != "" && s.TitleEnd <= at && at < s.End && !s.Unquotable {
			part.Start = int32(s.Position + len(analysis.Forms(text[s.TitleEnd:at])))
			return section.Match{Part: part, End: part.Start + int32(len(analysis.Forms(line)))}, true
		}
	}
	return section.Match{}, false
}

// leadSections puts the definitions of the options before a page's other best sections.
// A page that shows the command with its operands keeps its own, since the -m in "python -m trace" is not that of trace.
func (c *command) leadSections(best []section.Match, body document.Body) []section.Match {
	text := body.Text()
	if len(c.operands) > 0 && hasAsTyped(text, c.line) {
		return best
	}
	lead := c.definitions(body.Outline(), text)
	if len(lead) == 0 {
		lead = c.listings(body.Outline(), text)
	}
	var sections []section.Match
	for _, m := range append(lead, best...) {
		if !slices.ContainsFunc(sections, func(other section.Match) bool { return other.Section == m.Section }) {
			sections = append(sections, m)
		}
	}
	return sections
}

// hasAsTyped reports whether a text has some words, in their case and not as a part of longer ones.
func hasAsTyped(text, words string) bool {
	for at := 0; ; at++ {
		i := strings.Index(text[at:], words)
		if i < 0 {
			return false
		}
		at += i
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at+len(words):])
		if !inOption(before) && !inOption(after) {
			return true
		}
	}
}

func inOption(r rune) bool { return r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
