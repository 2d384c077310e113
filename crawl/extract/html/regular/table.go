package regular

import (
	"slices"

	"golang.org/x/net/html/atom"
)

// The stack within a table is the table, a section, a row and a cell; or the table with a caption or a group of columns.

// table returns the place of the innermost open table. A page with none is declined.
func (b *builder) table() (place int) {
	for i, e := range slices.Backward(b.open) {
		if e.DataAtom == atom.Table {
			return i
		}
	}
	b.decline()
	return len(b.open) - 1
}

// keepOpen closes all but so many elements. The end of a cell also ends the formatting in it.
func (b *builder) keepOpen(elements int) {
	if elements < len(b.open) {
		b.declineIfOpen(elements, needsEnd)
		b.open = b.open[:elements]
	}
}

// prepareTable closes and opens elements until the part of a table that starts has its parent.
func (b *builder) prepareTable() {
	table := b.table()
	var parents []atom.Atom
	switch b.tag {
	case atom.Td, atom.Th:
		parents = []atom.Atom{atom.Tbody, atom.Tr}
	case atom.Tr:
		parents = []atom.Atom{atom.Tbody}
	case atom.Col:
		parents = []atom.Atom{atom.Colgroup}
	}
	if table+1 < len(b.open) {
		switch child := b.open[table+1].DataAtom; {
		case child == atom.Caption:
			b.decline()
		case (child == atom.Colgroup) != (b.tag == atom.Col):
			b.keepOpen(table + 1)
		}
	}
	b.keepOpen(table + 1 + len(parents))
	for _, parent := range parents[len(b.open)-table-1:] {
		b.imply(parent)
	}
}

func (b *builder) closeTablePart() {
	table := b.table()
	i := slices.IndexFunc(b.open[table:], func(e element) bool { return e.DataAtom == b.tag })
	if i < 0 {
		b.decline()
		return
	}
	b.keepOpen(table + i)
}
