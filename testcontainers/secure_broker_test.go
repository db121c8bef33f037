package testcontainers

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoline/redoline/internal/kafka"
)

// secureKafkaSettings override kafkaSettings. Only the plaintext listener's user may do what no ACL allows.
const secureKafkaSettings = `
listeners=PLAINTEXT://127.0.0.1:%[1]d,CONTROLLER://127.0.0.1:%[2]d,SASL_SSL://127.0.0.1:%[3]d,SSL://127.0.0.1:%[4]d
advertised.listeners=PLAINTEXT://127.0.0.1:%[1]d,SASL_SSL://127.0.0.1:%[3]d,SSL://127.0.0.1:%[4]d
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
ssl.keystore.type=PEM
ssl.keystore.location=%[5]s
ssl.truststore.type=PEM
ssl.truststore.location=%[6]s
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_plain="hunter2";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.oauthbearer.sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required ` +
	`unsecuredLoginStringClaim_sub="broker";
`

// A secureKafka is Apache Kafka with TLS, SASL and ACLs. Every password is hunter2.
type secureKafka struct {
	authority *identity
	// sasl and mutual are the addresses of the listeners that want a log-in, and a certificate.
	sasl, mutual string
	admin        *kadm.Client
}

func startSecureKafka(t *testing.T) *secureKafka {
	classPath := need(t, func() (string, error) { return jars("Apache Kafka", "kafka") })
	k := &secureKafka{authority: newIdentity(t, "authority", nil)}
	broker := newIdentity(t, "broker", k.authority)
	keys, trusted := scratchFile(t, broker.key+broker.cert), scratchFile(t, k.authority.cert)
	open, err := onFreePorts(4, func(p []int) (string, error) {
		k.sasl, k.mutual = fmt.Sprint("127.0.0.1:", p[2]), fmt.Sprint("127.0.0.1:", p[3])
		properties := fmt.Sprintf(kafkaSettings+secureKafkaSettings, p[0], p[1], p[2], p[3], keys, trusted)
		return fmt.Sprint("127.0.0.1:", p[0]), startKafka(classPath, properties)
	})
	recordOK(t, err)
	client, err := kafka.At([]string{open}).Client()
	recordOK(t, err)
	t.Cleanup(client.Close)
	k.admin = kadm.NewClient(client)

	users, err := k.admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{
		{User: "source", Mechanism: kadm.ScramSha512, Iterations: 4096, Password: "hunter2"},
		{User: "sink", Mechanism: kadm.ScramSha256, Iterations: 4096, Password: "hunter2"},
	})
	recordOK(t, err)
	recordOK(t, users.Error())
	simAwait(t, func() error {
		known, err := k.admin.DescribeUserSCRAMs(t.Context(), "source", "sink")
		if err != nil {
			return err
		}
		return known.Error()
	})
	return k
}

// obey does what Kafka's own programs would, for each of their command lines in a report.
// It returns once the broker knows of all that.
func (k *secureKafka) obey(t *testing.T, report string) {
	t.Helper()
	for line := range strings.Lines(report) {
		words := strings.Fields(strings.ReplaceAll(line, "'", ""))
		if len(words) == 0 || words[0] != "kafka-topics.sh" && words[0] != "kafka-acls.sh" {
			continue
		}
		flags := new(cobra.Command).Flags()
		flags.String("bootstrap-server", "", "")
		topic := flags.StringArray("topic", nil, "")
		if words[0] == "kafka-topics.sh" {
			flags.Bool("create", false, "")
			mayExist := flags.Bool("if-not-exists", false, "")
			partitions, replicas := flags.Int32("partitions", -1, ""), flags.Int16("replication-factor", -1, "")
			settings := flags.StringToString("config", nil, "")
			recordOK(t, flags.Parse(words[1:]))
			config := map[string]*string{}
			for name, value := range *settings {
				config[name] = &value
			}
			_, err := k.admin.CreateTopic(t.Context(), *partitions, *replicas, config, (*topic)[0])
			if !*mayExist || !errors.Is(err, kerr.TopicAlreadyExists) {
				recordOK(t, err)
			}
			continue
		}
		flags.Bool("add", false, "")
		principal, pattern := flags.String("allow-principal", "", ""), flags.String("resource-pattern-type", "literal", "")
		group := flags.StringArray("group", nil, "")
		id := flags.StringArray("transactional-id", nil, "")
		operations := flags.StringArray("operation", nil, "")
		recordOK(t, flags.Parse(words[1:]))
		kind, err := kmsg.ParseACLResourcePatternType(*pattern)
		recordOK(t, err)
		var allowed []kadm.ACLOperation
		for _, name := range *operations {
			operation, err := kmsg.ParseACLOperation(name)
			recordOK(t, err)
			allowed = append(allowed, operation)
		}
		created, err := k.admin.CreateACLs(t.Context(), kadm.NewACLs().Allow(*principal).ResourcePatternType(kind).Operations(allowed...).
			MaybeTopics(*topic...).MaybeGroups(*group...).MaybeTransactionalIDs(*id...))
		recordOK(t, err)
		for _, c := range created {
			recordOK(t, c.Err)
		}
	}
	// The broker takes in changes in their order.
	marker := "obeyed" + strconv.FormatUint(rand.Uint64(), 10)
	_, err := k.admin.CreateTopic(t.Context(), 1, 1, nil, marker)
	recordOK(t, err)
	simAwait(t, func() error {
		topics, err := k.admin.ListTopics(kadm.WithAuthorizedOps(t.Context()), marker)
		return cmp.Or(err, topics.Error())
	})
}
