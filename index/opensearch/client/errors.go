package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	"freshet/index/query"
	"freshet/internal/cacerts"
)

var (
	// ErrUnavailable marks a failure that lies with the cluster or the way to it, and not with the request.
	ErrUnavailable = errors.New("the OpenSearch cluster is unavailable")
	// ErrMissing marks an index that is not on the cluster.
	ErrMissing = errors.New("the cluster has no such index")
	// ErrForeign marks an index that this installation did not make.
	ErrForeign = errors.New("it lacks this installation's prefix and mark")
	// errTooComplex marks a search that is past one of the cluster's own limits.
	errTooComplex = query.Limit("limit.complex")

	// ErrRed is the ErrUnavailable of an index with a shard that has no working copy.
	ErrRed error = errRed

	errExists = errors.New("the index exists")
)

// outage is an ErrUnavailable with a message for the operator.
type outage struct {
	text string
	// transient says that another node, or the same one a little later, may do better.
	transient bool
}

func (t *outage) Error() string { return "the OpenSearch cluster " + t.text }
func (t *outage) Unwrap() error { return ErrUnavailable }

func isTransient(err error) bool {
	t, ok := errors.AsType[*outage](err)
	return ok && t.transient
}

var (
	errNotOpenSearch = &outage{text: "does not answer as OpenSearch does; check index.urls", transient: true}
	errReadOnly      = &outage{text: "is read-only, as it is when a node's disk is nearly full; free some space, or lift the block"}
	errTooLarge      = &outage{text: "refuses a request as too large; raise http.max_content_length, or the limit of the gateway before it"}
	errRed           = &outage{text: "is red: some shards have no working copy; bring back the missing nodes", transient: true}
)

func (c *Client) unreachable(err error) error {
	why := "the connection was broken"
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		why = cacerts.Explain(certificate, "index.ca_file").Error()
	} else if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		why = "it does not speak TLS; check index.urls"
	} else if dial, ok := errors.AsType[*net.OpError](err); ok {
		why = dial.Err.Error()
	} else if errors.Is(err, context.DeadlineExceeded) {
		why = "no answer came in time"
	}
	return &outage{text: fmt.Sprintf("is unreachable at %s: %s", strings.Join(c.hosts, ", "), why), transient: true}
}

// cause is how the cluster explains a failure.
type cause struct {
	Type, Reason string
	Roots        []cause `json:"root_cause"`
	CausedBy     *cause  `json:"caused_by"`
}

func (c cause) involves(kinds ...string) bool {
	return slices.Contains(kinds, c.Type) || c.CausedBy != nil && c.CausedBy.involves(kinds...) ||
		slices.ContainsFunc(c.Roots, func(root cause) bool { return root.involves(kinds...) })
}

func (c *Client) errorFor(status int, why cause, private bool) error {
	detail := strings.TrimSpace(fmt.Sprint(status, " ", why.Type))
	if !private && why.Reason != "" {
		detail += ": " + why.Reason
	}
	switch {
	case status == http.StatusUnauthorized && c.username == "":
		return &outage{text: "asks for a password; set index.username and index.password_file"}
	case status == http.StatusUnauthorized:
		return &outage{text: "says that the user name or the password is wrong; check index.username and index.password_file"}
	case why.involves("index_not_found_exception"):
		return ErrMissing
	case why.involves("resource_already_exists_exception"):
		return errExists
	case why.involves("too_many_clauses", "too_many_nested_clauses", "too_complex_to_determinize_exception"):
		return errTooComplex
	case why.involves("index_closed_exception"):
		return &outage{text: "has closed the index; open it again"}
	case why.involves("cluster_block_exception", "index_create_block_exception") && status != http.StatusServiceUnavailable && !private:
		return errReadOnly
	case status == http.StatusForbidden:
		return &outage{text: fmt.Sprintf("does not allow the request (%s); the user needs every right on %s-* and may monitor the cluster", detail, c.prefix)}
	case why.involves("no_shard_available_action_exception", "unavailable_shards_exception"),
		status == http.StatusServiceUnavailable && why.Type == "search_phase_execution_exception":
		return errRed
	case status == http.StatusRequestEntityTooLarge:
		return errTooLarge
	case status == http.StatusTooManyRequests:
		return &outage{text: "is overloaded (" + detail + ")", transient: true}
	case status >= http.StatusInternalServerError:
		return &outage{text: "cannot answer now (" + detail + ")", transient: true}
	case why.Type == "":
		return &outage{text: "does not answer as OpenSearch does (" + detail + "); check index.urls", transient: true}
	}
	return fmt.Errorf("the OpenSearch cluster refused a request (%s)", detail)
}
