package rights

import (
	"strings"
	"testing"
)

func TestWhoSeesAPage(t *testing.T) {
	site := func(url string, audience ...string) Rule { return Rule{url, []string{url}, audience} }
	rules := NewRules([]Rule{
		site("https://intra.example/"), site("https://intra.example/hr/", "hr"), site("https://intra.example/hr/jobs/"),
		site("https://intra.example/hr/jobs/pay/", "board"), site("smb://files/M%C3%BCller/", AnyGroup),
		{Source: "https://news.example/feed", Audience: Audience{"hr", "board"}},
		site("https://two.example/"), {"https://two.example/a.html", []string{"https://two.example/"}, Audience{"hr"}},
	})
	visitors := []struct {
		name string
		Visitor
	}{
		{"stranger", Visitor{Groups: []string{"hr"}}}, {"guest", Visitor{SignedIn: true, Groups: []string{"HR", AnyGroup}}},
		{"hr", Visitor{SignedIn: true, Groups: []string{"hr"}}}, {"board", Visitor{SignedIn: true, Groups: []string{"board"}}},
	}
	const all = "stranger guest hr board"
	for _, c := range []struct{ url, source, want string }{
		{"https://intra.example/menu", "https://intra.example/", all},
		{"https://intra.example/hrm", "", all},
		{"https://intra.example/go?to=/hr/a", "", all},
		{"https://intra.example/hr/pay", "https://intra.example/", "hr"},
		{"https://intra.example/hr", "", "hr"},
		{"http://intra.example/HR/pay?a=/b#/c", "", "hr"},
		{"https://intra.example/%68r/pay", "", "hr"},
		{"https://intra.example/hr/100%", "", "hr"},
		{"https://intra.example/hr/jobs/cook", "https://intra.example/hr/jobs/", all},
		{"https://intra.example/hr/jobs/cook", "https://intra.example/hr/", "hr"},
		{"https://intra.example/hr/jobs/pay/cook", "", "board"},
		{"smb://files/m%C3%9Cller/a.docx", "", "guest hr board"},
		{"https://elsewhere.example/post", "https://news.example/feed", "hr board"},
		{"https://news.example/post", "", all},
		{"https://two.example/b.html", "https://two.example/", "hr"},
	} {
		var got []string
		for _, v := range visitors {
			if !rules.For(v.Visitor).Has(c.url, c.source) {
				got = append(got, v.name)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s of %q is seen by %q, want %q", c.url, c.source, got, c.want)
		}
	}
	if hidden := rules.For(Visitor{Operator: true}); hidden != nil {
		t.Errorf("%+v is hidden from the operator", hidden)
	}
	if a, b, c := rules.For(visitors[2].Visitor), rules.For(Visitor{SignedIn: true, Groups: []string{"x", "hr"}}), rules.For(visitors[3].Visitor); a.Key != b.Key || a.Key == c.Key {
		t.Error("visitors must share a key just if the same is hidden from them")
	}
}

func TestWithin(t *testing.T) {
	ordered := []Audience{{"hr"}, {"hr", "board"}, {AnyGroup}, nil}
	for i, a := range ordered {
		for j, b := range ordered {
			if a.Within(b) != (i <= j) {
				t.Errorf("%s within %s: %t", a, b, a.Within(b))
			}
		}
	}
}
