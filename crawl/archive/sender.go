package archive

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"

	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/textfmt"
)

// A batch is one transaction. Larger ones save little, and hold up the crawler's writes.
const batchPages, batchBytes = 1000, 2 << 20

// Sender is the side of an import that reads the files. It runs in the command, which can open files that the daemon cannot.
type Sender struct {
	Reader Reader
	// Collection, if set, is that of every page, as in Item.
	Collection *string
	// Send takes a batch to the Receiver.
	Send func(context.Context, Batch) (BatchResult, error)
	// Unusable is told of each line, record or file that cannot be read.
	Unusable func(Item)
	Progress func(string)

	// Summary grows as the import goes on.
	Summary Summary

	pending []Item
	bytes   int
	seen    map[uint64]bool // the hashes of URLs
	diff    *folderDiff     // nil unless pages whose files are gone are to be removed
}

// Summary is what became of an import's pages.
type Summary struct {
	Tally
	// URLs counts the different ones that were read, and Repeated the items that had the URL of an earlier one.
	URLs, Repeated int
	// Out counts the items that are not pages, by reason.
	Out map[page.Reason]int
	// Skipped lists a folder's files by why they were not read. UnreadKeys are the JSON keys that were ignored.
	Skipped    map[string][]string
	UnreadKeys map[string]bool
	// Gone are the pages that were removed because their files are gone. Doubtful were kept, as in folderDiff.
	Gone, Doubtful []string
	// Refusal says why the disk took no pages.
	Refusal string
}

// File imports JSON Lines or WARC. The name is for messages.
func (s *Sender) File(ctx context.Context, name string, file io.Reader) error {
	return s.sendAll(ctx, s.Reader.File(ctx, name, file))
}

// Folders imports folders as if they were served at base.
func (s *Sender) Folders(ctx context.Context, dirs []string, base string) error {
	for _, dir := range dirs {
		if err := s.sendAll(ctx, s.Reader.Folder(ctx, dir, base)); err != nil {
			return err
		}
	}
	return nil
}

// SyncFolders is Folders, and then removes those of the stored pages whose files are gone.
// If they are more than half, the folder is probably the wrong one, and nothing is done without force.
func (s *Sender) SyncFolders(ctx context.Context, dirs []string, base string, stored []store.Listing, force bool) error {
	diff := compareFolders(dirs, base, stored)
	if force {
		diff.claimDoubtful()
	} else if 2*diff.Missing > diff.Pages {
		return fmt.Errorf("nothing was imported: %s of the %s that came from a folder at %s would be removed, since their files are not in this one; "+
			"if that is right, add --force, or --keep to leave them", textfmt.Number(diff.Missing), textfmt.Count(diff.Pages, "page"), base)
	}
	s.diff = diff
	defer func() { s.Summary.Doubtful = diff.Doubtful }()
	if err := s.Folders(ctx, dirs, base); err != nil {
		return err
	}
	for urls := range slices.Chunk(diff.Gone(), batchPages) {
		for _, url := range urls {
			s.pending = append(s.pending, Item{URL: url, Out: page.Dropped})
		}
		if err := s.flush(ctx); err != nil {
			return err
		}
		s.Summary.Gone = append(s.Summary.Gone, urls...)
	}
	return nil
}

func (s *Sender) sendAll(ctx context.Context, items iter.Seq[Item]) error {
	if s.seen == nil {
		s.seen, s.Summary = map[uint64]bool{}, Summary{Out: map[page.Reason]int{}, Skipped: map[string][]string{}, UnreadKeys: map[string]bool{}}
	}
	for item := range items {
		if err := ctx.Err(); err != nil {
			return err
		}
		if s.add(item); len(s.pending) < batchPages && s.bytes < batchBytes {
			continue
		}
		if err := s.flush(ctx); err != nil {
			return err
		}
		s.Progress("read " + textfmt.Count(s.Summary.URLs, "page"))
	}
	return s.flush(ctx)
}

func (s *Sender) add(item Item) {
	sum := &s.Summary
	if item.Skipped != "" {
		sum.Skipped[item.Skipped] = append(sum.Skipped[item.Skipped], item.Place)
		return
	}
	if s.diff != nil {
		s.diff.saw(item)
	}
	for _, key := range item.Unread {
		sum.UnreadKeys[key] = true
	}
	if item.Err != nil {
		s.Unusable(item)
		return
	}
	hash := xxhash.Sum64String(item.URL)
	if s.seen[hash] {
		sum.Repeated++
	}
	s.seen[hash] = true
	sum.URLs = len(s.seen)
	sum.Out[item.Out]++
	item.Collection = cmp.Or(s.Collection, item.Collection)
	s.pending, s.bytes = append(s.pending, item), s.bytes+len(item.Page.Data)
}

func (s *Sender) flush(ctx context.Context) error {
	if len(s.pending) == 0 {
		return nil
	}
	done, err := s.Send(ctx, Batch{s.pending, s.Summary.Tally})
	if err != nil {
		return err
	}
	s.pending, s.bytes = nil, 0
	s.Summary.Tally, s.Summary.Refusal = done.Tally, cmp.Or(s.Summary.Refusal, done.Refusal)
	return nil
}
