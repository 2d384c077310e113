package transparency

import (
	"slices"
	"strconv"

	"freshet/internal/i18n"
)

// Section is a part of the report as people read it. The page, the CSV file and the terminal all show these.
type Section struct {
	ID        string
	Title     i18n.Message
	Tables    []Table
	Incidents []Incident
	// Methods say how the section's figures are obtained.
	Methods []i18n.Message
}

// Table has a heading for each cell of a row, unless its rows have one cell only.
type Table struct {
	Caption i18n.Message
	// Columns are written as within a sentence.
	Columns []i18n.Message
	Rows    []Row
}

// Headings are the columns with capital letters.
func (t Table) Headings() (headings []i18n.Message) {
	for _, column := range t.Columns {
		headings = append(headings, i18n.New("list.capital", "text", column))
	}
	return headings
}

// Row is one thing that is counted.
type Row struct {
	Label i18n.Message
	Cells []Cell
}

// Cell is a figure, ready to show.
type Cell struct {
	// Key names the figure for scripts, and Text shows it to people.
	Key  string
	Text i18n.Message
	// Reason is set if there is no data.
	Reason      i18n.Message
	value, unit string
}

func cell[T Quantity](key string, f Figure[T]) Cell {
	c := Cell{Key: key, Text: f.Message(), Reason: f.Reason(), value: NoData, unit: f.value.unit()}
	if f.known {
		c.value = strconv.FormatFloat(float64(f.value), 'f', -1, 64)
	}
	return c
}

func row[T Quantity](label i18n.Message, key string, f Figure[T]) Row {
	return Row{label, []Cell{cell(key, f)}}
}

// labelled is a cell with the words that place it in the report.
type labelled struct {
	Cell
	label string
}

func (s Section) cells() (cells []labelled) {
	for _, t := range s.Tables {
		for _, r := range t.Rows {
			for i, c := range r.Cells {
				label := r.Label.String()
				if len(t.Columns) > 0 {
					label += " — " + i18n.Capitalize(t.Columns[i].String())
				}
				cells = append(cells, labelled{c, label})
			}
		}
	}
	return cells
}

// cells is every figure of the report.
func (r Report) cells() (cells []labelled) {
	for _, s := range append(r.Sections(), Section{Tables: []Table{r.ByDay()}}) {
		cells = append(cells, s.cells()...)
	}
	return cells
}

// MissingFigures is a reason why the report lacks some numbers.
type MissingFigures struct {
	Reason i18n.Message
	// Figures names them, by the label of their row, or of their section if it has no number at all.
	Figures []i18n.Message
}

// Missing lists the month's numbers that we do not have.
func (r Report) Missing() (absences []MissingFigures) {
	add := func(reason, label i18n.Message) {
		i := slices.IndexFunc(absences, func(a MissingFigures) bool { return a.Reason == reason })
		if i < 0 {
			i, absences = len(absences), append(absences, MissingFigures{Reason: reason})
		}
		if !slices.Contains(absences[i].Figures, label) {
			absences[i].Figures = append(absences[i].Figures, label)
		}
	}
	for _, s := range r.Sections() {
		cells := s.cells()
		if reason := cells[0].Reason; !reason.IsZero() && !slices.ContainsFunc(cells, func(c labelled) bool { return c.Reason != reason }) {
			add(reason, s.Title)
			continue
		}
		for _, t := range s.Tables {
			for _, row := range t.Rows {
				for _, c := range row.Cells {
					if !c.Reason.IsZero() {
						add(c.Reason, t.missingLabel(row, c.Reason))
					}
				}
			}
		}
	}
	return absences
}

// missingLabel names a row, and the columns in which it has no data for a reason unless that is all of them.
func (t Table) missingLabel(r Row, reason i18n.Message) i18n.Message {
	var columns []i18n.Message
	for i, column := range t.Columns {
		if r.Cells[i].Reason == reason {
			columns = append(columns, column)
		}
	}
	if len(columns) == len(t.Columns) {
		return r.Label
	}
	return i18n.Join("list.aside", r.Label, i18n.Join("list.comma", columns...))
}
