package access

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func must(t *testing.T) func(string, error) string {
	return func(secret string, err error) string {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return secret
	}
}

func want(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: %v, want %v", what, got, want)
	}
}

func checkToken(k *Keyring, token string) error {
	_, err := k.CheckToken(token)
	return err
}

func TestEachTokenHasItsReachAndIsRotatedAlone(t *testing.T) {
	k := NewKeyring(t.TempDir(), nil)
	tokens := map[Scope]string{}
	for _, scope := range []Scope{MetricsOnly, Everything, MetricsOnly, Everything} {
		old := tokens[scope]
		tokens[scope] = must(t)(k.Token(scope, true))
		want(t, "the token before", checkToken(k, old), ErrUnknown)
		for wanted, token := range tokens {
			if got, err := k.CheckToken(token); got != wanted || err != nil {
				t.Errorf("the token for metrics only (%v) has the scope %v, %v", wanted, got, err)
			}
		}
	}
}

func TestACodeWorksOnceEvenInARace(t *testing.T) {
	k := NewKeyring(t.TempDir(), nil)
	code := must(t)(k.IssueCode())
	var winners atomic.Int32
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			if _, err := k.Redeem(code); err == nil {
				winners.Add(1)
			}
		})
	}
	if racers.Wait(); winners.Load() != 1 {
		t.Errorf("%d sessions came of one code", winners.Load())
	}
}

func TestCodesAndSessionsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := NewKeyring(t.TempDir(), nil)
		early, late := must(t)(k.IssueCode()), must(t)(k.IssueCode())
		time.Sleep(CodeLife - time.Second)
		session := must(t)(k.Redeem(early))
		time.Sleep(time.Second)
		_, err := k.Redeem(late)
		want(t, "a late code", err, ErrUnknown)

		time.Sleep(SessionLife - 2*time.Second)
		want(t, "a session in its last second", k.CheckSession(session), nil)
		time.Sleep(time.Second)
		want(t, "an old session", k.CheckSession(session), ErrUnknown)
	})
}

func TestOneKindOfSecretDoesNotPassForAnother(t *testing.T) {
	k := NewKeyring(t.TempDir(), nil)
	want(t, "no token, before one is made", checkToken(k, ""), ErrUnknown)
	token, code := must(t)(k.Token(Everything, false)), must(t)(k.IssueCode())
	session := must(t)(k.Redeem(must(t)(k.IssueCode())))
	for _, secret := range []string{"", token, code} {
		want(t, "as a session", k.CheckSession(secret), ErrUnknown)
	}
	for _, secret := range []string{"", token[1:], code, session} {
		want(t, "as the token", checkToken(k, secret), ErrUnknown)
	}
	for _, secret := range []string{"", token, session} {
		_, err := k.Redeem(secret)
		want(t, "as a code", err, ErrUnknown)
	}
}

func TestAnEmptiedTokenFileAdmitsNobodyAndIsReplaced(t *testing.T) {
	k := NewKeyring(t.TempDir(), nil)
	old := must(t)(k.Token(Everything, false))
	want(t, "empty the file", os.WriteFile(k.tokenPath(Everything), []byte("\n"), 0o600), nil)
	want(t, "the empty token", checkToken(k, ""), ErrUnknown)
	want(t, "the old token", checkToken(k, old), ErrUnknown)
	want(t, "the new token", checkToken(k, must(t)(k.Token(Everything, false))), nil)
}

func TestFormat1IsReadAndWhatCannotBeIsExplained(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // whose clock is before the sample's expiry
		want(t, "the sample", (&Keyring{dir: "testdata"}).CheckSession("sample"), nil)
	})
	for content, advice := range map[string]string{`{"format": 2}`: "newer Freshet", `{"form`: "damaged"} {
		k := &Keyring{dir: t.TempDir()}
		want(t, "write", os.WriteFile(filepath.Join(k.dir, credentialsFile), []byte(content), 0o600), nil)
		if _, err := k.IssueCode(); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("%s: %v", content, err)
		}
		want(t, "start afresh", k.EndAll(), nil)
		must(t)(k.IssueCode())
	}
}
