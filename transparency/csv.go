package transparency

import (
	"bytes"
	"encoding/csv"
	"strconv"
	"strings"
	"time"
)

// CSV gives a line for each figure, incident and journal.
func (r Report) CSV() []byte {
	var out bytes.Buffer
	out.WriteString("\ufeff") // without it, a spreadsheet guesses another encoding
	w := csv.NewWriter(&out)
	line := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = defuseFormula(cell)
		}
		_ = w.Write(cells) // writing to a buffer cannot fail
	}
	stamp := func(t time.Time) string { return t.Format(time.RFC3339Nano) }

	line("figure", "label", "value", "unit", "note")
	line("month", "Month", string(r.Month), "month", r.Timezone)
	line("preliminary", "Preliminary", strconv.FormatBool(r.Preliminary), "flag", r.Scope().String())
	line("revision", "Revision", strconv.Itoa(r.Revision), "count", r.Correction)
	line("made", "Made", stamp(r.Made), "time", "")
	for _, c := range r.cells() {
		line(c.Key, c.label, c.value, c.unit, c.Reason.String())
	}
	for _, s := range r.Sections() {
		for _, incident := range s.Incidents {
			line("incident", incident.What.String(), stamp(incident.At), "time", incident.Note)
		}
	}
	for _, d := range r.Journals {
		line("journal", d.File, strconv.FormatInt(d.Bytes, 10), "bytes", "sha256:"+d.SHA256)
	}
	w.Flush()
	return out.Bytes()
}

// defuseFormula keeps a spreadsheet from running a cell as a formula, even one that splits the line at semicolons.
func defuseFormula(cell string) string {
	pieces := strings.Split(strings.Join(strings.Fields(cell), " "), ";")
	for i, piece := range pieces {
		if rest := strings.TrimLeft(piece, ` "`); rest != "" && strings.ContainsRune("=+-@", rune(rest[0])) {
			pieces[i] = "'" + piece
		}
	}
	return strings.Join(pieces, ";")
}
