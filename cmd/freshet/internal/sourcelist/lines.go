package sourcelist

import (
	"slices"
	"strings"
)

// readText reads a table if the lines have a delimiter in common, and else a list.
func (r *reader) readText(text string) {
	lines := strings.Split(text, "\n")
	delimiter := delimiterOf(lines)
	// Excel's way of naming the delimiter.
	if named, ok := strings.CutPrefix(strings.Trim(lines[0], `" `), "sep="); ok && len(named) == 1 {
		lines[0] = ""
		if strings.Contains(delimiters, named) && strings.Count(text, named) > 1 {
			delimiter = named
		}
	}
	if delimiter != "" {
		r.readTable(splitRows(lines, delimiter))
		return
	}
	for i, line := range lines {
		if !isBlank(line) && columnNamed(trim(line)) == otherColumn {
			r.readLine(i+1, line)
		}
	}
}

// isBlank is true for comments and rulers too.
func isBlank(line string) bool {
	line = trim(line)
	return strings.Trim(line, "-=_*|:,; \t") == "" || line[0] == '#' ||
		strings.HasPrefix(line, "// ") || strings.HasPrefix(line, "//http")
}

// readLine takes the addresses from among bullets, names and remarks.
func (r *reader) readLine(number int, line string) {
	words := strings.Fields(strings.NewReplacer("](", " (", ",http://", " http://", ",https://", " https://").Replace(line))
	if comment := slices.IndexFunc(words, func(w string) bool { return w[0] == '#' || w == "//" }); comment >= 0 {
		words = words[:comment]
	}
	if len(words) > 1 && strings.Trim(words[0], "-*•–0123456789.)") == "" && !looksLikeAddress(words[0]) {
		words = words[1:]
	}
	var found []string
	bare := true      // nothing but addresses
	afterURL := false // with only a space between
	for i, written := range words {
		word := unwrap(written)
		switch {
		case afterURL && !hasScheme(word) && (isFileName(word) && !strings.HasSuffix(word, ".js") || looksLikeAddress(word) && strings.Contains(word, "/")):
			r.skip(number, trim(line), "the address seems to hold a space; remove it, or write it as %20")
			return
		case hasScheme(word), looksLikeAddress(word) && (strings.HasPrefix(word, "www.") || strings.Contains(word, "/")):
			found = append(found, word)
		default:
			bare = bare && looksLikeAddress(word)
		}
		words[i], afterURL = word, (afterURL || hasScheme(word)) && word == written
	}
	if bare || len(words) == 1 {
		found = words
	}
	for _, address := range found {
		r.add(number, address, false)
	}
	if len(found) == 0 {
		r.skip(number, trim(line), noAddress)
	}
}

// unwrap removes the punctuation around an address, but not the brackets that belong to it.
func unwrap(word string) string {
	word = strings.TrimLeft(trim(strings.TrimRight(word, ",;")), "([\"")
	for _, pair := range []string{"[]", "()"} {
		if strings.Count(word, pair[1:]) > strings.Count(word, pair[:1]) {
			word = strings.TrimSuffix(strings.TrimSuffix(word, "."), pair[1:])
		}
	}
	if strings.Count(word, "/") <= 2 && !strings.HasSuffix(word, "..") {
		word = strings.TrimSuffix(word, ".") // a sentence that ends in a host
	}
	return trim(word)
}
