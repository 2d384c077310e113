package duplicate

import "strings"

// FingerprintOf is NewFingerprint for a text that has not been split into words yet.
func FingerprintOf(title string, headings []string, text string) *Fingerprint {
	var words []uint64
	for line := range strings.Lines(text) {
		words = appendWords(words, line)
	}
	return new(NewFingerprint(title, headings, text, words))
}

// Keys returns the hashes by which Groups looks a page up, for a caller that keeps its pages elsewhere.
func (p *Fingerprint) Keys() []uint64 {
	if p.Words == 0 {
		return nil
	}
	keys := []uint64{copyKey(p)}
	for bin := 0; bin < indexedHashes && p.Words >= minWords; bin++ {
		keys = append(keys, uint64(p.MinHashes[bin]*indexedHashes+uint32(bin)))
	}
	return keys
}
