package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/caarlos0/env/v11"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
)

const envPrefix = "REDOLINE_"

// settings are the environment's. A field's choices tag lists the values that
// it takes, its range tag bounds a number, and its secret tag gives it a _FILE form.
type settings struct {
	Source            string `env:"SOURCE" secret:"true"`
	Sink              string `env:"SINK" secret:"true"`
	Tables            string `env:"TABLES"`
	ReplaySchema      string `env:"REPLAY_SCHEMA"`
	SourceRules       string `env:"SOURCE_RULES"`
	SinkRules         string `env:"SINK_RULES"`
	Snapshot          string `env:"SNAPSHOT" envDefault:"initial" choices:"initial never"`
	Start             string `env:"START" envDefault:"latest"`
	ArchiveOnly       bool   `env:"ARCHIVE_ONLY" envDefault:"false"`
	MemoryMB          int    `env:"MEMORY_MB" envDefault:"64" range:"1 1000000"`
	DriftCheckMinutes int    `env:"DRIFT_CHECK_MINUTES" envDefault:"60" range:"0 1000000"`
	SelftestLogin     string `env:"SELFTEST_LOGIN" secret:"true"`

	SnapshotSessions      int `env:"SNAPSHOT_SESSIONS" envDefault:"4" range:"1 64"`
	SnapshotChunkRows     int `env:"SNAPSHOT_CHUNK_ROWS" envDefault:"50000" range:"1 10000000"`
	SnapshotRowsPerSecond int `env:"SNAPSHOT_ROWS_PER_SECOND" envDefault:"0" range:"0 1000000000"`

	Brokers []string `env:"KAFKA_BROKERS"`
	KafkaSettings
	HTTPSettings
	RegistryURL string       `env:"REGISTRY_URL" secret:"true"`
	DataDir     string       `env:"DATA_DIR" envDefault:"./redoline-data"`
	Prefix      event.Prefix `env:"PREFIX" envDefault:"redoline"`
	Partitions  int          `env:"PARTITIONS" envDefault:"4" range:"1 10000"`
	SinkName    string       `env:"SINK_NAME" envDefault:"sink"`

	SinkReplaces   string `env:"SINK_REPLACES"`
	SharedTables   string `env:"SHARED_TABLES"`
	InstanceID     string `env:"INSTANCE_ID"`
	Consistency    string `env:"CONSISTENCY" envDefault:"key" choices:"key transaction"`
	PauseScope     string `env:"PAUSE_SCOPE" envDefault:"table" choices:"table sink"`
	OnBadRow       string `env:"ON_BAD_ROW" envDefault:"pause" choices:"pause dead-letter"`
	NULReplacement string `env:"NUL_REPLACEMENT"`

	AvroRetype   string `env:"AVRO_RETYPE" envDefault:"new-field" choices:"new-field keep-name"`
	EmitTruncate bool   `env:"EMIT_TRUNCATE" envDefault:"false"`

	OnSchemaChange sink.Choice `env:"ON_SCHEMA_CHANGE" envDefault:"follow" choices:"follow ignore pause"`
	OnAddColumn    sink.Choice `env:"ON_ADD_COLUMN" choices:"follow ignore pause"`
	OnDropColumn   sink.Choice `env:"ON_DROP_COLUMN" choices:"follow ignore pause"`
	OnRetypeColumn sink.Choice `env:"ON_RETYPE_COLUMN" choices:"follow ignore pause"`
	OnRename       sink.Choice `env:"ON_RENAME" choices:"follow ignore pause"`
	OnTruncate     sink.Choice `env:"ON_TRUNCATE" choices:"follow ignore pause"`
	OnDropTable    sink.Choice `env:"ON_DROP_TABLE" envDefault:"pause" choices:"pause drop detach wait"`

	LogLevel slog.Level `env:"LOG_LEVEL" envDefault:"info" choices:"debug info warn error"`

	log    *slog.Logger
	listed filter.Tables
	shared filter.Tables
	start  source.SCN
	// scanner is the source's, once its reader has been made, if it has one.
	scanner source.Scanner
	// rules holds each side's, once they have been loaded.
	rules [2]filter.Rules
}

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$`)

// loadSettings reads and checks all that does not depend on the command.
func loadSettings() (*settings, error) { return settingsFrom(env.ToMap(os.Environ()), nil) }

// settingsFrom does so for any variables. reword, if set, edits what is logged.
func settingsFrom(given map[string]string, reword func([]string, slog.Attr) slog.Attr) (*settings, error) {
	known, err := prepare(given)
	if err != nil {
		return nil, err
	}
	s, err := env.ParseAsWithOptions[settings](env.Options{Prefix: envPrefix, Environment: given})
	if bad, ok := errors.AsType[env.ParseError](err); ok {
		field, _ := reflect.TypeFor[settings]().FieldByName(bad.Name)
		name, wanted := envPrefix+field.Tag.Get("env"), "a whole number"
		if field.Type.Kind() == reflect.Bool {
			wanted = "true or false"
		}
		return nil, usagef("%s is %q; it must be %s", name, given[name], wanted)
	} else if err != nil {
		return nil, usageError{err}
	}

	s.log = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: s.LogLevel, ReplaceAttr: reword}))
	s.oauthTokenFile = given[envPrefix+"KAFKA_OAUTH_TOKEN_FILE"]
	for name := range given {
		if strings.HasPrefix(name, envPrefix) && !strings.HasPrefix(name, envPrefix+"TEST_") && !slices.Contains(known, name) {
			nearest := slices.MinFunc(known, func(a, b string) int {
				return levenshtein.ComputeDistance(name, a) - levenshtein.ComputeDistance(name, b)
			})
			s.log.Warn(fmt.Sprintf("%s is not a setting, and has no effect; did you mean %s?", name, nearest))
		}
	}
	return &s, s.check()
}

// prepare reads the _FILE forms and checks the choices. It returns the names of all settings.
func prepare(given map[string]string) (known []string, err error) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[settings]()) {
		if field.Tag.Get("env") == "" {
			continue
		}
		name := envPrefix + field.Tag.Get("env")
		known, given[name] = append(known, name), strings.TrimSpace(given[name])
		if choices := strings.Fields(field.Tag.Get("choices")); len(choices) > 0 && given[name] != "" {
			if !slices.Contains(choices, strings.ToLower(given[name])) {
				return nil, usagef("%s is %q; it must be one of %s", name, given[name], strings.Join(choices, ", "))
			}
			given[name] = strings.ToLower(given[name])
		}
		if field.Tag.Get("secret") == "" {
			continue
		}
		known = append(known, name+"_FILE")
		if path := given[name+"_FILE"]; path != "" {
			if given[name] != "" {
				return nil, usagef("both %s and %[1]s_FILE are set; keep one", name)
			}
			text, err := os.ReadFile(path)
			if err != nil { // the value may be the secret itself, given by mistake
				return nil, usagef("%s_FILE must name a file that can be read: %w", name, errors.Unwrap(err))
			}
			given[name] = strings.TrimSpace(string(text))
			if given[name] == "" { // or an empty CA would turn TLS off
				return nil, usagef("%s_FILE names an empty file; fill it, or unset that", name)
			}
		}
	}
	return known, nil
}

func (s *settings) check() (err error) {
	if err := s.checkURLs(); err != nil {
		return err
	}
	s.listed, err = filter.ParseTables(s.Tables)
	if err != nil {
		return usagef("REDOLINE_TABLES: %w", err)
	}
	s.shared, err = filter.ParseTables(s.SharedTables)
	if err != nil {
		return usagef("REDOLINE_SHARED_TABLES: %w", err)
	}
	switch scn, err := strconv.ParseInt(s.Start, 10, 64); {
	case strings.EqualFold(s.Start, "latest"):
	case strings.EqualFold(s.Start, "earliest"):
		s.start = logminer.Earliest
	case err != nil || scn < 1:
		return usagef("REDOLINE_START is %q; it must be latest, earliest, or an SCN in decimal digits", s.Start)
	default:
		s.start = source.SCN(scn)
	}
	if s.InstanceID != "" && (!validName.MatchString(s.InstanceID) || len(s.InstanceID) > 249) {
		return usagef("REDOLINE_INSTANCE_ID is %q; it must be up to 249 letters, digits, hyphens, underscores and dots", s.InstanceID)
	}
	for name, value := range map[string]string{"PREFIX": string(s.Prefix), "SINK_NAME": s.SinkName} {
		if !validName.MatchString(value) || len(value) > 100 {
			return usagef("%s%s is %q; it must be up to 100 letters, digits, hyphens and underscores, with dots between them", envPrefix, name, value)
		}
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[settings]()) {
		value := reflect.ValueOf(*s).FieldByIndex(field.Index)
		var least, most int64
		if _, err := fmt.Sscan(field.Tag.Get("range"), &least, &most); err == nil && (value.Int() < least || value.Int() > most) {
			return usagef("%s%s is %d; it must be from %d to %d", envPrefix, field.Tag.Get("env"), value.Int(), least, most)
		}
	}
	for i, broker := range s.Brokers {
		s.Brokers[i] = strings.TrimSpace(broker)
		host, port, err := net.SplitHostPort(s.Brokers[i])
		if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil || host == "" || strings.ContainsAny(host, "/@") {
			return usagef("REDOLINE_KAFKA_BROKERS must be a list such as kafka-1:9092,kafka-2:9092, and its item %d is not host:port", i+1)
		}
	}
	if u, err := url.Parse(s.RegistryURL); s.RegistryURL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return usagef("REDOLINE_REGISTRY_URL must be of the form http://host:8081 or https://user:password@host")
	}
	return cmp.Or(s.checkKafka(), s.checkHTTP())
}

func (s *settings) policy() sink.Policy {
	return sink.Policy{
		AddColumn:    cmp.Or(s.OnAddColumn, s.OnSchemaChange),
		DropColumn:   cmp.Or(s.OnDropColumn, s.OnSchemaChange),
		RetypeColumn: cmp.Or(s.OnRetypeColumn, s.OnSchemaChange),
		Rename:       cmp.Or(s.OnRename, s.OnSchemaChange),
		Truncate:     cmp.Or(s.OnTruncate, s.OnSchemaChange),
		DropTable:    s.OnDropTable,
	}
}
