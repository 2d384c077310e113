package warc

import "slices"

// Pairs reports whether a request is the one that a response or revisit answers. Either may name the other.
// Where neither names any record, they must be neighbours, which the caller sees to.
func Pairs(request, answer Record) bool {
	if len(request.ConcurrentTo)+len(answer.ConcurrentTo) == 0 {
		return request.URL == answer.URL
	}
	return slices.Contains(request.ConcurrentTo, answer.ID) || slices.Contains(answer.ConcurrentTo, request.ID)
}
