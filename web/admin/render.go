package admin

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"time"

	"freshet/internal/alert"
	"freshet/internal/cluster"
	"freshet/internal/textfmt"
	"freshet/web"
	"freshet/web/admin/api"
	"freshet/web/admin/describe"
)

//go:embed templates
var templateFiles embed.FS

// A view is what the layout is given. Its template defines "main", which is given Data.
type view struct {
	Template, Title string
	// Tab is the path of the page that is marked in the navigation, which is shown only if there is one.
	Tab string
	// Job is the action whose progress or outcome stands above the page.
	Job *jobReport
	// Live keeps the page up to date while it is open.
	Live bool
	Data any
}

// Busy says that the page will change soon.
func (v view) Busy() bool { return v.Job != nil && v.Job.Running() }

func (s *Server) parseTemplates() map[string]*template.Template {
	shared := template.Must(web.Layout(s.public, s.Config.Timezone.Location).Funcs(template.FuncMap{
		"tabs":     s.tabs,
		"join":     strings.Join,
		"pageFor":  pageFor,
		"passed":   func(t time.Time) bool { return t.Before(time.Now()) },
		"example":  splitExample,
		"groups":   alert.Groups,
		"size":     textfmt.Bytes,
		"duration": textfmt.Duration,
		"copies":   describe.Copies,
		"tracked":  describe.Tracked,
		"receiver": describe.Receiver,
		"attempt":  describe.Attempt,
		"jobs":     describe.Jobs,
		"sentence": describe.Sentence,
		"peer":     func(p cluster.Peer) describe.Peer { return describe.Peer{Peer: p} },
	}).ParseFS(templateFiles, "templates/*.html"))
	return web.ParsePages(shared, templateFiles)
}

// gateExample is a page that a gate names, and what the gate adds to it, such as the query that missed it.
type gateExample struct{ URL, Remark string }

func splitExample(text string) gateExample {
	url, remark, found := strings.Cut(text, " (")
	if found {
		remark = "(" + remark
	}
	return gateExample{url, remark}
}

// pageFor returns the page that does what a command in a message does, if there is one.
func pageFor(command string) string {
	switch {
	case strings.HasPrefix(command, "freshet build --force"):
		return "/admin/build?force=true"
	case strings.HasPrefix(command, "freshet resume"):
		return "/admin/resume"
	}
	return map[string]string{
		"freshet sources": sourcesTab, "freshet quarantine": quarantineTab, "freshet versions": versionsTab,
		"freshet remove --list": removalsTab, "freshet alerts": alertsTab, "freshet rollback": versionsTab,
		"freshet crawl": "/admin/crawl", "freshet crawl --all": "/admin/crawl?all=true", "freshet build": "/admin/build",
		"freshet check URL": "/admin/check", "freshet drop URL": "/admin/sources/drop", "freshet submissions": submissionsTab,
		"freshet cluster": clusterTab, "freshet compact": "/admin/compact", "freshet track preview": "/admin/trackers/preview",
	}[command]
}

func (s *Server) render(x exchange, status int, v view) error {
	var body bytes.Buffer
	if err := s.templates()[v.Template].ExecuteTemplate(&body, "layout", v); err != nil {
		return err
	}
	x.send(status, "text/html; charset=utf-8", body.Bytes())
	return nil
}

func (x exchange) sendJSON(status int, answer any) error {
	body, err := json.Marshal(answer)
	if err == nil {
		x.send(status, "application/json", append(body, '\n'))
	}
	return err
}

func (x exchange) send(status int, contentType string, body []byte) {
	x.w.Header().Set("Content-Type", contentType)
	x.w.WriteHeader(status)
	_, _ = x.w.Write(body) // a caller who has left is no error
}

func (s *Server) redirect(x exchange, route string) error {
	http.Redirect(x.w, x.r, s.path(route), http.StatusSeeOther)
	return nil
}

// A problem is an error with its own HTTP status. Any other error is shown to the operator as a 500.
type problem struct {
	status int
	text   string
}

func (p *problem) Error() string { return p.text }

func (p *problem) Is(kind error) bool {
	return kind == api.ErrInvalid && p.status == http.StatusBadRequest
}

func problemf(status int, format string, args ...any) *problem {
	return &problem{status, fmt.Sprintf(format, args...)}
}

func (s *Server) fail(x exchange, err error) {
	p, ok := errors.AsType[*problem](err)
	if !ok {
		p = &problem{http.StatusInternalServerError, err.Error()}
	}
	v := view{Template: "error", Title: http.StatusText(p.status), Data: p.text}
	if p.status == http.StatusUnauthorized || p == errTooMany {
		x.w.Header().Set("WWW-Authenticate", `Bearer realm="Freshet"`)
		v.Template, v.Title = "sign-in", "Sign in"
	}
	if p == errSignedOut {
		v.Data = "" // the page says the same
	}
	if x.wantsJSON() {
		err = x.sendJSON(p.status, api.FailureOf(err))
	} else {
		err = s.render(x, p.status, v)
	}
	if err != nil {
		http.Error(x.w, p.text, p.status)
	}
}
