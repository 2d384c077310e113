package sourcelist

import (
	"encoding/csv"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const delimiters = "\t;,|"

// delimiterOf returns the delimiter that divides most of the lines, or "" for a plain list.
func delimiterOf(lines []string) (best string) {
	const sample = 200
	lines = slices.DeleteFunc(slices.Clone(lines), isBlank)
	lines = lines[:min(len(lines), sample)]
	bestScore := 0
	for delimiter := range strings.SplitSeq(delimiters, "") {
		divided, plainly, headed := 0, 0, false
		for _, row := range splitRows(lines, delimiter) {
			if len(row.cells) < 2 {
				continue
			}
			headed = headed || row.isHeader()
			if slices.ContainsFunc(row.cells, func(cell string) bool { return looksLikeAddress(cell) && !strings.Contains(cell, " ") }) {
				divided++
				if !mayBeOneAddress(row.text, row.cells) {
					plainly++
				}
			}
		}
		score := divided + plainly
		if headed {
			score += 2 * sample
		} else if plainly == 0 || 2*divided < len(lines) {
			continue
		}
		if score > bestScore {
			best, bestScore = delimiter, score
		}
	}
	return best
}

// mayBeOneAddress is true for a line such as "https://example.org/news/0,1518,7.html".
func mayBeOneAddress(line string, cells []string) bool {
	_, path, _ := strings.Cut(strings.Replace(cells[0], "://", "", 1), "/")
	return looksLikeAddress(cells[0]) && path != "" && !strings.HasSuffix(path, "/") && !isFileName(path) &&
		!strings.ContainsAny(trim(line), " \t\"") && cells[1] != "" && !hasScheme(cells[1]) &&
		(strings.Contains(path, "?") || !isName(cells[1]))
}

// isName is true for a capitalised word.
func isName(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	return unicode.IsUpper(first) && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) })
}

type row struct {
	line  int
	text  string
	cells []string
}

// splitRows reads CSV, in which a quoted cell may span lines. A quote that is
// out of place costs nothing: that line alone is split at every delimiter.
func splitRows(lines []string, delimiter string) (rows []row) {
	const maxLinesInRow = 50
	for i := 0; i < len(lines); i++ {
		if isBlank(lines[i]) {
			continue
		}
		r := row{line: i + 1, text: lines[i], cells: strings.Split(lines[i], delimiter)}
		if strings.Contains(r.text, `"`) {
			rest := strings.Join(lines[i:min(len(lines), i+maxLinesInRow)], "\n") + "\n"
			reader := csv.NewReader(strings.NewReader(rest))
			reader.Comma, reader.TrimLeadingSpace = rune(delimiter[0]), delimiter != "\t"
			if cells, err := reader.Read(); err == nil {
				r.cells = cells
				i += strings.Count(rest[:reader.InputOffset()], "\n") - 1
			}
		}
		for j, cell := range r.cells {
			r.cells[j] = cellValue(cell)
		}
		if slices.Max(r.cells) != "" {
			rows = append(rows, r)
		}
	}
	return rows
}

// cellValue sees through Markdown links, and the formulas ="..." and =HYPERLINK("...").
func cellValue(cell string) string {
	if targets := linkTargets(cell); targets != nil {
		return strings.Join(targets, ", ")
	}
	if parts := strings.Split(cell, `"`); len(parts) > 2 && strings.HasPrefix(cell, "=") {
		cell = parts[1]
	}
	return trim(cell)
}

