package config

import (
	_ "embed"
	"regexp"
	"strconv"
	"strings"
)

// everySetting has each setting at its default, with a comment. The reference and the man page show the same text.
//
//go:embed freshet.toml
var everySetting string

const starterHead = `# Freshet's settings. Each is shown at its default: remove the # before it to change it, then restart the daemon.
# Times take a unit ("500ms", "10m", "6h", "3d"), and so do sizes ("512MiB"). Files are relative to this folder.

`

var settingLine = regexp.MustCompile(`^(\w+) = ("[^"]*"|\S+)(.*)`)

// Starter returns the text of a new settings file. Defaults are commented out, so that an upgrade can still improve them.
func Starter(contact, publicURL string) (string, error) {
	chosen := map[string]string{"contact": contact, "public_url": publicURL}
	c := Default()
	c.Bot.Contact, c.PublicURL = contact, publicURL
	if err := c.Validate(); err != nil {
		return "", err
	}
	var text strings.Builder
	text.WriteString(starterHead)
	for line := range strings.Lines(everySetting) {
		if parts := settingLine.FindStringSubmatch(line); parts != nil {
			if value := chosen[parts[1]]; value != "" {
				line = parts[1] + " = " + strconv.Quote(value) + "   " + strings.TrimSpace(parts[3]) + "\n"
			} else {
				line = "# " + line
			}
		}
		text.WriteString(line)
	}
	return text.String(), nil
}
