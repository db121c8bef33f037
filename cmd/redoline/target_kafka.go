package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	clients "github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/ops/check"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/kafka"
)

func init() {
	targetKinds["kafka"] = targetKind{
		open: func(ctx context.Context, rest, owner string) (sink.Target, error) {
			c, _, err := kafkaTarget(rest)
			if err != nil {
				return nil, usagef("REDOLINE_SINK: %w", err)
			}
			return kafka.Open(ctx, c, owner)
		},
		dry: func(rest string) (sink.Model, error) {
			c, _, err := kafkaTarget(rest)
			return kafka.NewModel(c.Prefix), err
		},
		check: func(rest string) (check.Target, error) {
			c, principal, err := kafkaTarget(rest)
			return check.Kafka(c, principal), err
		},
	}
}

// kafkaOptions maps each option of a kafka:// URL to the setting that says the same of the cluster that a sink reads.
func kafkaOptions() map[string]string {
	names := []string{"REGISTRY_URL", "REGISTRY_URL_FILE", "PARTITIONS", "AVRO_RETYPE"}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[KafkaSettings]()) {
		if name := field.Tag.Get("env"); field.Tag.Get("secret") != "" {
			names = append(names, name, name+"_FILE")
		} else if name != "" {
			names = append(names, name)
		}
	}
	options := map[string]string{}
	for _, name := range names {
		options[strings.ToLower(strings.TrimPrefix(name, "KAFKA_"))] = envPrefix + name
	}
	return options
}

// kafkaURL has the log-in, the brokers, the prefix and the options. Package url takes no list of hosts.
var kafkaURL = regexp.MustCompile(`^//(?:([^:@/?#]*)(?::([^@/?#]*))?@)?([^@/?#]+)/([^@/?#]+)(?:\?([^#]*))?$`)

// errKafkaURL quotes nothing, as a malformed URL may have part of a password anywhere.
var errKafkaURL = errors.New("it must be of the form kafka://user:password@host:9092,host:9092/PREFIX?registry_url=http://host:8081; " +
	"in a user, a password or an option's value, write # as %23, ? as %3F, @ as %40, / as %2F, & as %26, + as %2B, ; as %3B and % as %25")

// kafkaVariables returns the settings that a kafka:// URL stands for.
func kafkaVariables(rest string) (map[string]string, error) {
	m := kafkaURL.FindStringSubmatch(rest)
	if m == nil {
		return nil, errKafkaURL
	}
	user, badUser := url.PathUnescape(m[1])
	password, badPassword := url.PathUnescape(m[2])
	query, badQuery := url.ParseQuery(m[5])
	if errors.Join(badUser, badPassword, badQuery) != nil {
		return nil, errKafkaURL
	}
	for name, value := range map[string]string{"user": user, "password": password} {
		if value != "" {
			query.Add(name, value)
		}
	}
	options, given := kafkaOptions(), map[string]string{envPrefix + "KAFKA_BROKERS": m[3], envPrefix + "PREFIX": m[4]}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch secrets := strings.Contains(m[5], "@") || strings.Contains(m[5], "password=") || strings.Contains(m[5], "token="); {
		case options[name] == "" && secrets: // its name may be the rest of one
			return nil, fmt.Errorf("it has an unknown option (docs/kafka-target.md lists them), or else %w", errKafkaURL)
		case options[name] == "":
			return nil, fmt.Errorf("there is no option %.40q; the options are %s", name, strings.Join(slices.Sorted(maps.Keys(options)), ", "))
		case len(query[name]) > 1:
			return nil, fmt.Errorf("%s is given twice; keep one", name)
		}
		given[options[name]] = query.Get(name)
	}
	return given, nil
}

// kafkaTarget reads a kafka:// URL. principal is who that cluster takes us for, if the URL tells.
func kafkaTarget(rest string) (c kafka.Config, principal string, err error) {
	given, err := kafkaVariables(rest)
	if err != nil {
		return c, "", err
	}
	given[envPrefix+"LOG_LEVEL"] = os.Getenv(envPrefix + "LOG_LEVEL")
	s, err := settingsFrom(given, func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.MessageKey || a.Key == "error" {
			return slog.String(a.Key, clients.AsOptions(a.Value.String()))
		}
		return a
	})
	if err != nil {
		return c, "", errors.New(strings.ReplaceAll(clients.AsOptions(err.Error()), "REDOLINE_SINK's ", ""))
	} else if s.RegistryURL == "" {
		return c, "", errors.New("the copy needs a schema registry; add ?registry_url=http://host:8081")
	}
	c = kafka.Config{Brokers: s.Brokers, Kafka: s.kafka, RegistryURL: s.RegistryURL, Prefix: s.Prefix, KeepNames: s.AvroRetype == "keep-name"}
	if given[envPrefix+"PARTITIONS"] != "" {
		c.Partitions = s.Partitions
	}
	return c, s.principal, nil
}
