package config

import (
	"errors"
	"fmt"
	"net/netip"

	"freshet/internal/weburl"
)

// Hub sets the limits of our WebSub hub, and names the outside hubs to tell of our feeds.
type Hub struct {
	MaxSubscriptions int      `toml:"max_subscriptions"`
	MaxPerSite       int      `toml:"max_per_site"`
	Ping             []string `toml:"ping"`
	// AllowNetworks are the private ranges in which a subscriber's callback may lie.
	AllowNetworks []Network `toml:"allow_networks"`
}

// Networks returns the ranges of AllowNetworks.
func (h Hub) Networks() (networks []netip.Prefix) {
	for _, network := range h.AllowNetworks {
		networks = append(networks, network.Prefix)
	}
	return networks
}

func defaultHub() Hub { return Hub{MaxSubscriptions: 10_000, MaxPerSite: 500} }

func (h Hub) validate() error {
	if h.MaxSubscriptions < 0 || h.MaxPerSite < 0 {
		return errors.New("hub.max_subscriptions and hub.max_per_site cannot be negative; 0 takes no subscribers")
	}
	for _, hub := range h.Ping {
		if _, err := weburl.Normalize(hub); err != nil {
			return fmt.Errorf(`hub.ping has %q; write each hub's whole address, such as "https://hub.example.org/"`, hub)
		}
	}
	return nil
}
