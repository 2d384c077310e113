package signin

import (
	"testing"

	"freshet/crawl/fetch"
	"freshet/crawl/source/credentials"
)

func pageOf(markup string) webPage {
	return readPage(fetch.Response{URL: "https://wiki.test/a/login", Body: []byte(markup)})
}

func TestAFormIsFilledAsABrowserWould(t *testing.T) {
	p := pageOf(`<base href="/b/">
		<form action=register><input name=name><input name=mail type=email><input name=p type=password></form>
		<form action=change><input name=old type=password><input name=new type=password></form>
		<form action="in?x=1&amp;y=2"><input type=hidden name=token value="a&amp;b"><input name="user[login]"><input name="user[pw]" type=PASSWORD>
		<input type=checkbox name=remember><input type=checkbox name=terms checked><input name=off disabled>
		<select name=realm><option value=a><option value=b selected><option value=c></select>
		<button name=do value=login></button><input type=submit name=cancel></form>`)
	c := credentials.Credentials{Username: "bot", Password: "pä ss", Form: &credentials.LoginForm{Fields: map[string]string{"lang": "de"}}}
	f, _ := p.loginForm(c)
	values, problem := f.fill(c)
	const want = "do=login&lang=de&realm=b&terms=on&token=a%26b&user%5Blogin%5D=bot&user%5Bpw%5D=p%C3%A4+ss"
	if f.action != "https://wiki.test/b/in?x=1&y=2" || values.Encode() != want {
		t.Errorf("it sends %s to %s; %s", values.Encode(), f.action, problem)
	}
}

func TestAFormThatTheFieldsDoNotFitIsNotSent(t *testing.T) {
	for _, fields := range []map[string]string{{"user": "bot", "p": "x"}, {"u": "bot", "pass": "x"}} {
		c := credentials.Credentials{Form: &credentials.LoginForm{Fields: fields}}
		f, _ := pageOf(`<form><input name=u><input name=p type=password></form>`).loginForm(c)
		if values, problem := f.fill(c); problem.IsZero() {
			t.Errorf("%v is sent as %v", fields, values)
		}
	}
}

func TestWhichAddressesSignOut(t *testing.T) {
	for url, want := range map[string]bool{
		"/wp-login.php?action=logout&_wpnonce=1": true, "/Account/LogOff": true, "/j_spring_security_logout": true, "/logout.action": true,
		"/index.php?title=Special%3AUserLogout": true, "/oauth2/sign_out": true, "/?logout": true, "/user-logout/": true, "/odhl%C3%A1sit": true,
		"/blog/outline": false, "/how-to-log-out": false, "/sign-off": false, "/catalog-of-tools": false, "/blog-outage": false,
		"/changelog-out": false, "/log-output": false, "/logoffice": false,
	} {
		if namesSignOut("https://logout.test"+url) != want {
			t.Errorf("%s signs out: %v, want %v", url, !want, want)
		}
	}
}

func FuzzReadPage(f *testing.F) {
	f.Add(`<form action=x><select name=a><option><input type=password name=p><a href=/logout>Log out</a>`)
	f.Fuzz(func(t *testing.T, markup string) {
		c := credentials.Credentials{Username: "bot", Password: "x", Form: &credentials.LoginForm{}}
		if form, found := pageOf(markup).loginForm(c); found {
			if values, problem := form.fill(c); problem.IsZero() && len(values) == 0 {
				t.Error("an empty form would be sent")
			}
		}
	})
}
