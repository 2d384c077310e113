package regular

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// A kind is a set of the standard's groups of elements.
type kind uint32

const (
	special kind = 1 << iota
	formatting
	void
	rawText
	// metadata may stand in the head.
	metadata
	// closesParagraph ends an open p when it starts, and closedInScope is ended by its end tag whatever is open within it.
	closesParagraph
	closedInScope
	heading
	// boundsScope hides the elements around it from the tags within.
	boundsScope
	tablePart
	// holdsRows has only table parts for children.
	holdsRows
	// optionalEnd is ended by some of its siblings.
	optionalEnd
	// needsEnd has effects that outlast it unless its own end tag closes it.
	needsEnd
	foreign
	unsupported
)

// kinds has nothing for an ordinary element, such as span.
var kinds = func() (of map[atom.Atom]kind) {
	const (
		blocks   = "address article aside blockquote center details dir div dl fieldset figcaption figure footer header hgroup main menu nav ol pre section summary ul "
		headings = "h1 h2 h3 h4 h5 h6 "
		voids    = "area base br col embed hr img input link meta param source track wbr "
		raw      = "iframe noscript script style textarea title "
		parts    = "caption col colgroup tbody td tfoot th thead tr "
	)
	of = map[atom.Atom]kind{}
	for k, names := range map[kind]string{
		special:         blocks + headings + voids + raw + parts + "body button dd dt form head html li object p select table",
		formatting:      "a b big code em font i s small strike strong tt u",
		void:            voids,
		rawText:         raw,
		metadata:        "base link meta noscript script style title",
		closesParagraph: blocks + headings + "dd dialog dt form hr li p search",
		closedInScope:   blocks + "button dd dialog dt object search select",
		heading:         headings,
		boundsScope:     "caption html object select table td th",
		tablePart:       parts,
		holdsRows:       "colgroup table tbody tfoot thead tr",
		optionalEnd:     "dd dt li optgroup option p",
		needsEnd:        "object",
		foreign:         "math svg",
		unsupported:     "applet basefont bgsound frame frameset image keygen listing marquee nobr noembed noframes plaintext rb rp rt rtc template xmp",
	} {
		for name := range strings.FieldsSeq(names) {
			of[atom.Lookup([]byte(name))] |= k
		}
	}
	return of
}()
