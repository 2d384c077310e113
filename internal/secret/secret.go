// Package secret reads passwords, tokens and keys from files, so that none stands in a setting or on a command line.
package secret

import (
	"fmt"
	"os"
	"strings"

	"freshet/internal/textfile"
)

// Read returns the one line of a file.
func Read(file string) (string, error) {
	text, err := textfile.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("read the secret: %w", err)
	}
	line := strings.TrimSpace(text)
	if line == "" || strings.ContainsAny(line, "\r\n") {
		return "", fmt.Errorf("%s must hold the secret on one line, and nothing else", file)
	}
	return line, nil
}

// ReadPrivate is Read for a file that stays on the machine. It refuses one that others than its owner can read.
func ReadPrivate(file string) (string, error) {
	if info, err := os.Stat(file); err == nil && info.Mode().Perm()&0o044 != 0 {
		return "", fmt.Errorf("other users can read the secret in %s; run `chmod 600 %[1]s`", file)
	}
	return Read(file)
}
