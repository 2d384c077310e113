package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASecretIsOneLineOfAPrivateFile(t *testing.T) {
	for name, c := range map[string]struct {
		text    string
		mode    os.FileMode
		refusal string
	}{
		"clean":         {"open sesame", 0o600, ""},
		"Notepad":       {"\ufeffopen sesame\r\n", 0o400, ""},
		"empty":         {"\n", 0o600, "on one line"},
		"two lines":     {"open\nsesame", 0o600, "on one line"},
		"for the group": {"open sesame", 0o640, "chmod 600"},
	} {
		file := filepath.Join(t.TempDir(), "secret")
		if err := os.WriteFile(file, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Chmod(file, c.mode); err != nil {
			t.Fatal(err)
		}
		got, err := ReadPrivateSecret(file)
		if c.refusal == "" && got != "open sesame" || c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
