package cacerts_test

import (
	"crypto/tls"
	"encoding/pem"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"freshet/internal/cacerts"
	"freshet/internal/cacerts/catest"
)

func load(t *testing.T, content string) (*tls.Config, error) {
	file := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return cacerts.Load("some.ca_file", file)
}

func get(config *tls.Config, url string) error {
	client := http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
	response, err := client.Get(url)
	if err != nil {
		return cacerts.Explain(err, "some.ca_file")
	}
	return response.Body.Close()
}

func TestAFileAsPeopleSaveItIsTrusted(t *testing.T) {
	ours := catest.New(t)
	server := ours.Serve(t, http.NotFoundHandler())
	root, other := string(ours.Root), string(catest.New(t).Root)
	der, _ := pem.Decode(ours.Root)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(root)
	for name, content := range map[string]string{
		"PEM": root, "DER": string(der.Bytes), "UTF-16": wide,
		"Windows":         "\ufeff" + strings.ReplaceAll(root, "\n", "\r\n"),
		"indented":        "ca: |\n" + strings.ReplaceAll(root, "\n", "\n    "),
		"on one line":     strings.ReplaceAll(root, "\n", " "),
		"joined to other": "# Others\n" + strings.TrimSpace(other) + root,
		"with a key":      string(ours.Key) + root,
	} {
		config, err := load(t, content)
		if err == nil {
			err = get(config, server.URL)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}

	config, err := load(t, other)
	if err != nil {
		t.Fatal(err)
	}
	if err := get(config, server.URL); err == nil || !strings.Contains(err.Error(), "some.ca_file") {
		t.Errorf("with another authority: %v", err)
	}
}

func TestAnUnusableFileIsRefusedWithItsCause(t *testing.T) {
	ours := catest.New(t)
	root := string(ours.Root)
	for content, want := range map[string]string{
		"":                                   "holds no certificate",
		"<html>Sign in</html>":               "holds no certificate",
		string(ours.Key):                     "private key",
		root + root[:200]:                    "certificate number 2",
		strings.Replace(root, "MI", "M!", 1): "certificate number 1",
	} {
		if _, err := load(t, content); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "some.ca_file") {
			t.Errorf("%.30q: got %v, want %q", content, err, want)
		}
	}
	if _, err := cacerts.Load("some.ca_file", filepath.Join(t.TempDir(), "absent.pem")); err == nil || !strings.Contains(err.Error(), "absent.pem") {
		t.Errorf("a missing file: %v", err)
	}
}
