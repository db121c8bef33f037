package main

import (
	"context"
	"errors"
	"strings"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/ops/check"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/file"
	"github.com/redoline/redoline/sink/mysql"
	"github.com/redoline/redoline/sink/postgres"
	"github.com/redoline/redoline/sink/redis"
	"github.com/redoline/redoline/sink/sequoiadb"
	"github.com/redoline/redoline/sink/snowflake"
	"github.com/redoline/redoline/sink/sqlite"
)

// A targetKind is what stands behind a scheme of REDOLINE_SINK.
type targetKind struct {
	// open gets what follows the scheme's colon.
	open func(ctx context.Context, rest, owner string) (sink.Target, error)
	// dry returns a target that only pretends, and check what redoline check runs. They get the same.
	dry   func(rest string) (sink.Model, error)
	check func(rest string) (check.Target, error)
}

// always makes a dry target that no address bears on.
func always(dry func() sink.Model) func(string) (sink.Model, error) {
	return func(string) (sink.Model, error) { return dry(), nil }
}

// byURL is the kind whose functions take the whole URL.
func byURL(scheme string, open func(context.Context, string, string) (sink.Target, error),
	dry func(string) (sink.Model, error), checked func(string) (check.Target, error)) targetKind {
	return targetKind{
		open: func(ctx context.Context, rest, owner string) (sink.Target, error) {
			return open(ctx, scheme+rest, owner)
		},
		dry:   func(rest string) (sink.Model, error) { return dry(scheme + rest) },
		check: func(rest string) (check.Target, error) { return checked(scheme + rest) },
	}
}

var targetKinds = map[string]targetKind{
	"sqlite": {
		open: func(ctx context.Context, rest, owner string) (sink.Target, error) {
			if path := strings.TrimPrefix(rest, "//"); path != "" {
				return sqlite.Open(ctx, path, owner)
			}
			return nil, errSink
		},
		dry: always(sqlite.NewModel),
		check: func(rest string) (check.Target, error) {
			if path := strings.TrimPrefix(rest, "//"); path != "" {
				return check.SQLite(path), nil
			}
			return nil, errors.New("give a file, as in sqlite:out.db")
		},
	},
	"postgres":  byURL("postgres:", postgres.Open, always(postgres.NewModel), check.Postgres),
	"mysql":     byURL("mysql:", mysql.Open, always(mysql.NewModel), check.MySQL),
	"sequoiadb": byURL("sequoiadb:", sequoiadb.Open, sequoiadb.NewModel, check.SequoiaDB),
	"snowflake": byURL("snowflake:", snowflake.Open, snowflake.NewModel, check.Snowflake),
	"redis":     byURL("redis:", redis.Open, redis.NewModel, check.Redis),
	"rediss":    byURL("rediss:", redis.Open, redis.NewModel, check.Redis),
	"file":      byURL("file:", file.Open, file.NewModel, check.File),
	"oracle":    oracleTarget,
}

var errSink = usagef("REDOLINE_SINK must be sqlite:FILE, file:DIR, or a URL that begins with " +
	"postgres://, mysql://, oracle://, kafka://, redis://, snowflake:// or sequoiadb://")

func (s *settings) targetKind() (kind targetKind, rest string, err error) {
	scheme, rest, _ := strings.Cut(s.Sink, ":")
	kind, ok := targetKinds[strings.NewReplacer("postgresql", "postgres", "mariadb", "mysql").Replace(strings.ToLower(scheme))]
	if !ok {
		return kind, "", errSink
	}
	return kind, rest, nil
}

// target loads the sink's rules, and opens REDOLINE_SINK.
func (s *settings) target(ctx context.Context) (sink.Target, error) {
	kind, rest, err := s.targetKind()
	if err == nil {
		err = s.loadRules(filter.Sink)
	}
	if err != nil {
		return nil, err
	}
	if _, err := kind.dry(rest); err != nil {
		return nil, usagef("REDOLINE_SINK: %w", err)
	}
	target, err := kind.open(ctx, rest, s.sinkConfig().Owner())
	if errors.Is(err, postgres.ErrURL) || errors.Is(err, mysql.ErrURL) {
		return nil, usagef("REDOLINE_SINK: %w", err)
	}
	return target, err
}

func (s *settings) dryTarget() (sink.Model, error) {
	if s.Sink == "" {
		s.log.Info("REDOLINE_SINK is not set, so the target's statements are PostgreSQL's")
		return postgres.NewModel(), nil
	}
	kind, rest, err := s.targetKind()
	if err != nil {
		return nil, err
	}
	dry, err := kind.dry(rest)
	if err != nil {
		return nil, usagef("REDOLINE_SINK: %w", err)
	}
	return dry, nil
}
