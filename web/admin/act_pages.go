package admin

import (
	"freshet/cmd/freshet/daemon"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/web/admin/describe"
)

var scopeFields = []field{
	{Name: "url", Label: "Address", Example: "https://example.org/page", Control: textBox, Required: true},
	{Name: "prefix", Label: "Everything under it", Hint: "Every page below this address: /diary holds /diary/may, but not /diary-2019.", Control: checkBox},
}

var reasons = []string{string(page.Legal), string(page.Owner)}

var repealWarnings = map[page.Reason]string{
	page.Legal: "This ends the removal on legal grounds. One at the owner’s wish stays.",
	page.Owner: "This ends the removal at the owner’s wish. One on legal grounds stays.",
	"":         "This ends the removal, whether it was for a legal reason or at the owner’s wish.",
}

// pageActions take pages out of the results, or let them in.
var pageActions = []action{
	{
		Path: "/admin/removals/remove", Tab: removalsTab, Title: "Remove pages", Button: "Remove",
		About: "A removal holds through crawls, imports, builds and rollbacks until you reinstate, and covers pages that are not known yet.",
		Fields: append(scopeFields[:2:2],
			field{Name: "reason", Label: "Reason", Control: menu, Choices: reasons, Required: true},
			field{Name: "note", Label: "Why", Hint: "This goes on the public record.", Control: textBox, Required: true},
			field{Name: "show_url", Label: "Name the address in public", Hint: "The public record otherwise withholds the address of a legal removal.", Control: checkBox},
		),
		Prepare: func(f *form) task {
			scope := f.scope()
			order := store.Order{URL: scope.URL, Prefix: scope.Prefix, Reason: page.Reason(f.text("reason")), Note: f.text("note"), ShowURL: f.checked("show_url")}
			t := task{Title: "Remove pages", Run: func(c caller) (outcome, error) {
				done, err := ask(c, daemon.Remove, order)
				if err != nil {
					return outcome{}, err
				}
				return outcome{Outcome: describe.Removed(done), Result: done.Pages}, nil
			}}
			t.Question, t.Warning = "Remove "+scope.String()+"?", "It leaves the results at once, with its copies on that site. The public record gets your note, for good: "+order.Note
			return t
		},
	},
	{
		Path: "/admin/removals/reinstate", Tab: removalsTab, Title: "Reinstate pages", Button: "Reinstate",
		About: "Undoes the removals that name this address.",
		Fields: append(scopeFields[:2:2],
			field{Name: "reason", Label: "Which removal", Hint: "Needed where there are both.", Control: menu, Choices: reasons},
			field{Name: "only", Label: "Only the removal of a", Hint: "For an address that is removed both ways.", Control: menu, Rare: true,
				Choices: []string{string(daemon.OnePage), string(daemon.WholePrefix)}},
		),
		Prepare: func(f *form) task {
			scope := f.scope()
			repeal := daemon.Repeal{Scope: scope, Reason: page.Reason(f.text("reason")), Only: daemon.Extent(f.text("only"))}
			scope.Prefix = scope.Prefix || repeal.Only == daemon.WholePrefix
			t := doing("Reinstate pages", daemon.Reinstate, repeal, func(r daemon.Reinstated) describe.Outcome { return describe.Reinstated(scope, r) })
			t.Question, t.Warning = "Reinstate "+scope.String()+"?", repealWarnings[repeal.Reason]
			return t
		},
	},
	{
		Path: "/admin/quarantine/accept", Tab: quarantineTab, Title: "Accept pages", Button: "Accept", Fields: scopeFields,
		About: "Overrules the quarantine and the grace period.",
		Prepare: func(f *form) task {
			scope := f.scope()
			t := doing("Accept pages", daemon.Accept, scope, describe.Accepted)
			t.Question, t.Warning = "Accept "+scope.String()+"?", "The next build takes it as the site serves it now. A last good copy no longer stands in."
			return t
		},
	},
}
