package console

import (
	"freshet/cmd/freshet/internal/daemon"
	"freshet/cmd/freshet/internal/describe"
	"freshet/internal/page"
	"freshet/internal/store"
)

var scopeFields = []field{
	{Name: "url", Label: "Address", Example: "https://example.org/page", Control: textBox, Required: true},
	{Name: "prefix", Label: "Everything under it", Hint: "Every page whose address begins with this one.", Control: checkBox},
}

// pageActions take pages out of the results, or let them in.
var pageActions = []action{
	{
		Path: "/admin/removals/remove", Tab: removalsTab, Title: "Remove pages", Button: "Remove",
		About: "A removal holds through crawls, imports, builds and rollbacks until you reinstate, and covers pages that are not known yet.",
		Fields: append(scopeFields[:2:2],
			field{Name: "reason", Label: "Reason", Control: menu, Choices: []string{string(page.Legal), string(page.Owner)}, Required: true},
			field{Name: "note", Label: "Why", Hint: "This goes on the public record.", Control: textBox, Required: true},
			field{Name: "show_url", Label: "Name the address in public", Hint: "The public record otherwise withholds the address of a legal removal.", Control: checkBox},
		),
		Prepare: func(f *form) task {
			scope := f.scope()
			order := store.Order{URL: scope.URL, Prefix: scope.Prefix, Reason: page.Reason(f.text("reason")), Note: f.text("note"), ShowURL: f.checked("show_url")}
			t := doing("Remove pages", daemon.Remove, order, func(pages int) describe.Outcome { return describe.Removed(scope, pages) })
			t.Question, t.Warning = "Remove "+scope.String()+"?", "It leaves the results at once. The public record gets your note, for good: "+order.Note
			return t
		},
	},
	{
		Path: "/admin/removals/reinstate", Tab: removalsTab, Title: "Reinstate pages", Button: "Reinstate", Fields: scopeFields,
		About: "Undoes the removals that name this address.",
		Prepare: func(f *form) task {
			scope := f.scope()
			t := doing("Reinstate pages", daemon.Reinstate, scope, func(r daemon.Reinstated) describe.Outcome { return describe.Reinstated(scope, r) })
			t.Question, t.Warning = "Reinstate "+scope.String()+"?", "This ends the removal, whether it was for a legal reason or at the owner’s wish."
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
