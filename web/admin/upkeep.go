package admin

import (
	"context"
	"io"

	"freshet/internal/backup"
)

func (s *Server) upkeepTopic() topic {
	return topic{
		pages: []adminPage{{Path: "/admin/doctor", Local: true, Load: func(x exchange) (any, error) { return s.CheckStore(x.r.Context()) }}},
		actions: []action{
			{
				Path: "/admin/compact", Name: "compact", Tab: home, Title: "Compact the store", Button: "Compact",
				About:   "Gives the store’s free pages back to the disk, while everything goes on. Freshet does this by itself when it pays.",
				Prepare: func(*form) task { return task{Run: s.compact} },
			},
			{Path: "/admin/backup", Name: "backup", Local: true, Fields: plainFields("verify"), Prepare: s.backUp},
		},
	}
}

func (s *Server) compact(ctx context.Context, progress func(string)) (outcome, error) {
	done, err := s.Disk.Compact(ctx, progress)
	if err != nil {
		return outcome{}, err
	}
	return did(done, "%s", done), nil
}

// backUp sends the backup to the command, which writes it with its own rights, where a confined daemon could not.
func (s *Server) backUp(f *form) task {
	t := task{Download: func(ctx context.Context, w io.Writer) error { return backup.Write(ctx, w, s.Dir, s.Store, s.Journal) }}
	if f.checked("verify") {
		t.Check = func() error { return backup.Verify(s.Store) }
	}
	return t
}
