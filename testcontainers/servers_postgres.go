package testcontainers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Postgres returns the postgres:// URL of a new, empty UTF-8 database, for a
// superuser. The database is dropped when the test ends. The server does not
// wait for the disk. It is the system's, or version 18 if REDOLINE_TEST_POSTGRES says so.
func Postgres(tb testing.TB) string {
	tb.Helper()
	if wantsPostgres18() {
		return Postgres18(tb)
	}
	return newDatabase(tb, need(tb, postgresServer))
}

// Postgres18 is Postgres on the version that `make tools` installs.
func Postgres18(tb testing.TB) string {
	tb.Helper()
	return newDatabase(tb, need(tb, postgres18Server))
}

// DurablePostgres is Postgres on a server that waits for the disk, and keeps the
// time of each commit. Each name stands for a server of its own.
func DurablePostgres(tb testing.TB, name string) string {
	tb.Helper()
	start, _ := durableServers.LoadOrStore(name, sync.OnceValues(func() (string, error) {
		return startPostgres(postgresFolder, "--fsync=on", "--track_commit_timestamp=on", "--max_locks_per_transaction=256")
	}))
	return newDatabase(tb, need(tb, start.(func() (string, error))))
}

var durableServers sync.Map

func wantsPostgres18() bool { return os.Getenv("REDOLINE_TEST_POSTGRES") == "18" }

func newDatabase(tb testing.TB, base string) string {
	tb.Helper()
	databaseURL := func(name string) string { return base + "/" + name + "?sslmode=disable" }
	administer := func(statement string) error {
		ctx := context.Background()
		conn, err := pgx.Connect(ctx, databaseURL("postgres"))
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		_, err = conn.Exec(ctx, statement)
		return err
	}

	name := fmt.Sprintf("test_%d", databases.Add(1))
	if err := administer("CREATE DATABASE " + name); err != nil {
		tb.Fatalf("create PostgreSQL database %s: %v", name, err)
	}
	tb.Cleanup(func() {
		// FORCE does not end the sessions that read a slot.
		readers := administer("SELECT pg_terminate_backend(active_pid, 30000) FROM pg_replication_slots WHERE database = '" + name + "'")
		if err := errors.Join(readers, administer("DROP DATABASE "+name+" WITH (FORCE)")); err != nil {
			tb.Errorf("drop PostgreSQL database %s: %v", name, err)
		}
	})
	return databaseURL(name)
}

var databases atomic.Int64

var (
	postgresServer   = sync.OnceValues(func() (string, error) { return startPostgres(postgresFolder) })
	postgres18Server = sync.OnceValues(func() (string, error) { return startPostgres(postgres18Folder) })
)

// startPostgres starts a server, whose options override the usual ones.
func startPostgres(folder func() (string, error), options ...string) (string, error) {
	bin, err := folder()
	if err != nil {
		return "", err
	}
	return onFreePorts(1, func(ports []int) (string, error) {
		s, url, err := preparePostgres(bin, ports[0])
		if err != nil {
			return "", err
		}
		s.command = append(s.command, options...)
		return url, s.start()
	})
}

// preparePostgres makes a server's data, and returns its URL without a database.
func preparePostgres(bin string, port int) (server, string, error) {
	password := rand.Text()
	dir, account, err := unprivilegedFolder("redoline-postgres-", map[string]string{"password": password})
	if err != nil {
		return server{}, "", err
	}

	s := server{
		name: "PostgreSQL",
		dir:  dir,
		user: account,
		command: []string{
			filepath.Join(bin, "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(port),
			"--unix_socket_directories=", "--fsync=off", "--max_connections=200",
			"--wal_level=logical", "--max_replication_slots=60", "--max_wal_senders=60",
		},
		signal: "QUIT",
		ready:  "ready to accept connections",
	}
	err = s.run(filepath.Join(bin, "initdb"), "--pgdata=data", "--username=redoline", "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	return s, fmt.Sprintf("postgres://redoline:%s@127.0.0.1:%d", password, port), err
}

// postgresFolder finds the server's programs, which Debian, Red Hat and
// Homebrew keep off the PATH.
func postgresFolder() (string, error) {
	if wantsPostgres18() {
		return postgres18Folder()
	}
	if path, err := exec.LookPath("initdb"); err == nil {
		path, err = filepath.EvalSymlinks(path)
		return filepath.Dir(path), err
	}
	for _, pattern := range []string{
		"/usr/lib/postgresql/*", "/usr/pgsql-*", "/opt/homebrew/opt/postgresql*", "/usr/local/opt/postgresql*",
	} {
		if found, _ := filepath.Glob(pattern + "/bin/initdb"); len(found) > 0 {
			return filepath.Dir(slices.Max(found)), nil
		}
	}
	return "", missingError{"PostgreSQL", "run `apt-get install postgresql` or `brew install postgresql`"}
}

func postgres18Folder() (string, error) { return condaServer("PostgreSQL 18", "postgres") }
