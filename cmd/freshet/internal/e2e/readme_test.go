package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const repository = "../../../.."

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// The README's commands run as typed, but for a site on loopback in place of the example and a free port.
func TestTheReadmesCommandsWork(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile(repository + "/README.md")
	if err != nil {
		t.Fatal(err)
	}
	web := newSite(t)
	web.page("/docs/", "Tide tables", "The neap tide follows the quarter moon.")
	in, bin := newInstall(t), t.TempDir()
	in.program = filepath.Join(bin, "freshet")

	var running *daemon
	ran := map[string]bool{}
	for _, block := range shellBlock.FindAllStringSubmatch(string(readme), -1) {
		for line := range strings.Lines(block[1]) {
			line, _, _ = strings.Cut(strings.ReplaceAll(line, "https://example.org", web.url), "#")
			words := strings.Fields(line)
			command := strings.Join(words[:min(2, len(words))], " ")
			ran[command] = true
			switch command {
			case "go test": // this is running
			case "go install":
				install := exec.Command(words[0], words[1:]...)
				install.Dir, install.Env = repository, append(os.Environ(), "GOBIN="+bin)
				if out, err := install.CombinedOutput(); err != nil {
					t.Fatalf("%s: %v\n%s", line, err, out)
				}
			case "freshet demo":
				demo := in.launch(append(words[1:], "--listen", "127.0.0.1:0")...)
				demoAnswers(t, demo)
				demo.stop()
			case "freshet run":
				running = in.launch(append(words[1:], "--listen", "127.0.0.1:0")...)
				eventually(t, "the site to be searchable", func() bool { return strings.Contains(in.try("search", "neap").stdout, "Tide tables") })
			case "freshet admin":
				mentions(t, in.do(words[1:]...), running.url+"/admin")
			default:
				if words[0] != "freshet" {
					t.Fatalf("this test does not know how to run %q", line)
				}
				in.do(words[1:]...)
			}
		}
	}
	for _, command := range []string{"go install", "freshet demo", "freshet run", "go test"} {
		if !ran[command] {
			t.Errorf("the README does not show `%s`", command)
		}
	}
}

// demoAnswers waits until the demo has crawled, built and released its sample web.
func demoAnswers(t *testing.T, demo *daemon) {
	t.Helper()
	eventually(t, "the demo to find its own pages", func() bool {
		_, body := demo.get("/api/v1/search?q=the")
		return strings.Contains(body, `"url":"http://127.`)
	})
}

func TestInitWritesSettingsThatLoadAndReplacesNone(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	in.dir = filepath.Join(in.dir, "new")
	mentions(t, in.exits(2, "init", "--contact", "nobody").stderr, "e-mail")
	mentions(t, in.do("init", "--contact", "me@example.org"), "freshet.toml")
	mentions(t, in.exits(1, "init").stderr, "exists")
	_, page := in.start().get("/bot")
	mentions(t, page, "me@example.org")
}
