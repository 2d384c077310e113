package web

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"strings"

	"freshet/internal/i18n"
	"freshet/transparency"
)

// Reports gives the transparency reports and takes the results of outside checks.
type Reports interface {
	RemovalLog(ctx context.Context) (transparency.RemovalLog, error)
	Index(ctx context.Context) (transparency.Index, error)
	Report(ctx context.Context, name transparency.Name) (transparency.Report, error)
	Receive(token string, d transparency.Delivery) (transparency.Receipt, error)
}

// The archive is not under /transparency/: on a static server that folder would take the place of the page.
const (
	recordPath  = "/transparency"
	archivePath = "/reports/monthly/"
)

// reportLinks lets the same templates serve here and in an exported site.
type reportLinks struct {
	// root leads to the top of the site, and exported pages are files.
	root     string
	exported bool
	// suffix stands before the ending of an exported page that is not in English, as in index.ru.html.
	suffix string
}

// exportedLinks lead from a folder of an exported site to its pages in one language.
func exportedLinks(root string, locale i18n.Locale) reportLinks {
	if locale.Code() == i18n.English.Code() {
		return reportLinks{root, true, ""}
	}
	return reportLinks{root, true, "." + locale.Code()}
}

// Page links to a page, given its route.
func (l reportLinks) Page(route string) string {
	switch {
	case !l.exported:
		return l.root + route
	case strings.HasSuffix(route, "/"):
		return l.root + route + "index" + l.suffix + ".html"
	}
	return l.root + route + l.suffix + ".html"
}

// Feed links to the feed of the reports.
func (l reportLinks) Feed() string { return l.root + archivePath + "feed" + l.suffix + ".xml" }

// File links to anything else.
func (l reportLinks) File(route string) string { return l.root + route }

func (s *server) reportLinks(r *http.Request) reportLinks {
	return reportLinks{root: s.linksFor(r).path("")}
}

func (s *server) recordPage(w http.ResponseWriter, r *http.Request) error {
	record, err := s.Reports.RemovalLog(r.Context())
	if err != nil {
		return err
	}
	return s.render(w, r, recordView(record, s.reportLinks(r)))
}

func (s *server) recordFile(w http.ResponseWriter, r *http.Request) error {
	record, err := s.Reports.RemovalLog(r.Context())
	if err != nil {
		return err
	}
	s.allowOrigin(w, r)
	return writeJSON(w, http.StatusOK, record)
}

func (s *server) archivePage(w http.ResponseWriter, r *http.Request) error {
	index, err := s.Reports.Index(r.Context())
	if err != nil {
		return err
	}
	return s.render(w, r, archiveView(index, s.reportLinks(r)))
}

func (s *server) archiveFeed(w http.ResponseWriter, r *http.Request) error {
	feed, err := ReportFeed(r.Context(), s.Reports, s.links.absolute(""), s.Config, s.speak(w, r))
	if err != nil {
		return err
	}
	return write(w, http.StatusOK, "application/atom+xml; charset=utf-8", feed)
}

// monthlyReport serves YYYY-MM, or YYYY-MM-rN for one revision, as a page or with .json or .csv.
func (s *server) monthlyReport(w http.ResponseWriter, r *http.Request) error {
	file := r.PathValue("file")
	form := path.Ext(file)
	name, err := transparency.ParseName(strings.TrimSuffix(file, form))
	if err != nil || (form != "" && form != ".html" && form != ".json" && form != ".csv") {
		return errNotFound
	}
	report, err := s.Reports.Report(r.Context(), name)
	if errors.Is(err, transparency.ErrNotFrozen) {
		return errNotFound
	} else if err != nil {
		return err
	}
	switch form {
	case ".json":
		s.allowOrigin(w, r)
		return writeJSON(w, http.StatusOK, report)
	case ".csv":
		w.Header().Set("Content-Disposition", `attachment; filename="freshet-`+file+`"`)
		return write(w, http.StatusOK, "text/csv; charset=utf-8", report.CSV())
	}
	index, err := s.Reports.Index(r.Context())
	if err != nil {
		return err
	}
	return s.render(w, r, reportView(report, index, s.reportLinks(r)))
}

// maxDeliveryBytes is several times the largest delivery that a watcher makes.
const maxDeliveryBytes = 256 << 10

// receiveChecks is for watchers, not visitors, so it is in no description of the API. Its errors are JSON all the same.
func (s *server) receiveChecks(w http.ResponseWriter, r *http.Request) error {
	token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	var delivery transparency.Delivery
	if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxDeliveryBytes)).Decode(&delivery) != nil {
		return writeJSON(w, http.StatusBadRequest, errorAnswer{"the body is not a delivery of checks, or is over 256 KiB"})
	}
	receipt, err := s.Reports.Receive(token, delivery)
	_, wrong := errors.AsType[transparency.DeliveryError](err)
	switch {
	case errors.Is(err, transparency.ErrToken):
		w.Header().Set("WWW-Authenticate", "Bearer")
		return writeJSON(w, http.StatusUnauthorized, errorAnswer{err.Error()})
	case wrong:
		return writeJSON(w, http.StatusBadRequest, errorAnswer{err.Error()})
	case err != nil:
		return writeJSON(w, errUnavailable.Status, errorAnswer{errUnavailable.Error()})
	}
	return writeJSON(w, http.StatusOK, receipt)
}
