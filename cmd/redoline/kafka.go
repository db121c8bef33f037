package main

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/kafka"
)

// KafkaSettings are those of a real cluster and its registry.
type KafkaSettings struct {
	KafkaTLS  bool   `env:"KAFKA_TLS" envDefault:"false"`
	KafkaCA   string `env:"KAFKA_TLS_CA" secret:"true"`
	KafkaCert string `env:"KAFKA_TLS_CERT" secret:"true"`
	KafkaKey  string `env:"KAFKA_TLS_KEY" secret:"true"`

	KafkaSASL       string `env:"KAFKA_SASL" choices:"plain scram-sha-256 scram-sha-512 oauthbearer"`
	KafkaUser       string `env:"KAFKA_USER"`
	KafkaPassword   string `env:"KAFKA_PASSWORD" secret:"true"`
	OAuthToken      string `env:"KAFKA_OAUTH_TOKEN" secret:"true"`
	OAuthURL        string `env:"KAFKA_OAUTH_URL"`
	OAuthCA         string `env:"KAFKA_OAUTH_TLS_CA" secret:"true"`
	OAuthScope      string `env:"KAFKA_OAUTH_SCOPE"`
	OAuthExtensions string `env:"KAFKA_OAUTH_EXTENSIONS"`

	RegistryUser     string `env:"REGISTRY_USER"`
	RegistryPassword string `env:"REGISTRY_PASSWORD" secret:"true"`
	RegistryToken    string `env:"REGISTRY_TOKEN" secret:"true"`
	RegistryCA       string `env:"REGISTRY_TLS_CA" secret:"true"`
	RegistryCert     string `env:"REGISTRY_TLS_CERT" secret:"true"`
	RegistryKey      string `env:"REGISTRY_TLS_KEY" secret:"true"`

	CreateTopics      bool   `env:"CREATE_TOPICS" envDefault:"true"`
	ReplicationFactor int    `env:"REPLICATION_FACTOR" envDefault:"0" range:"0 100"`
	TopicConfig       string `env:"TOPIC_CONFIG"`
	MaxRecordMB       int    `env:"MAX_RECORD_MB" envDefault:"8" range:"1 64"`

	kafka event.KafkaOptions
	// principal is who the brokers take us for, if the settings tell.
	principal      string
	oauthTokenFile string
}

func (s *settings) checkKafka() (err error) {
	s.kafka = event.KafkaOptions{
		AwaitTopics: !s.CreateTopics, ReplicationFactor: s.ReplicationFactor, MaxRecordBytes: s.MaxRecordMB << 20, Log: s.log,
	}
	s.kafka.TopicConfig, err = kafka.ParseTopicConfig(s.TopicConfig)
	if err != nil {
		return usagef("REDOLINE_TOPIC_CONFIG: %w", err)
	}
	if err := cmp.Or(s.checkKafkaTLS(), s.checkSASL(), s.checkRegistry()); err != nil {
		return err
	}
	if len(s.Brokers) > 0 {
		s.kafka.Client = append(s.kafka.Client, kafka.WarnOfFailures(s.log))
	} else if len(s.kafka.Client) > 0 || !s.CreateTopics || s.ReplicationFactor > 1 {
		return usagef("REDOLINE_KAFKA_TLS, REDOLINE_KAFKA_SASL, REDOLINE_CREATE_TOPICS and REDOLINE_REPLICATION_FACTOR " +
			"do not suit the embedded broker; set REDOLINE_KAFKA_BROKERS, or unset them")
	}
	return nil
}

func (s *settings) checkKafkaTLS() error {
	s.KafkaTLS = s.KafkaTLS || s.KafkaCA+s.KafkaCert+s.KafkaKey != ""
	if !s.KafkaTLS {
		return nil
	}
	config, err := tlsConfig("REDOLINE_KAFKA_TLS", s.KafkaCA, s.KafkaCert, s.KafkaKey)
	if err != nil {
		return err
	}
	if len(config.Certificates) > 0 && s.KafkaSASL == "" {
		s.principal = "User:" + subject(config.Certificates[0].Leaf)
	}
	s.kafka.Client = append(s.kafka.Client, kgo.DialTLSConfig(config))
	return nil
}

func (s *settings) checkRegistry() (err error) {
	a := event.RegistryAccess{User: s.RegistryUser, Password: s.RegistryPassword, Token: s.RegistryToken}
	u, _ := url.Parse(s.RegistryURL) // check has done so
	switch hasTLS := s.RegistryCA+s.RegistryCert+s.RegistryKey != ""; {
	case strings.Contains(u.EscapedPath()+u.RawQuery+u.Fragment, "@"): // part of a password, which messages would quote
		return usagef("REDOLINE_REGISTRY_URL is malformed; in the user and password, write # as %%23, ? as %%3F, @ as %%40 and / as %%2F")
	case (a.User == "") != (a.Password == ""):
		return usagef("REDOLINE_REGISTRY_USER and REDOLINE_REGISTRY_PASSWORD go together; set both, or neither")
	case a.User != "" && a.Token != "", u.User != nil && a.User+a.Token != "":
		return usagef("the registry has two log-ins; keep one of REDOLINE_REGISTRY_USER, REDOLINE_REGISTRY_TOKEN and the user in REDOLINE_REGISTRY_URL")
	case !oneWord.MatchString(a.Token):
		return usagef("REDOLINE_REGISTRY_TOKEN must be the token alone, in ASCII without spaces")
	case hasTLS && u.Scheme == "http":
		return usagef("REDOLINE_REGISTRY_TLS_CA and REDOLINE_REGISTRY_TLS_CERT have no effect on http; begin REDOLINE_REGISTRY_URL with https")
	}
	a.TLS, err = tlsConfig("REDOLINE_REGISTRY_TLS", s.RegistryCA, s.RegistryCert, s.RegistryKey)
	s.kafka.Registry = a
	return err
}

func (s *settings) cluster() kafka.Cluster {
	return kafka.Cluster{Brokers: s.Brokers, KafkaOptions: s.kafka}
}
