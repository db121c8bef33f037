package testcontainers

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/ops/replica"
)

// ordersReplay returns the settings for a replay that inserts these values into APP.ORDERS.
func ordersReplay(t *testing.T, values ...string) cli {
	redo := "SCN,XID,OPERATION,SEG_OWNER,TABLE_NAME,SQL_REDO\n"
	for i, v := range values {
		const insert = `%d,1.1.%d,INSERT,APP,ORDERS,"insert into ""APP"".""ORDERS""(""ID"",""V"") values ('%[2]d','%s')"` + "\n"
		redo += fmt.Sprintf(insert, 2*i+1, i+1, v)
		redo += fmt.Sprintf("%d,1.1.%d,COMMIT,,,commit\n", 2*i+2, i+1)
	}
	return cli{
		"SOURCE":        "replay:" + scratchFile(t, redo),
		"REPLAY_SCHEMA": scratchFile(t, "CREATE TABLE app.orders (id NUMBER(9) PRIMARY KEY, v CLOB);"),
	}
}

// awaitValue waits until a query of the target gives that.
func (c cli) awaitValue(t *testing.T, query, want string) {
	t.Helper()
	simAwait(t, func() error {
		db, err := replica.Open(c["SINK"])
		if err != nil {
			return err
		}
		defer db.Close()
		var got string
		err = db.QueryRow(query).Scan(&got)
		if err == nil && got != want {
			err = fmt.Errorf("%s gives %q, want %q", query, got, want)
		}
		return err
	})
}

const allOrders = "SELECT group_concat(v, ' ' ORDER BY id) FROM app_orders"

// refused runs a command that must fail with these words, and show no secret.
func (c cli) refused(t *testing.T, command string, words ...string) {
	t.Helper()
	out := c.run(t, 1, command)
	hasLines(t, out, words...)
	if strings.Contains(out, "hunter") || strings.Contains(out, "PRIVATE") {
		t.Errorf("a secret shows in\n%s", out)
	}
}

func openRegistry(t *testing.T) *url.URL {
	servers, err := embedded.Open(t.Context(), embedded.Options{Dir: t.TempDir(), Registry: true})
	recordOK(t, err)
	t.Cleanup(func() { _ = servers.Close() })
	u, err := url.Parse(servers.RegistryURL)
	recordOK(t, err)
	return u
}

