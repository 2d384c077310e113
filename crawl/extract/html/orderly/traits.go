package orderly

import "golang.org/x/net/html/atom"

// traits are what the HTML standard's tree construction says of an element. Most, such as span, have none.
type traits uint16

const (
	void       traits = 1 << iota // has no content and no end tag
	raw                           // has only text
	block                         // ends an open paragraph
	special                       // is not passed over by a stray end tag
	boundary                      // hides the elements around it from any end tag
	heading                       // h1 to h6
	formatting                    // would be opened again if it were closed in passing
	tablePart                     // is placed by the rules for tables
	scaffold                      // holds only parts of a table
	inHead                        // may come before the body
	rare                          // has rules of its own, which are left to the library
)

func traitsOf(a atom.Atom) traits {
	switch a {
	case atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U:
		return formatting
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Center, atom.Dd, atom.Details, atom.Dir, atom.Div, atom.Dl,
		atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form, atom.Header, atom.Hgroup, atom.Li, atom.Main,
		atom.Menu, atom.Nav, atom.Ol, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Ul:
		return block | special
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return block | special | heading
	case atom.Dialog:
		return block
	case atom.Button:
		return special
	case atom.Select:
		return special | boundary
	case atom.Hr:
		return void | block
	case atom.Area, atom.Br, atom.Embed, atom.Img, atom.Input, atom.Param, atom.Source, atom.Track, atom.Wbr:
		return void
	case atom.Base, atom.Link, atom.Meta:
		return void | inHead
	case atom.Noscript, atom.Script, atom.Style, atom.Title:
		return raw | inHead
	case atom.Iframe, atom.Textarea:
		return raw
	case atom.Table:
		return special | boundary | scaffold
	case atom.Colgroup, atom.Tbody, atom.Tfoot, atom.Thead, atom.Tr:
		return special | tablePart | scaffold
	case atom.Caption, atom.Td, atom.Th:
		return special | tablePart | boundary
	case atom.Col:
		return void | tablePart
	case atom.Html, atom.Head:
		return rare | inHead
	case atom.Applet, atom.Basefont, atom.Bgsound, atom.Body, atom.Frame, atom.Frameset, atom.Image, atom.Keygen, atom.Listing,
		atom.Marquee, atom.Math, atom.Nobr, atom.Noembed, atom.Noframes, atom.Object, atom.Optgroup, atom.Plaintext,
		atom.Rb, atom.Rp, atom.Rt, atom.Rtc, atom.Search, atom.Template, atom.Xmp:
		return rare
	}
	return 0
}
