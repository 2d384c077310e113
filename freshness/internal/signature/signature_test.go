package signature

import "testing"

// The digests are test case 2 of RFC 2202 and of RFC 4231.
func TestKnownDigests(t *testing.T) {
	const sha256 = "sha256=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
	body := []byte("what do ya want for nothing?")
	if got := Sign("Jefe", body); got != sha256 {
		t.Errorf("signed as %s", got)
	}
	for value, want := range map[string]bool{
		sha256: true, "SHA1=EFFCDF6AE5EB2FA2D27416D5F184DF9C259A7C79": true,
		sha256[:len(sha256)-2]: false, sha256 + "00": false, "sha256=": false, "": false, "md5=750c783e6ab0b503eaa86e310a5db738": false,
	} {
		if Valid(value, "Jefe", body) != want {
			t.Errorf("%q: want %t", value, want)
		}
	}
}
