package sourcelist

import (
	"fmt"

	"freshet/internal/textfmt"
)

// URLs returns the addresses in the file of that name, and a message for each line that it cannot use.
// It is an error if no address is left.
func URLs(name string, data []byte) (urls, skipped []string, err error) {
	list, err := Read(data)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, entry := range list.Entries {
		urls = append(urls, entry.URL)
	}
	for _, s := range list.Skipped {
		skipped = append(skipped, fmt.Sprintf("%s, line %d: skipped %.120q: %s", name, s.Line, s.Text, s.Reason))
	}
	if len(urls) == 0 {
		err = fmt.Errorf("%s has no web address that can be used (%s skipped); write one URL on each line", name, textfmt.Count(len(skipped), "line"))
	}
	return urls, skipped, err
}
