package cluster

import (
	"strings"
	"testing"
)

func TestOnlyAPrivateAddressIsDialledWithoutTLS(t *testing.T) {
	for address, allowed := range map[string]bool{
		"127.0.0.1:4222": true, "10.0.0.5:4222": true, "[fd00::5]:4222": true, "93.184.216.34:4222": false, "[2606:2800:220:1::1]:4222": false,
	} {
		if err := refusePublic("tcp", address, nil); (err == nil) != allowed || (err != nil && !strings.Contains(err.Error(), "tls://")) {
			t.Errorf("%s: %v", address, err)
		}
	}
}
