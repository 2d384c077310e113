package sourcelist

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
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
		r.nameCommentedRows(lines, delimiter)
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
	return strings.Trim(line, "-=_*|:,; \t") == "" || line[0] == '#' && !numberSign.MatchString(line) ||
		strings.HasPrefix(line, "// ") || strings.HasPrefix(line, "//http")
}

// numberSign matches a # that means "number", as in the name "#1 blog" or the heading of a table's first column.
var numberSign = regexp.MustCompile(`^#(\d+[.:)]?(\s|$)|\d*[,;|\t])`)

// commentedRow matches a # before a word, which may be a name such as "#climate" as well as a comment.
var commentedRow = regexp.MustCompile(`^#[\pL\d]`)

func (r *reader) nameCommentedRows(lines []string, delimiter string) {
	for i, line := range lines {
		if !isBlank(line) || !commentedRow.MatchString(line) {
			continue
		}
		cells := strings.Split(line[1:], delimiter)
		if !looksLikeAddress(cells[0]) && slices.ContainsFunc(cells, func(cell string) bool { return looksLikeAddress(trim(cell)) }) {
			r.skip(i+1, trim(line), "it begins with #, so it is taken as a comment; if it is a row, put its first cell in quotes")
		}
	}
}

// withoutComment cuts a line at a word that begins with # or is //.
func withoutComment(line string) string {
	if numberSign.MatchString(trim(line)) {
		line = strings.Replace(line, "#", "", 1)
	}
	if at := commentStart.FindStringIndex(line); at != nil {
		return line[:at[0]]
	}
	return line
}

var commentStart = regexp.MustCompile(`(^|\s)(#|//(\s|$))`)

// readLine takes the addresses from among bullets, names and remarks.
func (r *reader) readLine(number int, line string) {
	words := strings.Fields(strings.NewReplacer(",http://", " http://", ",https://", " https://").Replace(withoutComment(withoutLinkText(line))))
	if len(words) > 1 && strings.Trim(words[0], "-*•–0123456789.)") == "" && !looksLikeAddress(words[0]) {
		words = words[1:]
	}
	var found []string
	bare := true // nothing but addresses
	open := ""   // the latest address, while only spaces have followed it
	for i, written := range words {
		word := unwrap(written)
		switch {
		case open != "" && !hasScheme(word) && mayContinue(open, written, words[i-1] == open):
			r.skip(number, trim(line), "the address seems to hold a space; remove it or write it as %20, or put a # before a remark")
			return
		case hasScheme(word), looksLikeAddress(word) && (strings.HasPrefix(word, "www.") || strings.Contains(word, "/")):
			found = append(found, word)
		default:
			bare = bare && looksLikeAddress(word)
		}
		words[i] = word
		if !strings.HasSuffix(written, word) {
			open = ""
		} else if hasScheme(word) {
			open = word
		}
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

// mayContinue reports whether a word could be more of the address before it, as in ".../Shared Documents/".
func mayContinue(address, written string, adjacent bool) bool {
	word := unwrap(written)
	if isFileName(word) && !strings.HasSuffix(word, ".js") || looksLikeAddress(word) && strings.Contains(word, "/") {
		return true
	}
	segment := address[strings.LastIndexByte(address, '/')+1:]
	if strings.Count(address, "/") < 3 || segment == "" || isFileName(segment) || !startsWord(written) {
		return false
	}
	return strings.Contains(word, "/") || adjacent && isName(segment)
}

func startsWord(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	return unicode.IsLetter(first) || unicode.IsDigit(first)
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
