package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/textfmt"
	"freshet/serve/removal"
	"freshet/web/admin/describe"
)

const (
	removalsTab   = "/admin/removals"
	quarantineTab = "/admin/quarantine"
)

// scopeFields returns the fields that form.scope reads, and more.
func scopeFields(more ...field) []field {
	return append([]field{
		{Name: "url", Label: "Address", Example: "https://example.org/page", Control: textBox, Required: true},
		{Name: "prefix", Label: "Everything under it", Hint: "Every page below this address: /diary holds /diary/may, but not /diary-2019.", Control: checkBox},
	}, more...)
}

func (s *Server) removalsTopic() topic {
	reasons := []string{string(page.Legal), string(page.Owner)}
	return topic{
		pages: []adminPage{{Path: removalsTab, Title: "Removals", Template: "removals", Load: s.removals}},
		actions: []action{
			{
				Path: "/admin/removals/remove", Name: "remove", Urgent: true, Tab: removalsTab, Title: "Remove pages", Button: "Remove",
				About: "A removal holds through crawls, imports, builds and rollbacks until you reinstate, and covers pages that are not known yet.",
				Fields: scopeFields(
					field{Name: "reason", Label: "Reason", Control: menu, Choices: reasons, Required: true},
					field{Name: "note", Label: "Why", Hint: "This goes on the public record.", Control: textBox, Required: true},
					field{Name: "show_url", Label: "Name the address in public", Hint: "The public record otherwise withholds the address of a legal removal.", Control: checkBox},
				),
				Prepare: s.remove,
			},
			{
				Path: "/admin/removals/reinstate", Name: "reinstate", Urgent: true, Tab: removalsTab, Title: "Reinstate pages", Button: "Reinstate",
				About: "Undoes the removals that name this address.",
				Fields: scopeFields(
					field{Name: "reason", Label: "Which removal", Hint: "Needed where there are both.", Control: menu, Choices: reasons},
					field{Name: "only", Label: "Only the removal of a", Hint: "For an address that is removed both ways.", Control: menu, Rare: true,
						Choices: []string{string(removal.OnePage), string(removal.WholePrefix)}},
				),
				Prepare: s.reinstate,
			},
		},
	}
}

func (s *Server) removals(x exchange) (any, error) {
	removals, err := s.Removals.List()
	slices.SortStableFunc(removals, func(a, b removal.Removal) int { return b.At.Compare(a.At) })
	return list(x, removals, func(r removal.Removal) string {
		return r.URL + " " + string(r.Reason) + " " + r.Note + " " + strings.Join(r.Copies, " ")
	}), err
}

func (s *Server) remove(f *form) task {
	scope := s.scopeIn(f)
	order := store.RemovalOrder{URL: scope.URL, Prefix: scope.Prefix, Reason: page.Reason(f.text("reason")), Note: f.text("note"), ShowURL: f.checked("show_url")}
	return task{
		Subject: scope.String(),
		Confirm: ask("Remove "+scope.String()+"?", "It leaves the results at once, with its copies on that site. The public record gets your note, for good: "+order.Note),
		Run: func(ctx context.Context, _ func(string)) (outcome, error) {
			const lingering = "still show the pages"
			done, err := s.Removals.Remove(ctx, order)
			if err != nil && done.URL == "" {
				return outcome{}, err
			} else if err != nil { // the removal is in force
				return s.naming(outcome{}, s.Replicas.Confirm(ctx), lingering), err
			}
			o := s.naming(did(done.Pages, "Removed %s: %s", textfmt.Count(done.Pages, "page"), done.Scope()), s.Replicas.Confirm(ctx), lingering)
			o.Lines = append(o.Lines, describe.Copies(done.Removal)...)
			return o.noteIf(done.Pages == 0, "No page was in the results there: it has been removed already, or is not known under that spelling. The removal holds for any that comes.").
				noteIf(len(done.Elsewhere) > 0, "A copy on another site is still in the results until you remove it too.").
				noteIf(done.IndexErr != nil, fmt.Sprint("Copies on other sites could not be looked for: ", done.IndexErr)), nil
		},
	}
}

var reinstateWarnings = map[page.Reason]string{
	page.Legal: "This ends the removal on legal grounds. One at the owner’s wish stays.",
	page.Owner: "This ends the removal at the owner’s wish. One on legal grounds stays.",
	"":         "This ends the removal, whether it was for a legal reason or at the owner’s wish.",
}

func (s *Server) reinstate(f *form) task {
	selection := removal.Selection{Scope: s.scopeIn(f), Reason: page.Reason(f.text("reason")), Only: removal.Extent(f.text("only"))}
	shown := removal.Scope{URL: selection.URL, Prefix: selection.Prefix || selection.Only == removal.WholePrefix}
	return task{
		Subject: selection.String(),
		Confirm: ask("Reinstate "+shown.String()+"?", reinstateWarnings[selection.Reason]),
		Run: func(ctx context.Context, _ func(string)) (outcome, error) {
			done, err := s.Removals.Reinstate(ctx, selection)
			if err != nil {
				return outcome{}, err
			}
			o := did(done, "Reinstated %s: %s", textfmt.Count(done.Pages, "page"), shown)
			if other := done.StillCovered; other != nil {
				o.Notes = []string{fmt.Sprintf("Another removal (%s) still covers %s.", other.Reason, removal.Removal{RemovalOrder: *other}.Scope())}
			}
			return o, nil
		},
	}
}

func (s *Server) quarantineTopic() topic {
	return topic{
		pages: []adminPage{{Path: quarantineTab, Title: "Quarantine", Template: "quarantine", Load: s.quarantine}},
		actions: []action{{
			Path: "/admin/quarantine/accept", Name: "accept", Tab: quarantineTab, Title: "Accept pages", Button: "Accept",
			About: "Overrules the quarantine and the grace period.", Fields: scopeFields(), Prepare: s.accept,
		}},
	}
}

func (s *Server) quarantine(x exchange) (any, error) {
	held, err := s.Removals.Held(removal.Scope{URL: x.param("url"), Prefix: x.param("url") == "" || x.param("prefix") == "true"})
	return list(x, held, func(p removal.HeldPage) string { return p.URL + " " + p.Reason }), err
}

func (s *Server) accept(f *form) task {
	scope := s.scopeIn(f)
	return task{
		Subject: scope.String(),
		Confirm: ask("Accept "+scope.String()+"?", "The next build takes it as the site serves it now. A last good copy no longer stands in."),
		Run: func(ctx context.Context, _ func(string)) (outcome, error) {
			pages, err := s.Removals.Accept(ctx, scope)
			if err != nil {
				return outcome{}, err
			}
			return did(pages, "Accepted %s. Run `freshet build` to release that now.", textfmt.Count(pages, "page")), nil
		},
	}
}
