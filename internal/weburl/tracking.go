package weburl

import (
	"slices"
	"strings"
)

// cleanQuery returns a query with its question mark and without tracking parameters,
// or nothing if no parameter remains.
func cleanQuery(query string) string {
	for pair := range strings.SplitSeq(query, "&") {
		if isTracking(pair) {
			query = strings.Join(slices.DeleteFunc(strings.Split(query, "&"), isTracking), "&")
			break
		}
	}
	if query == "" {
		return ""
	}
	return "?" + query
}

// isTracking tells whether a name=value pair only reports who a visitor is, or where they came from.
// Names that some sites use to choose content, such as ref, source and sid, are not listed.
func isTracking(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	switch name = strings.ToLower(name); name {
	case "gclid", "gclsrc", "dclid", "gbraid", "wbraid", "gad_source", "srsltid", "_ga", "_gl",
		"fbclid", "igshid", "msclkid", "twclid", "ttclid", "yclid", "ysclid", "_openstat", "li_fat_id",
		"mc_cid", "mc_eid", "mkt_tok", "_hsenc", "_hsmi", "__hstc", "__hssc", "__hsfp", "hsctatracking",
		"pk_campaign", "pk_kwd", "pk_source", "pk_medium", "vero_id", "oly_anon_id", "oly_enc_id",
		"phpsessid", "jsessionid", "cfid", "cftoken", "zenid", "oscsid":
		return true
	}
	return strings.HasPrefix(name, "utm_") || strings.HasPrefix(name, "mtm_") || strings.HasPrefix(name, "aspsessionid")
}

// withoutSession cuts the session id that Java servers append to a path.
func withoutSession(path string) string {
	if i := strings.LastIndexByte(path, ';'); i >= 0 && isTracking(path[i+1:]) && !strings.Contains(path[i:], "/") {
		return path[:i]
	}
	return path
}
