package document

import "freshet/index/analysis"

// AnalyzedDoc is one page with its words spelled out, for an engine that inverts pages itself.
type AnalyzedDoc struct {
	Doc
	Body  Body
	Words []Word
	// TitleForms holds the title's forms in order. TextForms holds those of the text and of the description, if there are any.
	TitleForms []string
	TextForms  [][]string
}

// Word is a form with the page's spellings of it, and how often each field has it.
type Word struct {
	Form      string
	Spellings []string
	Humps     analysis.Joints
	Counts    FieldCounts
	// QuotableInText says that the text has it in a part that may be shown.
	QuotableInText bool
}

// Analyze resets the analyzer and reads a page. The result is valid until the analyzer's next use.
func (a *Analyzer) Analyze(s *Source) *AnalyzedDoc {
	a.Reset()
	d := &AnalyzedDoc{Doc: a.Add(s)}
	d.Body = a.Bodies
	byTerm := make(map[uint32]int, len(a.seen)) // into d.Words
	for _, seen := range a.seen {
		spelling := &a.spellings[seen]
		at, ok := byTerm[spelling.term]
		if !ok {
			at, d.Words = len(d.Words), append(d.Words, Word{Form: a.Form(spelling.term)})
			byTerm[spelling.term] = at
		}
		d.Words[at].Spellings = append(d.Words[at].Spellings, spelling.text)
		d.Words[at].Humps |= spelling.humps
	}
	last := -Gap
	for _, t := range a.tokens {
		word := &d.Words[byTerm[t.term]]
		word.Counts[t.Field()]++
		word.QuotableInText = word.QuotableInText || t.Field() == Text && t.Quotable()
		switch {
		case !t.HasPosition() || t.Position() == last: // a bigram has the position of its first character
			continue
		case t.Field() == Title:
			d.TitleForms = append(d.TitleForms, word.Form)
		case t.Position() > last+1:
			d.TextForms = append(d.TextForms, []string{word.Form})
		default:
			forms := &d.TextForms[len(d.TextForms)-1]
			*forms = append(*forms, word.Form)
		}
		last = t.Position()
	}
	return d
}
