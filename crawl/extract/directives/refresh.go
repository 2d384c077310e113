package directives

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

var refreshSyntax = regexp.MustCompile(`(?is)^\s*(?:(\d+)[\d.]*|\.[\d.]*)(?:$|(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(.*))`)

// Refresh reads the value of a meta refresh or a Refresh header. An empty target is a reload.
func Refresh(value string) (target string, delay time.Duration, ok bool) {
	m := refreshSyntax.FindStringSubmatch(value)
	if m == nil {
		return "", 0, false
	}
	// No digits give 0 and too many give the largest number, which is what both mean.
	seconds, _ := strconv.ParseInt(m[1], 10, 32)
	target = m[2]
	if strings.HasPrefix(target, `"`) || strings.HasPrefix(target, "'") {
		target, _, _ = strings.Cut(target[1:], target[:1])
	}
	return strings.TrimSpace(target), time.Duration(seconds) * time.Second, true
}
