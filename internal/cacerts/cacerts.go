// Package cacerts adds the certificate authorities in an operator's file to those that the system trusts.
// It never turns verification off.
package cacerts

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"freshet/internal/textfile"
)

// Load returns a client's TLS settings that trust the system's roots and the certificates in file, PEM or DER.
// No file gives nil, which to crypto/tls and net/http means the system's roots alone.
// Errors name the setting that gave the file.
func Load(setting, file string) (*tls.Config, error) {
	der, err := Read(setting, file)
	if err != nil {
		return nil, err
	}
	return Trust(der)
}

// Read returns the certificates in file as DER, end to end, without any key that it may hold too.
func Read(setting, file string) (der []byte, err error) {
	if file == "" {
		return nil, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read %s (%w); give a full path, or one within the data folder", setting, file, errors.Unwrap(err))
	}
	certificates, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %s %w", setting, file, err)
	}
	for _, certificate := range certificates {
		der = append(der, certificate.Raw...)
	}
	return der, nil
}

// Trust is Load for what Read has returned.
func Trust(der []byte) (*tls.Config, error) {
	certificates, err := x509.ParseCertificates(der)
	if len(certificates) == 0 {
		return nil, err
	}
	roots, _ := x509.SystemCertPool() // a bare container has none
	roots = cmp.Or(roots, x509.NewCertPool())
	for _, certificate := range certificates {
		roots.AddCert(certificate)
	}
	return &tls.Config{RootCAs: roots}, nil
}

// A block is found wherever it stands, because one that was pasted from a mail or a YAML file is indented or reflowed.
var block = regexp.MustCompile(`(?s)-----BEGIN CERTIFICATE-----([^-]*)(-----END CERTIFICATE-----)?`)

func parse(data []byte) (certificates []*x509.Certificate, err error) {
	if certificates, err := x509.ParseCertificates(data); err == nil && len(certificates) > 0 {
		return certificates, nil
	}
	// Only the blocks count, so the remarks between them may be in any encoding.
	text, err := io.ReadAll(textfile.NewReader(bytes.NewReader(data)))
	if err != nil {
		return nil, fmt.Errorf("cannot be read as text: %w", err)
	}
	for i, found := range block.FindAllSubmatch(text, -1) {
		tidy, _ := pem.Decode(fmt.Appendf(nil, "-----BEGIN CERTIFICATE-----\n%s\n%s\n", bytes.Join(bytes.Fields(found[1]), nil), found[2]))
		certificate, err := x509.ParseCertificate(cmp.Or(tidy, &pem.Block{}).Bytes)
		if err != nil {
			return nil, fmt.Errorf("is damaged or cut short in its certificate number %d (%w); copy it again", i+1, err)
		}
		certificates = append(certificates, certificate)
	}
	switch {
	case len(certificates) > 0:
		return certificates, nil
	case bytes.Contains(text, []byte("PRIVATE KEY-----")):
		return nil, errors.New("holds a private key and no certificate; give the authority's certificate, and keep its key away from here")
	}
	return nil, errors.New("holds no certificate; save it as PEM, which begins with -----BEGIN CERTIFICATE----- (for a .p7b file: openssl pkcs7 -print_certs)")
}

// Explain names the setting in an error that came from a certificate whose authority is not trusted. Others pass unchanged.
func Explain(err error, setting string) error {
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return untrusted{err, setting}
	}
	return err
}

type untrusted struct {
	error
	setting string
}

func (u untrusted) Error() string {
	return "its certificate is signed by an unknown authority; if that is your own, name the authority's certificate in " + u.setting
}

func (u untrusted) Unwrap() error { return u.error }
