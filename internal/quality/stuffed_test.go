package quality

import (
	"fmt"
	"strings"
	"testing"
)

func TestANumberedListOnOneLineIsNotStuffing(t *testing.T) {
	var contents strings.Builder
	for i := range 100 {
		fmt.Fprintf(&contents, "Chapter %d ", i)
	}
	if isStuffed(contents.String()) || !isStuffed(strings.Repeat("cheap watches online 24 ", 50)) {
		t.Error("only the second text is stuffed")
	}
}
