package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/ops"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/sqlscript"
)

// loadRules reads a side's rules file, if it has one.
func (s *settings) loadRules(side filter.Side) error {
	setting, path := "REDOLINE_SOURCE_RULES", s.SourceRules
	if side == filter.Sink {
		setting, path = "REDOLINE_SINK_RULES", s.SinkRules
	}
	if path == "" {
		return nil
	}
	text, err := sqlscript.ReadText(path, filter.MaxBytes)
	if err != nil {
		return usagef("%s must name a file: %w", setting, err)
	}
	var notices []string
	s.rules[side], notices, err = filter.Parse(side, path, string(text))
	if err != nil {
		return usageError{err}
	}
	for _, notice := range notices {
		s.log.Info(notice)
	}
	return nil
}

// captured returns the tables of REDOLINE_TABLES and the source's rules together.
func (s *settings) captured() filter.Tables { return s.rules[filter.Source].With(s.listed).Tables() }

var errNoTables = usagef("REDOLINE_TABLES is not set; list the tables to capture, such as HR.*,SALES.ORDERS, or give rules with a TABLE")

func (s *settings) spillDir() string { return filepath.Join(s.DataDir, "spill") }

func checkFile(setting, path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New(path + " is not a regular file")
	}
	if err != nil {
		return usagef("%s must name a file: %w", setting, err)
	}
	return nil
}

func (s *settings) sourceConfig() source.Config {
	return source.Config{
		Brokers: s.Brokers, Kafka: s.kafka, RegistryURL: s.RegistryURL, Prefix: s.Prefix, Partitions: s.Partitions, Tables: s.listed, Rules: s.rules[filter.Source],
		SkipSnapshot: s.Snapshot == "never", KeepNames: s.AvroRetype == "keep-name", EmitTruncate: s.EmitTruncate, Log: s.log,
		DriftCheck: time.Duration(s.DriftCheckMinutes) * time.Minute,
		Scanner:    s.scanner, Snapshots: source.SnapshotLimits{
			Sessions: s.SnapshotSessions, ChunkRows: s.SnapshotChunkRows, RowsPerSecond: s.SnapshotRowsPerSecond, Dir: s.spillDir(),
		},
	}
}

func (s *settings) sinkConfig() sink.Config {
	return sink.Config{
		Brokers: s.Brokers, Kafka: s.kafka, Prefix: s.Prefix, Name: s.SinkName, Policy: s.policy(), Rules: s.rules[filter.Sink], Log: s.log,
		InstanceID: s.InstanceID, Transactional: s.Consistency == "transaction", PauseSink: s.PauseScope == "sink",
		DeadLetters: s.OnBadRow == "dead-letter", NUL: s.NULReplacement,
		Address: sink.Address(s.Sink), Replaces: s.SinkReplaces, SharedTables: s.shared,
	}
}

func (s *settings) pipeline() ops.Pipeline {
	return ops.Pipeline{Brokers: s.Brokers, Kafka: s.kafka, Prefix: s.Prefix, Sink: s.SinkName}
}

var errOwnerGone = errors.New("the process that served the embedded broker has stopped; run the command again")

// withServers fills in the embedded broker, and if asked the embedded registry,
// where the settings name no real one, and calls work.
func (s *settings) withServers(ctx context.Context, registry bool, work func(context.Context) error) error {
	o := embedded.Options{Dir: s.DataDir, Broker: len(s.Brokers) == 0, Log: s.log}
	// A run may attach to any command's broker, and then needs its registry too.
	o.Registry = s.RegistryURL == "" && (registry || o.Broker)
	servers, err := embedded.Open(ctx, o)
	if err != nil {
		return err
	}
	if o.Broker {
		s.Brokers = servers.Brokers
	}
	if o.Registry {
		s.RegistryURL = servers.RegistryURL
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-servers.Lost():
			cancel(errOwnerGone)
		case <-ctx.Done():
		}
	}()
	err = work(ctx)
	if err != nil && errors.Is(context.Cause(ctx), errOwnerGone) {
		err = errOwnerGone
	}
	return errors.Join(err, servers.Close())
}
