package control

import (
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"
)

// Receive copies to w what an operation sends with Send. ask passes the stream's name to the operation and waits for its end.
// That way a file is written with the caller's rights, where a confined daemon could not reach.
func Receive(dir string, w io.Writer, ask func(stream string) error) error {
	name := rand.Text()[:10]
	path := filepath.Join(dir, socketFolder, name)
	listener, err := listen(path, 0o666) // the folder keeps others out, and root may be asking another user's daemon
	if err != nil {
		return err
	}
	defer os.Remove(path)
	defer listener.Close()

	copied := make(chan error, 1)
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			_, err = io.Copy(w, conn)
			_ = conn.Close()
		}
		copied <- err
	}()
	asked := ask(name)
	if asked != nil {
		_ = listener.SetDeadline(time.Now()) // it may never have connected
	}
	// A failure to write breaks the stream, so it is the cause of the operation's failure too.
	if err := <-copied; err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return asked
}

// Send connects to the stream on which a caller waits in Receive.
func Send(dir, stream string) (conn net.Conn, err error) {
	err = withShortPath(filepath.Join(dir, socketFolder, filepath.Base(stream)), func(short string) error {
		conn, err = net.Dial("unix", short)
		return err
	})
	return conn, err
}
