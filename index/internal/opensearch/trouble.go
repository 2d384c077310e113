package opensearch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	"freshet/internal/cacerts"
)

var (
	// ErrUnavailable marks a failure that lies with the cluster or the way to it, and not with the request.
	ErrUnavailable = errors.New("the OpenSearch cluster is unavailable")
	// ErrMissing marks an index that is not on the cluster.
	ErrMissing = errors.New("the cluster has no such index")
	// ErrForeign marks an index that this installation did not make.
	ErrForeign = errors.New("it lacks this installation's prefix and mark")
	// ErrTooComplex marks a search that is past one of the cluster's own limits.
	ErrTooComplex = errors.New("the query is too complex for the cluster; use fewer words and operators")

	errExists = errors.New("the index exists")
)

// trouble is an ErrUnavailable in plain words.
type trouble struct {
	text string
	// passing says that another node, or the same a little later, may do better.
	passing bool
}

func (t *trouble) Error() string { return "the OpenSearch cluster " + t.text }
func (t *trouble) Unwrap() error { return ErrUnavailable }

func mayPass(err error) bool {
	t, ok := errors.AsType[*trouble](err)
	return ok && t.passing
}

var (
	errStranger = &trouble{text: "does not answer as OpenSearch does; check index.urls", passing: true}
	errReadOnly = &trouble{text: "is read-only, as it is when a node's disk is nearly full; free some space, or lift the block"}
	errTooLarge = &trouble{text: "refuses a request as too large; raise http.max_content_length, or the limit of the gateway before it"}
	errRed      = &trouble{text: "is red: some shards have no working copy; bring back the missing nodes", passing: true}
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
	return &trouble{text: fmt.Sprintf("is unreachable at %s: %s", strings.Join(c.hosts, ", "), why), passing: true}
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

func (c *Client) refused(status int, why cause, private bool) error {
	told := strings.TrimSpace(fmt.Sprint(status, " ", why.Type))
	if !private && why.Reason != "" {
		told += ": " + why.Reason
	}
	switch {
	case status == http.StatusUnauthorized && c.username == "":
		return &trouble{text: "asks for a password; set index.username and index.password_file"}
	case status == http.StatusUnauthorized:
		return &trouble{text: "says that the user name or the password is wrong; check index.username and index.password_file"}
	case why.involves("index_not_found_exception"):
		return ErrMissing
	case why.involves("resource_already_exists_exception"):
		return errExists
	case why.involves("too_many_clauses", "too_many_nested_clauses", "too_complex_to_determinize_exception"):
		return ErrTooComplex
	case why.involves("index_closed_exception"):
		return &trouble{text: "has closed the index; open it again"}
	case why.involves("cluster_block_exception", "index_create_block_exception") && status != http.StatusServiceUnavailable && !private:
		return errReadOnly
	case status == http.StatusForbidden:
		return &trouble{text: fmt.Sprintf("does not allow the request (%s); the user needs every right on %s-* and may monitor the cluster", told, c.prefix)}
	case why.involves("no_shard_available_action_exception", "unavailable_shards_exception"),
		status == http.StatusServiceUnavailable && why.Type == "search_phase_execution_exception":
		return errRed
	case status == http.StatusRequestEntityTooLarge:
		return errTooLarge
	case status == http.StatusTooManyRequests:
		return &trouble{text: "is overloaded (" + told + ")", passing: true}
	case status >= http.StatusInternalServerError:
		return &trouble{text: "cannot answer now (" + told + ")", passing: true}
	case why.Type == "":
		return &trouble{text: "does not answer as OpenSearch does (" + told + "); check index.urls", passing: true}
	}
	return fmt.Errorf("the OpenSearch cluster refused a request (%s)", told)
}
