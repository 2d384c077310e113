package html

import (
	"regexp"

	"golang.org/x/net/html"

	"freshet/crawl/extract/dom"
)

// captcha matches the boxes and frames of the common checks for robots.
var captcha = regexp.MustCompile(`(?i)captcha|cf-turnstile|_Incapsula_Resource`)

// holdsCaptcha is for the checks that draw themselves with a script, and so have no words to be known by.
func holdsCaptcha(root *html.Node) bool {
	for n := range dom.Elements(root) {
		// Many sites load a CAPTCHA's script on every page, so only a box or a frame counts.
		if n.Data != "script" && captcha.MatchString(dom.Attr(n, "class")+" "+dom.Attr(n, "id")+" "+dom.Attr(n, "src")) {
			return true
		}
	}
	return false
}
