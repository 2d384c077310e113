package signin

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"freshet/crawl/extract"
	"freshet/internal/page"
)

const signOutWords = `log[ _-]?(out|off)|sign[ _-]?out|end[_-]?session|abmeld(en|ung)|ausloggen|d[eé]conne(xion|cter)|uitloggen|` +
	`cerrar[ _-]?sesi[oó]n|odhl[aá](sit|[sš]en[ií])|wyloguj|выйти`

var (
	signOutPart = regexp.MustCompile(`(?i)(^|[ _-]|^user|^do)(` + signOutWords + `)([ _-]|$)`)
	camelCase   = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	signOutText = regexp.MustCompile(`(?i)^\PL*(se )?(` + signOutWords + `|sign off|log me out|выход|esci|sair)( se)?\PL*(\(.*\))?$`)
)

// namesSignOut reports whether a part of an address has a word for signing out, as /logout.php, ?do=logout and
// Special:UserLogout do. A part of three words or more, such as how-to-log-out, is the title of a page.
func namesSignOut(address string) bool {
	if _, rest, absolute := strings.Cut(address, "://"); absolute && !strings.ContainsAny(address[:len(address)-len(rest)-3], "/?") {
		_, address, _ = strings.Cut(rest, "/")
	}
	if plain, err := url.QueryUnescape(address); err == nil {
		address = plain
	}
	parts := strings.FieldsFunc(address, func(r rune) bool { return strings.ContainsRune("/?&=;.:#!", r) })
	return slices.ContainsFunc(parts, func(part string) bool {
		part = camelCase.ReplaceAllString(part, "${1}_$2")
		if !signOutPart.MatchString(part) {
			return false
		}
		return len(strings.FieldsFunc(signOutPart.ReplaceAllString(part, " "), func(r rune) bool { return r == '-' || r == ' ' })) < 2
	})
}

func saysSignOut(text string) bool {
	return signOutText.MatchString(strings.Join(strings.Fields(text), " "))
}

// DropSignOutLinks takes the links that sign out, by their address or by their text, out of a document.
func DropSignOutLinks(doc *extract.Document) {
	doc.Links = slices.DeleteFunc(doc.Links, func(link page.Link) bool { return namesSignOut(link.URL) || saysSignOut(link.Text) })
	if doc.Refresh != nil && namesSignOut(doc.Refresh.URL) { // as a page that ends an idle session has
		doc.Refresh = nil
	}
}