// unsignedToken returns a token that Kafka's validator for trials accepts.
func unsignedToken(subject string, life time.Duration) string {
	encode := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"sub":%q,"exp":%d}`, subject, time.Now().Add(life).Unix())
	return encode([]byte(`{"alg":"none"}`)) + "." + encode(claims) + "."
}

func TestASecureCluster(t *testing.T) {
	t.Parallel()
	k := startSecureKafka(t)
	base := cli{
		"KAFKA_BROKERS":     k.sasl,
		"KAFKA_TLS_CA_FILE": scratchFile(t, k.authority.cert),
		"REGISTRY_URL":      openRegistry(t).String(),
		"DATA_DIR":          t.TempDir(),
	}
	as := func(mechanism, user string) cli {
		return base.with(cli{"KAFKA_SASL": mechanism, "KAFKA_USER": user, "KAFKA_PASSWORD": "hunter2"})
	}
	client := newIdentity(t, "client", k.authority)
	mutual := base.with(cli{"KAFKA_BROKERS": k.mutual, "KAFKA_TLS_CERT": client.cert, "KAFKA_TLS_KEY_FILE": scratchFile(t, client.key)})
	var issued atomic.Int32
	issuer := as("oauthbearer", "client id").with(cli{
		"KAFKA_OAUTH_SCOPE": "kafka", "KAFKA_OAUTH_TLS_CA": k.authority.cert, "KAFKA_OAUTH_EXTENSIONS": "cluster=one",
		"KAFKA_OAUTH_URL": k.authority.serveTLS(t, tls.NoClientCert, func(w http.ResponseWriter, r *http.Request) {
			id, secret, _ := r.BasicAuth()
			knownClient := id == "client+id" && secret == "hunter2"
			if !knownClient || r.FormValue("grant_type") != "client_credentials" || r.FormValue("scope") != "kafka" {
				http.Error(w, `{"error":"invalid_client","error_description":"not `+secret+`"}`, http.StatusUnauthorized)
				return
			}
			issued.Add(1)
			fmt.Fprintf(w, `{"access_token":%q,"expires_in":3600}`, unsignedToken("NAME", time.Hour))
		}),
	})

	t.Run("SCRAM with just the printed topics and ACLs", func(t *testing.T) {
		shared := cli{"CREATE_TOPICS": "false", "REPLICATION_FACTOR": "1", "ON_BAD_ROW": "dead-letter"}
		source := as("scram-sha-512", "source").with(shared).with(ordersReplay(t, "a", "b"))
		sink := as("scram-sha-256", "sink").with(shared).with(embeddedCLI(t))
		report := source.run(t, 1, "check")
		hasLines(t, report, "lacks rights on topic redoline., group redoline.source, transactional-id redoline.source, group sink",
			"--create --if-not-exists --topic redoline.APP.ORDERS --partitions 4 --replication-factor 1")
		k.obey(t, report)
		source.run(t, 0, "check")

		k.obey(t, sink.run(t, 1, "check"))
		sink.run(t, 0, "check")

		_, err := k.admin.DeleteTopic(t.Context(), "redoline.APP.ORDERS")
		recordOK(t, err)
		k.obey(t, "")
		hasLines(t, source.run(t, 1, "check"), "failed tables' topics it must be created")
		stop, stopSource := sink.start(t, "sink"), source.with(cli{"CREATE_TOPICS": "true"}).start(t, "source")
		simAwait(t, func() error {
			status, _ := sink.command(t.Context(), t, "status").CombinedOutput()
			_, command, ok := strings.Cut(string(status), "topic redoline.APP.ORDERS is missing, and this user may not create it; run ")
			if !ok {
				return fmt.Errorf("the status does not ask for the topic:\n%s", status)
			}
			k.obey(t, command)
			return nil
		})
		sink.awaitValue(t, allOrders, "a b")
		stopSource()
		hasLines(t, sink.run(t, 0, "tail"), `"V":"b"`)
		hasLines(t, source.run(t, 0, "status"), "APP.ORDERS")

		db, err := replica.Open(sink["SINK"])
		recordOK(t, err)
		defer db.Close()
		simAwait(t, func() error {
			_, err := db.Exec("CREATE UNIQUE INDEX once ON app_orders (v)")
			return err
		})
		sink.run(t, 0, "pause", "APP.ORDERS")
		source.with(ordersReplay(t, "a", "b", "a", "c")).run(t, 0, "source")
		sink.run(t, 0, "resume", "APP.ORDERS")
		sink.awaitValue(t, allOrders, "a b c")
		hasLines(t, sink.run(t, 3, "dead-letters"), "UNIQUE")
		stop()

		other := as("plain", "plain").with(shared).with(embeddedCLI(t)).with(cli{"SINK_NAME": "other"})
		k.obey(t, other.run(t, 1, "check"))
		hasLines(t, other.run(t, 0, "status"), "APP.ORDERS") // with no right on the first sink's group

		sink.with(ordersReplay(t)).refused(t, "check",
			"lacks rights on topic redoline., group redoline.source, transactional-id redoline.source")
	})

	for name, c := range map[string]cli{"plain": as("plain", "plain"), "mutual": mutual, "oauth": issuer} {
		t.Run(name+" creating its topics", func(t *testing.T) {
			c := c.with(embeddedCLI(t)).with(ordersReplay(t, "a", "b")).
				with(cli{"PREFIX": name, "SINK_NAME": name, "TOPIC_CONFIG": "retention.ms=86400000", "MAX_RECORD_MB": "2"})
			k.obey(t, c.run(t, 1, "check"))
			c.with(cli{"REPLICATION_FACTOR": "3"}).refused(t, "check", "check REDOLINE_REPLICATION_FACTOR")
			c.with(cli{"TOPIC_CONFIG": "retention.mss=1"}).refused(t, "check", "check REDOLINE_TOPIC_CONFIG")
			issued.Store(0)
			c.run(t, 0, "run")
			c.awaitValue(t, allOrders, "a b")
			if n := issued.Load(); n > 1 {
				t.Errorf("one process asked for %d tokens", n)
			}
			configs, err := k.admin.DescribeTopicConfigs(t.Context(), name+".APP.ORDERS")
			recordOK(t, err)
			var got string
			for _, c := range configs[0].Configs {
				got += " " + c.Key + "=" + c.MaybeValue()
			}
			hasLines(t, got, " retention.ms=86400000", "max.message.bytes=2097152")
		})
	}

	t.Run("as the target of a copy", k.testCopy)

	t.Run("a token from a file", func(t *testing.T) {
		path := scratchFile(t, unsignedToken("NAME", -time.Hour))
		c := base.with(embeddedCLI(t)).
			with(cli{"PREFIX": "oauth", "SINK_NAME": "oauth", "KAFKA_SASL": "oauthbearer", "KAFKA_OAUTH_TOKEN_FILE": path})
		c.refused(t, "status", "invalid_token", "or the OAuth token")
		recordOK(t, os.WriteFile(path, []byte(unsignedToken("NAME", time.Hour)+"\n"), 0o600))
		c.run(t, 0, "status")
	})

	t.Run("wrong log-ins", func(t *testing.T) {
		scram, stranger := as("scram-sha-512", "source"), newIdentity(t, "stranger", nil)
		plain := as("plain", "plain")
		wrongPassword, wrongAuthority := cli{"KAFKA_PASSWORD": "hunter3"}, cli{"KAFKA_TLS_CA_FILE": scratchFile(t, stranger.cert)}
		for want, c := range map[string]cli{
			"SCRAM-SHA-512; check REDOLINE_KAFKA_USER and REDOLINE_KAFKA_PASSWORD": scram.with(wrongPassword),
			"check REDOLINE_KAFKA_USER and REDOLINE_KAFKA_PASSWORD":                plain.with(wrongPassword),
			"401, invalid_client; check REDOLINE_KAFKA_OAUTH_URL":                  issuer.with(wrongPassword),
			"REDOLINE_KAFKA_TLS_CA_FILE must hold the authority":                   scram.with(wrongAuthority),
			"REDOLINE_KAFKA_TLS and REDOLINE_KAFKA_SASL suit":                      scram.with(cli{"KAFKA_TLS_CA_FILE": ""}),
			"REDOLINE_KAFKA_SASL suit":                                             base,
			"REDOLINE_KAFKA_TLS_CERT_FILE":                                         base.with(cli{"KAFKA_BROKERS": k.mutual}),
		} {
			c.refused(t, "status", want)
		}
		forbidden := plain.with(cli{"PREFIX": "forbidden"})
		forbidden.refused(t, "status", "TOPIC_AUTHORIZATION_FAILED", "grant the ACLs that redoline check prints")
	})
}

func TestASecureRegistry(t *testing.T) {
	t.Parallel()
	authority, registry := newIdentity(t, "authority", nil), httputil.NewSingleHostReverseProxy(openRegistry(t))
	client := newIdentity(t, "client", authority)
	base := embeddedCLI(t).with(ordersReplay(t, "a")).with(cli{
		"REGISTRY_TLS_CA": authority.cert, "REGISTRY_TLS_CERT": client.cert, "REGISTRY_TLS_KEY": client.key,
		"REGISTRY_URL": authority.serveTLS(t, tls.RequireAndVerifyClientCert, func(w http.ResponseWriter, r *http.Request) {
			if user, password, _ := r.BasicAuth(); user+":"+password != "app:hunter2" && r.Header.Get("Authorization") != "Bearer hunter2" {
				http.Error(w, "not "+password+r.Header.Get("Authorization"), http.StatusUnauthorized)
				return
			}
			registry.ServeHTTP(w, r)
		}),
	})
	basic := base.with(cli{"REGISTRY_USER": "app", "REGISTRY_PASSWORD": "hunter2"})
	for _, command := range []string{"check", "run"} {
		basic.with(cli{"REGISTRY_PASSWORD": "hunter3"}).refused(t, command, "401 Unauthorized", "REDOLINE_REGISTRY_PASSWORD")
		basic.with(cli{"REGISTRY_TLS_CA": ""}).refused(t, command, "REDOLINE_REGISTRY_TLS_CA_FILE must hold the authority")
		basic.run(t, 0, command)
	}
	basic.awaitValue(t, allOrders, "a")
	basic.with(cli{"REGISTRY_TLS_CERT": "", "REGISTRY_TLS_KEY": ""}).refused(t, "check", "failed connection")
	base.with(cli{"REGISTRY_TOKEN": "hunter3"}).refused(t, "check", "REDOLINE_REGISTRY_TOKEN")
	base.with(cli{"REGISTRY_TOKEN": "hunter2"}).run(t, 0, "check")
	base.with(cli{"REGISTRY_URL": strings.Replace(base["REGISTRY_URL"], "//", "//app:hunter2@", 1)}).run(t, 0, "check")
}

func TestTheLimitOnRecordsCanBeSet(t *testing.T) {
	t.Parallel()
	c := ordersReplay(t, strings.Repeat("x", 9<<20))
	hasLines(t, embeddedCLI(t).with(c).run(t, 3, "run"), "raise REDOLINE_MAX_RECORD_MB")
	c = embeddedCLI(t).with(c).with(cli{"MAX_RECORD_MB": "10"})
	c.run(t, 0, "run")
	c.awaitValue(t, "SELECT length(v) FROM app_orders", fmt.Sprint(9<<20))
}
