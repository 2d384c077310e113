package control

import (
	"errors"
	"io"
	"strings"
	"testing"
)

type fullDisk struct{}

var errFull = errors.New("no space left")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestAStreamArrivesWholeOrNamesTheFirstCause(t *testing.T) {
	dir, text := t.TempDir(), strings.Repeat("water ", 1<<18)
	send := func(stream string) error {
		conn, err := Send(dir, stream)
		if err != nil {
			return err
		}
		_, err = io.WriteString(conn, text)
		return errors.Join(err, conn.Close())
	}
	var got strings.Builder
	if err := Receive(dir, &got, send); err != nil || got.String() != text {
		t.Errorf("received %d of %d bytes: %v", got.Len(), len(text), err)
	}
	if err := Receive(dir, fullDisk{}, send); !errors.Is(err, errFull) {
		t.Errorf("on a full disk: %v", err)
	}
	refused := errors.New("refused")
	if err := Receive(dir, &got, func(string) error { return refused }); !errors.Is(err, refused) {
		t.Errorf("when nobody connects: %v", err)
	}
}
