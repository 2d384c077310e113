package control

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// The socket has a folder of its own, closed to other users before the socket exists.
const socketFolder, socketName = "run", "control.sock"

func socketPath(dir string) string { return filepath.Join(dir, socketFolder, socketName) }

func listen(path string, mode os.FileMode) (listener *net.UnixListener, err error) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Chmod(filepath.Dir(path), 0o700)); err != nil {
		return nil, err
	}
	_ = os.Remove(path) // left by a crash
	err = withShortPath(path, func(short string) error {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: short, Net: "unix"})
		return err
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, os.Chmod(path, mode)
}

// greet connects and waits for the server's first word, so that a frozen daemon cannot hang the CLI.
func greet(dir string) (conn net.Conn, replies *json.Decoder, err error) {
	const patience = 5 * time.Second
	err = withShortPath(socketPath(dir), func(short string) error {
		conn, err = net.DialTimeout("unix", short, patience)
		return err
	})
	if err != nil {
		return nil, nil, ErrNobody
	}
	replies = json.NewDecoder(conn)
	err = errors.Join(conn.SetReadDeadline(time.Now().Add(patience)), replies.Decode(new(reply)), conn.SetReadDeadline(time.Time{}))
	if err != nil {
		_ = conn.Close()
		return nil, nil, ErrNobody
	}
	return conn, replies, nil
}

// withShortPath reaches a deep folder through a passing symlink: a socket's address holds only about 100 bytes.
func withShortPath(path string, use func(short string) error) error {
	if len(path) <= 100 {
		return use(path)
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	temp, err := os.MkdirTemp("/tmp", "freshet") // TMPDIR may be deep too
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	link := filepath.Join(temp, "d")
	if err := os.Symlink(folder, link); err != nil {
		return err
	}
	return use(filepath.Join(link, filepath.Base(path)))
}
