package web

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"freshet/internal/i18n"
)

func TestTheManualListsEveryRoute(t *testing.T) {
	page, err := os.ReadFile("../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	table, _, _ := strings.Cut(string(page), "\n## ")
	// A parameter is {name} in the code and NAME in the manual.
	parameter := regexp.MustCompile(`\{\w+\}|[A-Z][A-Z-]+$`)
	listed := map[string]bool{}
	for _, match := range regexp.MustCompile("`(/[^`?]*)").FindAllStringSubmatch(table, -1) {
		listed[parameter.ReplaceAllString(match[1], "*")] = false
	}
	for _, r := range new(server).routes() {
		path := parameter.ReplaceAllString(strings.TrimSuffix(r.Path, "{$}"), "*")
		if _, ok := listed[path]; !ok {
			t.Errorf("docs/api.md does not list %s", r.Path)
		}
		listed[path] = true
	}
	for _, l := range i18n.All {
		listed["/"+l.Code()+"/"] = true
	}
	for path, served := range listed {
		if !served && path != "/admin" && path != "/metrics" { // the console has its own table of routes
			t.Errorf("docs/api.md lists %s, which is no route", path)
		}
	}
}
