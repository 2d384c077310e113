package admin

import (
	"cmp"
	"context"
	"net/http"

	"freshet/internal/rights"
	"freshet/transparency"
	"freshet/web"
)

func (s *Server) reportsTopic() topic {
	return topic{
		pages: []adminPage{
			{Path: "/admin/reports", Local: true, Load: s.report},
			{Path: "/admin/watchers", Local: true, Load: func(exchange) (any, error) { return s.Reporter.Watchers() }},
		},
		actions: []action{
			{Path: "/admin/reports/verify", Local: true, Fields: plainFields("name"), Prepare: s.verifyReports},
			{Path: "/admin/reports/revise", Name: "revise report", Local: true, Fields: plainFields("name", "note"), Prepare: s.reviseReport},
			{Path: "/admin/reports/export", Local: true, Prepare: func(*form) task { return task{Run: s.exportReports} }},
			{Path: "/admin/watchers/add", Name: "issue token", Local: true, Fields: plainFields("place"), Prepare: s.addWatcher},
			{Path: "/admin/watchers/revoke", Name: "revoke token", Local: true, Fields: plainFields("place"), Prepare: s.revokeWatcher},
			{Path: "/admin/watchers/import", Name: "import checks", Local: true, Prepare: s.importChecks},
		},
	}
}

// report is this month's, unless the parameter "name" says otherwise.
func (s *Server) report(x exchange) (any, error) {
	name, err := transparency.ParseName(cmp.Or(x.param("name"), string(s.Reporter.ThisMonth())))
	if err != nil {
		return nil, problemf(http.StatusBadRequest, "%v", err)
	}
	return s.Reporter.Report(x.r.Context(), name)
}

func (f *form) reportName() transparency.Name {
	name, err := transparency.ParseName(f.text("name"))
	f.complain(err)
	return name
}

// verifyReports verifies them all if none is named.
func (s *Server) verifyReports(f *form) task {
	if f.text("name") == "" {
		return task{Run: func(ctx context.Context, progress func(string)) (outcome, error) {
			return bare(s.Reporter.VerifyAll(ctx, progress))
		}}
	}
	name := f.reportName()
	return task{Run: func(ctx context.Context, progress func(string)) (outcome, error) {
		progress("Computing " + name.Month.Name() + " again")
		v, err := s.Reporter.Verify(ctx, name)
		if err != nil {
			return outcome{}, err
		}
		return outcome{Result: []transparency.Verification{v}}, nil
	}}
}

func (s *Server) reviseReport(f *form) task {
	month, note := f.reportName().Month, f.text("note")
	return task{Subject: note, Run: func(ctx context.Context, _ func(string)) (outcome, error) {
		report, err := s.Reporter.Revise(ctx, month, note)
		if err != nil {
			return outcome{}, err
		}
		return did(report.Edition, "Published revision %d of the report for %s.", report.Revision, report.Month.Name()), nil
	}}
}

// exportReports is for publishing, so it gives what a stranger may read.
func (s *Server) exportReports(ctx context.Context, _ func(string)) (outcome, error) {
	return bare(web.NewPublication(rights.As(ctx, rights.Visitor{}), s.Reporter, s.Config))
}

func (s *Server) addWatcher(f *form) task {
	place := f.text("place")
	return task{Subject: place, Run: func(context.Context, func(string)) (outcome, error) { return bare(s.Reporter.Issue(place)) }}
}

func (s *Server) revokeWatcher(f *form) task {
	place := f.text("place")
	return task{Subject: place, Run: func(context.Context, func(string)) (outcome, error) {
		if err := s.Reporter.Revoke(place); err != nil {
			return outcome{}, err
		}
		return did(nil, "Revoked the token of %s.", place), nil
	}}
}

// importChecks revises at once any frozen month that the checks fall in.
func (s *Server) importChecks(f *form) task {
	deliveries := decode[[]transparency.Delivery](f)
	return task{Run: func(ctx context.Context, _ func(string)) (outcome, error) {
		receipt, err := s.Reporter.Import(deliveries)
		if err == nil && receipt.Added > 0 {
			err = s.Reporter.Publish(ctx)
		}
		return bare(receipt, err)
	}}
}
