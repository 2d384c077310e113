package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"freshet/cmd/freshet/internal/terminal"
	"freshet/crawl/extract"
	"freshet/internal/page"
	"freshet/internal/textfmt"
)

// report says what was stored, also before an error, and returns the command's result.
func (im *importer) report(err error) error {
	t := im.sender.Summary
	stored := t.Added + t.Changed + t.Unchanged
	if stored > 0 || err == nil && t.Refusal == "" && t.URLs > 0 {
		printf("Imported %s: %s new, %s changed, %s unchanged\n", textfmt.Count(stored, "page"),
			textfmt.Number(t.Added), textfmt.Number(t.Changed), textfmt.Number(t.Unchanged))
	}
	if len(t.Gone) > 0 {
		printf("Removed %s with no file any more: %s\n", textfmt.Count(len(t.Gone), "page"), firstFew(t.Gone))
	}
	if len(t.Doubtful) > 0 {
		im.say("Kept: %s under this URL with no file, which an earlier Freshet may have imported from elsewhere: %s. --force removes them.",
			textfmt.Count(len(t.Doubtful), "page"), firstFew(t.Doubtful))
	}
	for _, note := range []struct {
		pages int
		text  string
	}{
		{t.Repeated, "Repeated: %s had the URL of an earlier one, and replaced it."},
		{t.Quarantined, "Quarantined: %s failed the page checks; `freshet quarantine` says why."},
		{t.Ordered, "Kept out: %s under a legal or owner's removal; see `freshet remove --list`."},
		{t.Withdrawn, "Kept out: %s that the site itself has deleted or forbidden."},
		{t.Out[page.NoIndex], "Left out: %s marked noindex."},
		{t.Out[page.Moved], "Left out: %s with only a redirect, or with another file as the canonical one."},
		{t.Out[page.Gone] + t.Out[page.NotFound] + t.Out[page.Denied], "Left out: %s that answered 401, 403, 404, 410 or 451."},
		{t.Outdated, "Left out: %s of which the store has a later copy."},
	} {
		if note.pages > 0 {
			im.say(note.text, textfmt.Count(note.pages, "page"))
		}
	}
	im.reportIgnored()
	if t.Added+t.Changed > 0 {
		im.say("`freshet build` makes the new and changed pages searchable.")
	}
	switch {
	case err != nil:
		return err
	case t.Refusal != "":
		return errors.New(t.Refusal + "; then import again")
	case im.unusable > maxNamed:
		return fmt.Errorf("could not use %d lines, records or files; the first %d are named above", im.unusable, maxNamed)
	case im.unusable > 0:
		return fmt.Errorf("could not use %d of the lines, records or files, as named above; mend them and import again", im.unusable)
	case t.URLs == 0 && len(t.Gone) == 0:
		return errors.New("no page was found: a file must hold JSON Lines or WARC, and a folder " + extract.Names() + " files")
	}
	return nil
}

func (im *importer) reportIgnored() {
	ignored, skipped, unread := im.sender.Reader.Ignored, im.sender.Summary.Skipped, im.sender.Summary.UnreadKeys
	if n := ignored.Unreadable; n > 0 {
		im.say("Passed over: %s of images, scripts, robots.txt and the like.", textfmt.Count(n, "capture"))
	}
	if n := ignored.Failed; n > 0 {
		im.say("Passed over: %s with an error, a bot challenge or a temporary redirect.", textfmt.Count(n, "capture"))
	}
	if n := ignored.Orphans; n > 0 {
		im.say("Passed over: %s that only referred to a capture in another file, or far back in this one.", textfmt.Count(n, "revisit"))
	}
	if n := ignored.NotGET; n > 0 {
		im.say("Passed over: %s to a POST or another method than GET.", textfmt.Count(n, "answer"))
	}
	for _, why := range slices.Sorted(maps.Keys(skipped)) {
		im.say("Passed over (%s): %s", terminal.Line(why), firstFew(skipped[why]))
	}
	if len(unread) > 0 {
		im.say(`Keys and values that were not read: %s. A page is made of "url", "title", "text", "lang" and "published".`, firstFew(slices.Sorted(maps.Keys(unread))))
	}
}

// firstFew lists names for a terminal, and counts those past the first few.
func firstFew(names []string) string {
	const few = 8
	text := terminal.Line(strings.Join(names[:min(len(names), few)], ", "))
	if len(names) > few {
		text += " and " + textfmt.Number(len(names)-few) + " more"
	}
	return text
}
