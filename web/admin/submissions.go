package admin

import (
	"cmp"
	"context"
	"strings"

	"freshet/freshness/indexnow"
	"freshet/internal/textfmt"
)

const submissionsTab = "/admin/submissions"

func (s *Server) submissionsTopic() topic {
	return topic{
		pages: []adminPage{{Path: submissionsTab, Title: "Submissions", Template: "submissions", Load: s.submissions}},
		actions: []action{
			{
				Path: "/admin/submissions/approve", Name: "approve", Tab: submissionsTab, Title: "Approve a site", Button: "Approve",
				About:   "Checks the site’s IndexNow key, and adds it as a source.",
				Fields:  []field{{Name: "site", Label: "Site", Control: textBox, Required: true}},
				Prepare: s.approve,
			},
			{
				Path: "/admin/submissions/reject", Name: "reject", Tab: submissionsTab, Title: "Reject submissions", Button: "Reject",
				Fields:  []field{{Name: "site", Label: "Site", Control: textBox}, {Name: "all", Label: "Every site that is waiting", Control: checkBox}},
				Prepare: s.reject,
			},
		},
	}
}

func (s *Server) submissions(x exchange) (any, error) {
	proposals, err := s.IndexNow.Proposals()
	return list(x, proposals, func(p indexnow.Proposal) string { return p.Site }), err
}

func (f *form) site() string { return strings.TrimSuffix(f.address(f.text("site")), "/") + "/" }

func (s *Server) approve(f *form) task {
	site := f.site()
	return task{Title: "Approve " + site, Subject: site, Run: func(ctx context.Context, _ func(string)) (outcome, error) {
		if err := s.IndexNow.Approve(ctx, site); err != nil {
			return outcome{}, err
		}
		return did(struct{}{}, "Added %s", site), s.Builds.SourcesChanged()
	}}
}

func (s *Server) reject(f *form) task {
	site, all := "", f.allInPlaceOf("site")
	if f.text("site") != "" {
		site = f.site()
	}
	return task{
		Subject: cmp.Or(site, "everything"),
		Confirm: ask("Reject "+cmp.Or(site, "every site that is waiting")+"?", "What it submitted is forgotten. It may ask again."),
		Run: func(context.Context, func(string)) (outcome, error) {
			sites, err := s.IndexNow.Reject(site, all)
			if err != nil {
				return outcome{}, err
			}
			return did(sites, "Rejected %s", textfmt.Count(sites, "site")), nil
		},
	}
}
