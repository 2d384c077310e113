package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lucasb-eyer/go-colorful"

	"freshet/internal/colour"
)

// Brand sets the name and look of the public pages. Logo, Icon and Stylesheet are files.
type Brand struct {
	Name       string `toml:"name"`
	Tagline    string `toml:"tagline"`
	Logo       string `toml:"logo"`
	Icon       string `toml:"icon"`
	Accent     string `toml:"accent"`
	Stylesheet string `toml:"stylesheet"`
	// HeaderLinks are those of LinkedPages that the header shows. The footer shows the others, and then FooterLinks.
	HeaderLinks []string `toml:"header_links"`
	FooterLinks []Link   `toml:"footer_links"`
}

// Link is a link of the operator's own.
type Link struct {
	Label string `toml:"label"`
	URL   string `toml:"url"`
}

// LinkedPages are the public pages that every page links to.
var LinkedPages = []string{"/fresh", "/status", "/help", "/bot", "/owners", "/inspect", "/developers", "/follow", "/transparency"}

var linkStart = regexp.MustCompile(`^(https?://[^/]|mailto:|/)`)

func defaultBrand() Brand { return Brand{Name: "Freshet", HeaderLinks: []string{"/fresh", "/status"}} }

func (b Brand) validate() error {
	const longestName = 60
	if strings.TrimSpace(b.Name) == "" || utf8.RuneCountInString(b.Name) > longestName || strings.ContainsFunc(b.Name, unicode.IsControl) {
		return fmt.Errorf("brand.name must be one line of 1 to %d characters", longestName)
	}
	for _, path := range b.HeaderLinks {
		if !slices.Contains(LinkedPages, path) {
			return fmt.Errorf("brand.header_links has %q; choose from %s", path, strings.Join(LinkedPages, ", "))
		}
	}
	for _, link := range b.FooterLinks {
		if strings.TrimSpace(link.Label) == "" {
			return errors.New(`each of brand.footer_links needs a label and a url, as in {label = "Privacy", url = "https://example.org/privacy"}`)
		}
		if !linkStart.MatchString(link.URL) {
			return fmt.Errorf("brand.footer_links has the url %q; it must begin with https://, http://, mailto: or /", link.URL)
		}
	}
	if b.Accent == "" {
		return nil
	}
	accent, err := colorful.Hex(b.Accent)
	if err != nil {
		return fmt.Errorf(`brand.accent is %q; write a colour such as "#0a6670"`, b.Accent)
	}
	if ratio := colour.Contrast(accent, colour.White); ratio < colour.MinContrast {
		return fmt.Errorf("brand.accent %s has too little contrast to be read on white: %.2f to 1, where %.1f is needed; try a darker shade such as %q",
			b.Accent, ratio, colour.MinContrast, colour.Readable(accent, colour.White).Hex())
	}
	return nil
}