func (r row) cell(column int) string {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

func (r row) isHeader() bool {
	return !slices.ContainsFunc(r.cells, looksLikeAddress) &&
		slices.ContainsFunc(r.cells, func(cell string) bool { return columnNamed(cell) != otherColumn })
}

// A column's kind comes from its heading. Of a row's addresses, the one of the highest kind is taken.
type column int

const (
	otherColumn column = iota
	siteColumn
	urlColumn
	feedColumn
)

func columnNamed(heading string) column {
	if looksLikeAddress(heading) { // such as blog.url
		return otherColumn
	}
	switch strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading) {
	case "feed", "feeds", "feedurl", "feedlink", "feedaddress", "rss", "rssurl", "rsslink", "rssfeed", "rssfeedurl", "atom", "xmlurl":
		return feedColumn
	case "url", "urls", "uri", "address", "adresse", "adresa", "адрес", "webaddress", "siteurl", "websiteurl", "blogurl", "htmlurl", "sourceurl":
		return urlColumn
	case "link", "links", "site", "sites", "website", "websites", "web", "homepage", "blog", "domain", "source", "сайт", "ссылка":
		return siteColumn
	}
	return otherColumn
}

// readTable takes one address from each row. Titles above the header are passed over.
func (r *reader) readTable(rows []row) {
	var header row
	for _, row := range rows {
		if slices.ContainsFunc(row.cells, looksLikeAddress) {
			break
		}
		if row.isHeader() {
			header = row
		}
	}
	rows = slices.DeleteFunc(rows, func(row row) bool { return row.line < header.line || slices.Equal(row.cells, header.cells) })
	columns := addressColumns(header, rows)
	for _, row := range rows {
		r.readRow(row, header, columns)
	}
}

func (r *reader) readRow(row, header row, columns []int) {
	// Without headings, nothing says that one of a row's addresses stands for the others.
	if header.cells == nil && len(columns) > 1 && !slices.ContainsFunc(row.cells, func(c string) bool { return c != "" && !looksLikeAddress(c) }) {
		r.readLine(row.line, strings.Join(slices.DeleteFunc(row.cells, isBlank), ", "))
		return
	}
	for _, i := range columns {
		switch cell := row.cell(i); {
		case !looksLikeAddress(cell):
			continue
		case i == len(header.cells)-1 && row.cell(i+1) != "" && mayBeOneAddress(cell, row.cells[i:]):
			r.skip(row.line, trim(row.text), "it has more cells than the header; if the address goes on, put it in quotes")
		case strings.ContainsAny(cell, " \n") && !isSpacedPath(cell):
			r.readLine(row.line, cell) // an address with a remark, or several
		default:
			r.add(row.line, cell, columnNamed(header.cell(i)) == feedColumn)
		}
		return
	}
	// An unquoted delimiter in a name shifts the address along.
	if i := slices.IndexFunc(row.cells, hasScheme); i >= 0 && len(row.cells) != len(header.cells) {
		r.add(row.line, row.cells[i], false)
		return
	}
	r.skip(row.line, trim(row.text), noAddress)
}

// isSpacedPath is true for one address with spaces in its path, which ends as a file's or a folder's does.
func isSpacedPath(cell string) bool {
	first, rest, _ := strings.Cut(cell, " ")
	return (isFileName(cell) || strings.HasSuffix(cell, "/")) && strings.Count(first, "/") >= 3 && !strings.HasSuffix(first, "/") &&
		!strings.ContainsAny(cell, "\n,") && !strings.Contains(rest, "://")
}

// addressColumns returns the columns to take an address from, the best first: those
// whose heading says so if they hold any, else those that hold the most.
func addressColumns(header row, rows []row) []int {
	var score []int
	for _, row := range rows {
		for i, cell := range row.cells {
			if i == len(score) {
				score = append(score, 0)
			}
			if hasScheme(cell) {
				score[i] += 3
			} else if looksLikeAddress(cell) {
				score[i]++
			}
		}
	}
	var named, unnamed []int
	for i := range score {
		if score[i] > 0 && columnNamed(header.cell(i)) != otherColumn {
			named = append(named, i)
		} else if score[i] > 0 {
			unnamed = append(unnamed, i)
		}
	}
	if named != nil {
		slices.SortStableFunc(named, func(a, b int) int { return int(columnNamed(header.cell(b)) - columnNamed(header.cell(a))) })
		return named
	}
	slices.SortStableFunc(unnamed, func(a, b int) int { return score[b] - score[a] })
	return unnamed
}
