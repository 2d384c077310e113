package sourcelist

import (
	"regexp"
	"strings"
)

// A link's target may hold one level of brackets, and be followed by a title.
const linkPattern = `\[[^\[\]]*\]\(\s*((?:[^()"]|\([^()]*\))*?)\s*(?:"[^"]*"\s*)?\)`

var (
	markdownImage = regexp.MustCompile(`!` + linkPattern)
	markdownLink  = regexp.MustCompile(linkPattern)
)

// linkTargets returns the addresses that the Markdown links in a text lead to.
func linkTargets(text string) (targets []string) {
	for _, link := range markdownLink.FindAllStringSubmatch(markdownImage.ReplaceAllString(text, ""), -1) {
		if target := strings.ReplaceAll(trim(link[1]), " ", "%20"); looksLikeAddress(target) {
			targets = append(targets, target)
		}
	}
	return targets
}

// withoutLinkText leaves only the target of each link. What a link shows may look like an address, but is none.
func withoutLinkText(line string) string {
	return markdownLink.ReplaceAllStringFunc(markdownImage.ReplaceAllString(line, ""), func(link string) string {
		return " <" + strings.Join(linkTargets(link), "") + "> "
	})
}
