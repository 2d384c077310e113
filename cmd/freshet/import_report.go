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
	t := im.batch.Tally
	stored := t.Added + t.Changed + t.Unchanged
	if stored > 0 || err == nil && im.refusal == "" && len(im.seen) > 0 {
		printf("Imported %s: %s new, %s changed, %s unchanged\n", textfmt.Count(stored, "page"),
			textfmt.Number(t.Added), textfmt.Number(t.Changed), textfmt.Number(t.Unchanged))
	}
	if len(im.gone) > 0 {
		printf("Removed %s with no file any more: %s\n", textfmt.Count(len(im.gone), "page"), firstFew(im.gone))
	}
	if im.earlier != nil && len(im.earlier.Doubtful) > 0 {
		im.say("Kept: %s under this URL with no file, which an earlier Freshet may have imported from elsewhere: %s. --force removes them.",
			textfmt.Count(len(im.earlier.Doubtful), "page"), firstFew(im.earlier.Doubtful))
	}
	for _, note := range []struct {
		pages int
		text  string
	}{
		{im.repeated, "Repeated: %s had the URL of an earlier one, and replaced it."},
		{t.Quarantined, "Quarantined: %s failed the page checks; `freshet quarantine` says why."},
		{t.Ordered, "Kept out: %s under a legal or owner's removal; see `freshet remove --list`."},
		{t.Withdrawn, "Kept out: %s that the site itself has deleted or forbidden."},
		{im.out[page.NoIndex], "Left out: %s marked noindex."},
		{im.out[page.Moved], "Left out: %s with only a redirect, or with another file as the canonical one."},
		{im.out[page.Gone] + im.out[page.NotFound] + im.out[page.Denied], "Left out: %s that answered 401, 403, 404, 410 or 451."},
		{t.Outdated, "Left out: %s of which the store has a later copy."},
	} {
		if note.pages > 0 {
			im.say(note.text, textfmt.Count(note.pages, "page"))
		}
	}
	im.reportPassed()
	if t.Added+t.Changed > 0 {
		im.say("`freshet build` makes the new and changed pages searchable.")
	}
	switch {
	case err != nil:
		return err
	case im.refusal != "":
		return errors.New(im.refusal + "; then import again")
	case im.bad > maxNamed:
		return fmt.Errorf("could not use %d lines, records or files; the first %d are named above", im.bad, maxNamed)
	case im.bad > 0:
		return fmt.Errorf("could not use %d of the lines, records or files, as named above; mend them and import again", im.bad)
	case len(im.seen) == 0 && len(im.gone) == 0:
		return errors.New("no page was found: a file must hold JSON Lines or WARC, and a folder " + extract.Names() + " files")
	}
	return nil
}

func (im *importer) reportPassed() {
	if n := im.files.Ignored.Unreadable; n > 0 {
		im.say("Passed over: %s of images, scripts, robots.txt and the like.", textfmt.Count(n, "capture"))
	}
	if n := im.files.Ignored.Failed; n > 0 {
		im.say("Passed over: %s with an error, a bot challenge or a temporary redirect.", textfmt.Count(n, "capture"))
	}
	if n := im.files.Ignored.Orphans; n > 0 {
		im.say("Passed over: %s that only referred to a capture in another file, or far back in this one.", textfmt.Count(n, "revisit"))
	}
	if n := im.files.Ignored.NotGET; n > 0 {
		im.say("Passed over: %s to a POST or another method than GET.", textfmt.Count(n, "answer"))
	}
	for _, why := range slices.Sorted(maps.Keys(im.skipped)) {
		im.say("Passed over (%s): %s", terminal.Line(why), firstFew(im.skipped[why]))
	}
	if len(im.unread) > 0 {
		im.say(`Keys and values that were not read: %s. A page is made of "url", "title", "text", "lang" and "published".`, firstFew(slices.Sorted(maps.Keys(im.unread))))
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
