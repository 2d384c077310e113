// Package rights decides who may see which pages.
//
// Rights are no part of a version. They are worked out for each request from the sources as they are then,
// so a change holds at once and through a rollback.
package rights

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"freshet/internal/textfmt"
)

// AnyGroup in an Audience stands for every visitor who is signed in.
const AnyGroup = "*"

// Audience lists the groups that may see a source's pages. Empty is everyone.
type Audience []string

// Limited reports whether anybody is kept out.
func (a Audience) Limited() bool { return len(a) > 0 }

// Admits reports whether a visitor belongs to the audience. Names of groups must agree exactly.
func (a Audience) Admits(v Visitor) bool {
	return !a.Limited() || v.Operator || v.SignedIn && slices.ContainsFunc(a, func(group string) bool {
		return group == AnyGroup || slices.Contains(v.Groups, group)
	})
}

// Within reports whether everyone in the audience is in another too.
func (a Audience) Within(other Audience) bool {
	return !other.Limited() || a.Limited() && !slices.ContainsFunc(a, func(group string) bool {
		return !other.Admits(Visitor{SignedIn: true, Groups: []string{group}})
	})
}

func (a Audience) String() string {
	switch {
	case !a.Limited():
		return "everyone"
	case slices.Contains(a, AnyGroup):
		return "signed-in visitors"
	case len(a) == 1:
		return "the group " + a[0]
	}
	return "the groups " + strings.Join(a, ", ")
}

// CheckGroup says why a name cannot be that of a group.
func CheckGroup(name string) error {
	const maxLength = 256
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("a group needs a name")
	case strings.Contains(name, ","):
		return fmt.Errorf("%q has a comma, which separates groups; give each group by itself", name)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("%q cannot be the name of a group", name)
	case len(name) > maxLength:
		return fmt.Errorf("the name of a group is longer than %s bytes", textfmt.Number(maxLength))
	}
	return nil
}

// Visitor is whoever asks. It has no name, so that none can be written down. The zero value is a stranger.
type Visitor struct {
	SignedIn bool
	Groups   []string
	// Operator sees everything.
	Operator bool
}

type visitorKey struct{}

// As returns a context in which searches are made for a visitor.
func As(ctx context.Context, v Visitor) context.Context {
	return context.WithValue(ctx, visitorKey{}, v)
}

// AsOperator returns a context in which nothing is hidden.
func AsOperator(ctx context.Context) context.Context { return As(ctx, Visitor{Operator: true}) }

// VisitorOf returns a context's visitor. Where none was named it is a stranger, so forgetting to name one leaks nothing.
func VisitorOf(ctx context.Context) Visitor {
	v, _ := ctx.Value(visitorKey{}).(Visitor)
	return v
}
