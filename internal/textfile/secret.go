package textfile

import (
	"fmt"
	"os"
	"strings"
)

// ReadSecret returns the one line of a file with a password, token or key, so that none stands in a setting or on a command line.
func ReadSecret(file string) (string, error) {
	text, err := readFile(file)
	if err != nil {
		return "", fmt.Errorf("read the secret: %w", err)
	}
	line := strings.TrimSpace(text)
	if line == "" || strings.ContainsAny(line, "\r\n") {
		return "", fmt.Errorf("%s must hold the secret on one line, and nothing else", file)
	}
	return line, nil
}

// ReadPrivateSecret is ReadSecret for a file that stays on the machine. It refuses one that others than its owner can read.
func ReadPrivateSecret(file string) (string, error) {
	if err := checkPrivate(file); err != nil {
		return "", err
	}
	return ReadSecret(file)
}

// ReadPrivate is ReadPrivateSecret for a secret of several lines.
func ReadPrivate(file string) (string, error) {
	if err := checkPrivate(file); err != nil {
		return "", err
	}
	return readFile(file)
}

func checkPrivate(file string) error {
	if info, err := os.Stat(file); err == nil && info.Mode().Perm()&0o044 != 0 {
		return fmt.Errorf("other users can read the secret in %s; run `chmod 600 %[1]s`", file)
	}
	return nil
}
