package admin

import (
	"context"
	"path/filepath"
	"slices"

	"freshet/crawl"
	"freshet/internal/textfmt"
)

const refreshPath = "/admin/refresh"

func (s *Server) refreshTopic() topic {
	return topic{actions: []action{{
		Path: refreshPath, Name: "refresh", Tab: sourcesTab, Title: "Refresh a source", Button: "Refresh",
		About:       "Reads one source again now, and makes its changes searchable.",
		Synchronous: true,
		Fields: []field{
			{Name: "url", Label: "Source", Example: "https://example.org/docs/", Control: textBox, Required: true},
			{Name: "quick", Label: "Only what is announced", Hint: "Reads its start page, feeds and sitemaps, and the pages that they show to be new or changed.", Control: checkBox},
			{Name: "force", Label: "Its files really are gone", Hint: "For a folder: removes the pages of directories that look unmounted.", Control: checkBox, Rare: true},
		},
		Prepare: s.refresh,
	}}}
}

func (s *Server) refresh(f *form) task {
	url, quick, force := f.text("url"), f.checked("quick"), f.checked("force")
	subject := url
	if !filepath.IsAbs(url) { // a folder may be named by its directory
		subject = f.pageAddress(url)
	}
	return task{Title: "Refresh " + url, Subject: subject, Run: func(ctx context.Context, progress func(string)) (outcome, error) {
		done, err := s.Runs.Refresh(ctx, url, crawl.RefreshOptions{Quick: quick, Force: force, Progress: progress})
		o := outcome{Result: done}
		if done.Read+done.Removed > 0 || err == nil {
			o = did(done, "Read %s of %s: %s new or changed, %s removed",
				textfmt.Count(done.Read, "page"), done.Source, textfmt.Number(done.Changed), textfmt.Number(done.Removed))
		}
		if o.Version = done.Version; done.Version != "" {
			o.Lines = append(o.Lines, "Version "+done.Version+" is live")
		}
		for _, line := range slices.Concat(listProblems(done.Failed), listProblems(done.Kept), listProblems(done.Held)) {
			o.Notes = append(o.Notes, "! "+line)
		}
		if done.Searchable {
			o = s.naming(o, s.Replicas.AwaitLive(ctx), "still show the old pages")
		}
		return o.noteIf(done.Problem != "" && done.Failed.Count == 0, "! "+done.Source+": "+done.Problem), err
	}}
}

func listProblems(s crawl.URLProblems) []string {
	if more := s.Count - len(s.Examples); more > 0 {
		return append(s.Examples, "and "+textfmt.Number(more)+" more like these")
	}
	return s.Examples
}
