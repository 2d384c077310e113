package child

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"time"
)

// Main is the whole life of a child: it passes run the socket to the parent, and exits when run returns or the parent ends.
func Main(run func(parent net.Conn) error) {
	parent, err := net.FileConn(os.NewFile(3, "parent"))
	if err != nil {
		fmt.Fprintln(os.Stderr, "freshet: only Freshet itself runs this command")
		os.Exit(2)
	}
	signal.Ignore(os.Interrupt)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	go func() {
		for range time.Tick(beatEvery) {
			_, _ = os.Stdout.WriteString(".")
		}
	}()
	if err := run(parent); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
