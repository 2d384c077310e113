package e2e

import (
	"net/http"
	"strings"
	"testing"
)

func TestUnansweredSearchesAreShownOnlyWhenAskedForAndNeverWritten(t *testing.T) {
	t.Parallel()
	const proxied = `trusted_proxies = ["127.0.0.1"]` // quiet ends in [web]
	in := newInstall(t, lenient, quiet, proxied)
	in.importHerons(0, 3)
	in.do("build")
	for _, on := range []bool{false, true} {
		d := in.start()
		for _, visitor := range []string{"192.0.2.1", "192.0.2.2", "192.0.2.3"} {
			exchange(http.MethodGet, d.url+"/search?q=%3Cb%3Ezeppelin", "", "X-Forwarded-For", visitor)
		}
		console, listed := in.signedIn(d).get(http.StatusOK, "/admin/unanswered"), in.script(d).get(http.StatusOK, "/admin/unanswered")
		_, public := d.get("/transparency")
		if strings.Contains(console, "&lt;b&gt;zeppelin") != on || strings.Contains(listed, "zeppelin") != on || strings.Contains(public, "find nothing") != on {
			t.Errorf("with the setting %t:\n%s\n%s\n%s", on, console, listed, public)
		}
		d.stop()
		if files := filesWith(t, in.dir, "zeppelin"); len(files) > 0 || strings.Contains(d.output()+public, "zeppelin") {
			t.Errorf("the query is in %v, the log or the public page", files)
		}
		in.configure(lenient, quiet, proxied, "count_unanswered = true")
	}
}
