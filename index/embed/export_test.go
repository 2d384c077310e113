package embed

import (
	"net"
	"net/http"

	"freshet/internal/memnet"
)

// Listen sends a server's client to a listener in memory, so that a test can fake the clock.
func Listen(client Embedder) net.Listener {
	listener := memnet.Listen()
	client.(*server).client.Transport = &http.Transport{DialContext: listener.DialContext}
	return listener
}
