package credentials

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"freshet/internal/textfile"
)

// maxFile is far more than any server takes in headers.
const maxFile = 256 << 10

var errShape = errors.New("only username, password, [headers] and [form] may stand at the top of the file")

// Read reads a file of credentials in TOML.
func Read(file io.Reader) (c Credentials, err error) {
	text, err := textfile.Read(io.LimitReader(file, maxFile+1))
	if err != nil {
		return c, err
	}
	if len(text) > maxFile {
		return c, fmt.Errorf("it is larger than %d KiB, so it is not a file of credentials", maxFile>>10)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	var top map[string]any
	if err := toml.Unmarshal([]byte(text), &top); err != nil {
		return c, explain(err, text)
	}
	for _, key := range slices.Sorted(maps.Keys(top)) {
		if err := c.set(strings.ToLower(key), top[key]); err != nil {
			return Credentials{}, err
		}
	}
	return c, c.Validate()
}

func (c *Credentials) set(key string, value any) (err error) {
	switch key {
	case "username":
		return setText(&c.Username, key, value)
	case "password":
		return setText(&c.Password, key, value)
	case "headers":
		c.Headers = map[string]string{}
		return setTable(c.Headers, "[headers]", value)
	case "form":
		return c.setForm(value)
	}
	return errShape
}

// setForm takes any key that it does not know for the name of a field.
func (c *Credentials) setForm(value any) error {
	table, ok := value.(map[string]any)
	if !ok {
		return errors.New("form must be a table, under the line [form]")
	}
	c.Form = &LoginForm{Fields: map[string]string{}}
	for key, value := range table {
		var err error
		switch strings.ToLower(key) {
		case "url":
			err = setText(&c.Form.URL, "url", value)
			c.Form.URL = strings.TrimSpace(c.Form.URL)
		case "username", "password":
			err = c.set(strings.ToLower(key), value)
		case "fields":
			err = setTable(c.Form.Fields, "[form.fields]", value)
		default:
			err = setTable(c.Form.Fields, "[form]", map[string]any{key: value})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func setText(to *string, name string, value any) error {
	text, ok := value.(string)
	switch {
	case !ok: // as a number, 1_000 or 0x10 would be sent changed
		return fmt.Errorf("%s must be a text in quotes", name)
	case *to != "":
		return fmt.Errorf("%s is given twice", name)
	}
	*to = text
	return nil
}

func setTable(to map[string]string, name string, value any) error {
	table, ok := value.(map[string]any)
	if !ok {
		return fmt.Errorf("%s must be a table, with a line of name = \"value\" for each", name)
	}
	for key, value := range table {
		if to[key], ok = value.(string); !ok {
			return fmt.Errorf("each value in %s must be a text in quotes, and so must a name with a dot in it", name)
		}
	}
	return nil
}

// explain replaces the TOML library's error, which quotes from the file.
func explain(err error, text string) error {
	const shape = `write each line as name = "value", and each name once`
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return errors.New("it is not TOML; " + shape)
	}
	number, _ := bad.Position()
	lines := strings.Split(text, "\n")
	advice := shape
	switch line := lines[min(max(number, 1), len(lines))-1]; {
	case strings.ContainsAny(line, "“”„‘’‚«»"):
		advice = `it has curly quotes, as a word processor makes them; write straight quotes ("...")`
	case strings.ContainsAny(line, "\u00a0\u200b\ufeff"):
		advice = "it has a no-break space or an invisible character, as pasted text often does; type the line again"
	case strings.HasPrefix(line, "```"):
		advice = "it is the edge of a block in the text that this was copied from; delete the line"
	case strings.Contains(line, `\`):
		advice = `put a text with a backslash in single quotes ('...')`
	}
	return fmt.Errorf("line %d is not TOML; %s", number, advice)
}
