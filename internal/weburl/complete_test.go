package weburl

import (
	"strings"
	"testing"
)

func TestNoErrorQuotesThePasswordOfAnAddress(t *testing.T) {
	for _, typed := range []string{
		"https://bot:s3cret@wiki.test/", "bot:s3cret@wiki.test/", "https://bot:s3cret/+x@wiki.test/", "https://bot:1x#s3cret@wiki.test",
	} {
		if _, err := Complete(typed); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s gives %v", typed, err)
		}
	}
	for _, typed := range []string{"https://social.test/@otter", "localhost:8080/@otter", "http://[::1]:80/@otter", "https://wiki.test/a:b@c"} {
		if _, err := Complete(typed); err != nil {
			t.Error(err)
		}
	}
}
