package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"freshet/internal/cluster"
	"freshet/internal/cluster/clustertest"
	"freshet/internal/config"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func secretFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func connect(t *testing.T, cfg config.Config) *cluster.Conn {
	c, err := cluster.Connect(cfg, cluster.Daemon)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func TestAConnectionSaysWhatIsWrongWithIt(t *testing.T) {
	t.Parallel()
	servers := clustertest.Start(t, 1)
	wrong, untrusting := servers.Config(cluster.Daemon), servers.Config(cluster.Daemon)
	wrong.Cluster.PasswordFile, untrusting.Cluster.CAFile = secretFile(t, "guess"), ""
	awaitProblem(t, connect(t, wrong).Problem, "NATS refuses the credentials")
	awaitProblem(t, connect(t, untrusting).Problem, "name the authority's certificate in cluster.ca_file")

	var plain config.Config
	plain.Cluster.URLs = []string{"nats://" + clustertest.StartPlain(t, "").Address}
	c := connect(t, plain)
	awaitProblem(t, func() error { return c.CheckStreams(t.Context()) }, "JetStream is not turned on")
}

func TestAMissingServerIsNamed(t *testing.T) {
	t.Parallel()
	servers := clustertest.Start(t, 3)
	c := servers.Connect(cluster.Daemon, servers.Nodes[0].Address)
	clustertest.Eventually(t, "a stream", func() bool {
		_, err := c.JetStream.CreateStream(t.Context(), jetstream.StreamConfig{Name: "FRESHET_TEST", Replicas: c.Copies()})
		return err == nil && c.CheckStreams(t.Context()) == nil
	})
	servers.Nodes[2].Kill()
	awaitProblem(t, func() error { return c.CheckStreams(t.Context()) }, "without its server nats2")
}

func TestSigningInWithACredentialsFile(t *testing.T) {
	t.Parallel()
	operator, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	node := clustertest.StartPlain(t, fmt.Sprintf("operator: %q\nresolver: MEMORY\nresolver_preload: {%s: %q}",
		must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)),
		must(account.PublicKey()), must(jwt.NewAccountClaims(must(account.PublicKey())).Encode(operator))))
	creds := string(must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), must(user.Seed()))))

	var cfg config.Config
	cfg.Cluster.URLs = []string{"nats://" + node.Address}
	awaitProblem(t, connect(t, cfg).Problem, "NATS refuses the credentials")
	for _, saved := range []string{creds, "\ufeff" + strings.ReplaceAll(creds, "\n", "\r\n"), strings.TrimSpace(creds)} {
		cfg.Cluster.CredentialsFile = secretFile(t, saved)
		clustertest.Eventually(t, "a connection", connect(t, cfg).IsConnected)
	}
	cfg.Cluster.CredentialsFile = secretFile(t, "a password")
	if _, err := cluster.Connect(cfg, cluster.Daemon); !strings.Contains(fmt.Sprint(err), "cluster.credentials_file") {
		t.Errorf("a file of another kind: %v", err)
	}
}
