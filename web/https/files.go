package https

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"sync"
)

// files reads its pair for each handshake, which costs little beside the handshake itself, and parses it when it has changed.
// Unlike a watch on times or names, that notices every way of replacing a file.
type files struct {
	certFile, keyFile string

	mu        sync.Mutex
	cert, key []byte
	good      *tls.Certificate
	// fault is why cert and key are not what good was made from.
	fault error
}

func (f *files) current() (*tls.Certificate, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	cert, certErr := os.ReadFile(f.certFile)
	key, keyErr := os.ReadFile(f.keyFile)
	switch {
	case certErr != nil:
		return f.good, fmt.Errorf("https.cert_file: %w", certErr)
	case keyErr != nil:
		return f.good, fmt.Errorf("https.key_file: %w", keyErr)
	case f.good == nil || !bytes.Equal(cert, f.cert) || !bytes.Equal(key, f.key):
		f.cert, f.key, f.fault = cert, key, nil
		if pair, err := parsePair(cert, key); err != nil {
			f.fault = fmt.Errorf("https.cert_file and https.key_file are not a certificate and its key in PEM (%w)", err)
		} else {
			f.good = &pair
		}
	}
	return f.good, f.fault
}

// parsePair also refuses a chain that breaks off, which crypto/tls would take without its last certificate.
func parsePair(cert, key []byte) (tls.Certificate, error) {
	block, rest := pem.Decode(cert)
	for block != nil {
		block, rest = pem.Decode(rest)
	}
	if bytes.Contains(rest, []byte("-----BEGIN")) {
		return tls.Certificate{}, errors.New("the chain is cut short")
	}
	return tls.X509KeyPair(cert, key)
}

// forHello keeps the last good pair while a new one is half written.
func (f *files) forHello(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	certificate, _ := f.current()
	return certificate, nil
}
