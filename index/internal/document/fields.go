package document

// Field is a part of a page that is indexed on its own.
type Field uint8

// The fields. Those before Names are scored together, by BM25F.
const (
	Title Field = iota
	Headings
	Text
	Anchors // the texts of links to the page
	Address // the words of its host and path
	Names   // whole names that the page goes by, each one term
	Links   // the hosts and addresses that it links to
	NumFields

	NumScored = Names
)

// String returns the field's name in a segment's postings.
func (f Field) String() string {
	return [NumFields]string{"title", "headings", "text", "anchors", "url", "names", "links"}[f]
}

// FieldCounts holds a number for each scored field: its length in words, or how often it has one word.
type FieldCounts [NumScored]uint32
