package page

import "slices"

// ShowsLessThan reports whether c forbids showing something that an earlier copy of the page allowed.
func (c Content) ShowsLessThan(earlier Content) bool {
	switch {
	case !c.UnavailableAfter.IsZero() && (earlier.UnavailableAfter.IsZero() || c.UnavailableAfter.Before(earlier.UnavailableAfter)):
		return true
	case earlier.NoSnippet:
		return false
	case c.NoSnippet || (c.MaxSnippet > 0 && (earlier.MaxSnippet == 0 || c.MaxSnippet < earlier.MaxSnippet)):
		return true
	}
	hidden := map[string]bool{}
	for _, span := range earlier.Unquotable {
		hidden[earlier.Text[span.Start:span.End]] = true
	}
	return slices.ContainsFunc(c.Unquotable, func(span Span) bool { return !hidden[c.Text[span.Start:span.End]] })
}
