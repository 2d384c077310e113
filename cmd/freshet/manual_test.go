package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "rewrite the parts of the manual that are made from the code")

const repository = "../.."

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// manual returns the text of each page, by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(repository + "/docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	pages := map[string]string{}
	for _, path := range append(paths, repository+"/README.md") {
		pages[path] = read(t, path)
	}
	return pages
}

func holdPage(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(read(t, path), want); diff != "" {
		t.Errorf("%s differs from the code; run `go test ./cmd/freshet -update`:\n%s", path, diff)
	}
}

func TestTheReferenceHasEveryCommandAndFlag(t *testing.T) {
	var page strings.Builder
	page.WriteString(`# Commands

Look up any command and its flags here. You get the same text from the program, as in ` + "`freshet add --help`" + `.

Every command takes ` + "`--data DIR` (or `FRESHET_DATA`; default `./freshet-data`)" + ` and works with the daemon up or down.
Results go to standard output, progress and messages to standard error. The exit status is 0 when done, 1 when failed or refused,
and 2 for wrong usage. This page and the man page are made from the commands' own help, by ` + "`go test ./cmd/freshet -update`.\n")
	root := rootCommand(&app{})
	for _, group := range root.Groups() {
		fmt.Fprintf(&page, "\n## %s\n", group.ID)
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				writeCommand(&page, cmd)
			}
		}
	}
	holdPage(t, repository+"/docs/commands.md", page.String())
}

func writeCommand(page *strings.Builder, cmd *cobra.Command) {
	escape := strings.NewReplacer("<", `\<`, "*", `\*`).Replace
	fmt.Fprintf(page, "\n### %s %s\n\n%s.\n", cmd.Parent().CommandPath(), cmd.Use, cmd.Short)
	if cmd.Long != "" {
		fmt.Fprintf(page, "\n%s\n", escape(cmd.Long))
	}
	gap := "\n"
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(page, "%s- `%s`: %s\n", gap, strings.TrimSpace("--"+f.Name+" "+strings.ToUpper(value)), escape(usage))
		gap = ""
	})
	if cmd.Example != "" {
		fmt.Fprintf(page, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
	}
	for _, child := range cmd.Commands() {
		writeCommand(page, child)
	}
}

func TestTheReferenceHasEverySetting(t *testing.T) {
	path := repository + "/docs/reference.md"
	before, rest, _ := strings.Cut(read(t, path), "```toml\n")
	_, after, _ := strings.Cut(rest, "```")
	holdPage(t, path, before+"```toml\n"+read(t, repository+"/internal/config/freshet.toml")+"```"+after)
}

func TestTheReferenceHasEveryFormat(t *testing.T) {
	page, f := read(t, repository+"/docs/reference.md"), currentFormats()
	for name, number := range map[string]int{"store": f.Store, "index": f.Index, "journal": f.Journal, "report": f.Report, "backup": f.Backup} {
		if row := fmt.Sprintf("\n| %s | %d |", name, number); !strings.Contains(page, row) {
			t.Errorf("the table of formats has no row that begins %q", row[1:])
		}
	}
}

var mention = regexp.MustCompile("(?m)(?:^|`|\\$ |sudo )freshet ([a-z][^`|#\n]*)")

func TestEveryCommandThatTheManualMentionsExists(t *testing.T) {
	root, seen := rootCommand(&app{}), 0
	root.InitDefaultCompletionCmd()
	for path, text := range manual(t) {
		for _, match := range mention.FindAllStringSubmatch(text, -1) {
			seen++
			words := strings.Fields(match[1])
			cmd, _, err := root.Find(words)
			if err != nil {
				t.Errorf("%s: `freshet %s`: %v", path, match[1], err)
				continue
			}
			for _, word := range words {
				name, isFlag := strings.CutPrefix(strings.Trim(word, "[]"), "--")
				if name, _, _ = strings.Cut(name, "="); isFlag && name != "" && name != "help" && cmd.Flag(name) == nil {
					t.Errorf("%s: `%s` has no --%s", path, cmd.CommandPath(), name)
				}
			}
		}
	}
	if seen == 0 {
		t.Error("no command was found in the manual")
	}
}

var (
	link    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)`)
)

func TestEveryLinkInTheManualLeadsSomewhereAndEveryPageIsListed(t *testing.T) {
	pages := manual(t)
	for path, text := range pages {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if match[2] != "" && !slices.Contains(anchors(pages[target]), match[2]) {
				t.Errorf("%s: %s has no heading #%s", path, target, match[2])
			}
		}
		if name := strings.TrimPrefix(path, repository+"/"); name != "README.md" && !strings.Contains(pages[repository+"/README.md"], "("+name) {
			t.Errorf("the README does not list %s", name)
		}
	}
}

func anchors(page string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		all = append(all, strings.Map(func(r rune) rune {
			switch {
			case r == ' ' || r == '-':
				return '-'
			case unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_':
				return unicode.ToLower(r)
			}
			return -1
		}, match[1]))
	}
	return all
}

var codePath = regexp.MustCompile("`((?:cmd|crawl|freshness|index|serve|transparency|web)/[^` ]*)`")

func TestEveryPathOfTheCodeThatTheManualNamesExists(t *testing.T) {
	seen := 0
	for path, text := range manual(t) {
		for _, match := range codePath.FindAllStringSubmatch(text, -1) {
			seen++
			if found, _ := filepath.Glob(filepath.Join(repository, match[1])); len(found) == 0 {
				t.Errorf("%s names %s, which does not exist", path, match[1])
			}
		}
	}
	if seen == 0 {
		t.Error("no path was found in the manual")
	}
}
