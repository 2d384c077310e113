package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"freshet/internal/page"
	"freshet/internal/textfmt"
	"freshet/serve/release"
	"freshet/web/admin/describe"
)

const versionsTab = "/admin/versions"

func (s *Server) releasesTopic() topic {
	return topic{
		pages: []adminPage{
			{Path: versionsTab, Title: "Versions", Template: "versions", Load: s.versions},
			{Path: versionsTab + "/{id}", Title: "Version", Template: "version", Under: versionsTab, Load: s.version},
			{Path: "/admin/compare", Local: true, Load: func(x exchange) (any, error) { return s.compare(x.param("from"), x.param("to")) }},
		},
		actions: []action{
			{
				Path: "/admin/build", Name: "build", Tab: versionsTab, Title: "Build a version", Button: "Build",
				About: "Builds a version from the stored pages and runs the gates on it. If one refuses, the live version stays.",
				Fields: []field{
					{Name: "full", Label: "Index every page anew", Hint: "Otherwise only the pages that have changed are indexed.", Control: checkBox, Rare: true},
					{Name: "force", Label: "Force the release", Hint: "Release it even if a gate other than integrity refuses.", Control: checkBox},
					{Name: "note", Label: "Note", Hint: "Why, for the record. A forced release needs one.", Control: textBox},
				},
				Prepare: s.build,
			},
			{
				Path: "/admin/rollback", Name: "rollback", Urgent: true, Tab: versionsTab, Title: "Roll back", Button: "Roll back",
				About:   "Swaps the live version and the standby.",
				Fields:  []field{{Name: "to", Label: "Standby", Control: hidden}},
				Prepare: s.rollBack,
			},
			{Path: "/admin/upgrade", Local: true, Prepare: func(*form) task { return task{Run: s.upgrade} }},
		},
	}
}

func (s *Server) build(f *form) task {
	full, force, note := f.checked("full"), f.checked("force"), f.text("note")
	t := task{Title: "Build", Subject: note, Run: func(ctx context.Context, progress func(string)) (outcome, error) {
		built, err := s.Builds.BuildNow(ctx, release.Request{Full: full, Force: force, Note: note}, progress)
		switch {
		case built.Version == "":
			return outcome{}, err
		case err != nil:
			return outcome{Result: built, Version: built.Version}, err
		}
		o := did(built, "Version %s is live: %s, built and checked in %.1f s", built.Version, textfmt.Count(*built.Pages, "page"), built.Seconds)
		o.Version = built.Version
		for _, v := range built.Failed() {
			o.Notes = append(o.Notes, fmt.Sprintf("Overrode the %q gate: %s", v.Gate, v.Detail))
		}
		return o.noteIf(*built.Pages == 0,
			"There was nothing to index. `freshet status` says how many pages are stored; `add` and `crawl`, or `import`, bring more."), nil
	}}
	if force {
		if note == "" {
			f.faultIn("note", "a forced release goes on the record, so say why")
		}
		t.Subject = "forced: " + note
		t.Confirm = ask("Release a version whatever the gates say?",
			"Visitors will search it even if it has lost pages or answers slowly. The public record shows it as forced, with your note: "+note)
	}
	return t
}

// upgrade returns once an index of an older format has been rebuilt.
func (s *Server) upgrade(ctx context.Context, progress func(string)) (outcome, error) {
	defer progress("")
	return outcome{}, s.Releaser.Upgrade(ctx, func(step string) { progress("building: " + step) })
}

// rollBack goes only to the version that was offered, since an old page or a second click would undo the rollback.
func (s *Server) rollBack(f *form) task {
	offered := f.text("to")
	return task{
		Confirm: ask("Roll back to "+cmp.Or(offered, "the standby version")+"?",
			"Removed pages stay removed and fresh ones stay findable. Scheduled releases are then held until you build by hand."),
		Check: func() error {
			if offered != "" && s.Releaser.State().Standby != offered {
				return errors.New("version " + offered + " is no longer the standby, so nothing was switched")
			}
			return nil
		},
		Run: func(ctx context.Context, _ func(string)) (outcome, error) {
			done, err := s.Builds.Rollback(ctx)
			if err != nil {
				return outcome{}, err
			}
			o := did(done, "Version %s is live again, in place of %s", done.Version, done.Previous)
			o.Notes = []string{"Scheduled releases are held until the next `freshet build`."}
			return s.naming(o, s.Replicas.ConfirmLive(ctx), "still answer from "+done.Previous), nil
		},
	}
}

type versionsPage struct {
	listing[describe.Version]
	Standby string `json:"standby,omitempty"`
}

func (s *Server) versions(x exchange) (any, error) {
	versions, err := s.Releaser.Versions()
	var p versionsPage
	var all []describe.Version
	for _, v := range versions {
		if all = append(all, describe.Version{Version: v}); v.Status == release.Standby {
			p.Standby = v.ID
		}
	}
	p.listing = list(x, all, func(v describe.Version) string {
		return strings.Join(append(v.Gates(), v.ID, string(v.Status), v.Cause), " ")
	})
	return p, err
}

type versionPage struct {
	describe.Version
	// Changes are those since the version before it on the disk, if both are there.
	Changes *versionChanges `json:"changes"`
}

type versionChanges struct {
	From    string                  `json:"from"`
	Added   listing[string]         `json:"added"`
	Changed listing[string]         `json:"changed"`
	Removed listing[release.Absent] `json:"removed"`
}

func (s *Server) version(x exchange) (any, error) {
	versions, err := s.Releaser.Versions()
	if err != nil {
		return nil, err
	}
	v, err := release.Find(versions, x.r.PathValue("id"))
	if err != nil {
		return nil, problemf(http.StatusNotFound, "%v", err)
	}
	p := versionPage{Version: describe.Version{Version: v}}
	sound := func(v release.Version) bool { return v.Bytes != nil && v.Status != release.Unfit }
	before := slices.IndexFunc(versions, func(old release.Version) bool { return old.ID < v.ID && sound(old) && old.Status != release.Refused })
	if before < 0 || !sound(v) {
		return p, nil
	}
	const most = 20
	if d, err := s.compare(versions[before].ID, v.ID); err == nil { // the gates are worth showing without it
		p.Changes = &versionChanges{d.From, pageOf(d.Added, 1, most), pageOf(d.Changed, 1, most), pageOf(d.Removed, 1, most)}
	}
	return p, nil
}

// compare leaves out the control pages, which differ in every version and are not the operator's.
func (s *Server) compare(from, to string) (release.Difference, error) {
	diff, err := s.Releaser.Compare(from, to)
	diff.Added, diff.Changed = slices.DeleteFunc(diff.Added, page.BuiltIn), slices.DeleteFunc(diff.Changed, page.BuiltIn)
	diff.Removed = slices.DeleteFunc(diff.Removed, func(a release.Absent) bool { return page.BuiltIn(a.URL) })
	return diff, err
}
