package testcontainers

import (
	"fmt"
	"net/url"
	"testing"
)

const pgBouncerSettings = `
[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = %s
`

// PgBouncer starts one in front of a URL from Postgres, and returns the URL
// that leads through it. mode is "session" or "transaction".
func PgBouncer(tb testing.TB, postgresURL, mode string) string {
	tb.Helper()
	return need(tb, func() (string, error) {
		program, found := daemon("pgbouncer")
		if !found {
			return "", missingError{"PgBouncer", "run `apt-get install pgbouncer` or `brew install pgbouncer`"}
		}
		return onFreePorts(1, func(ports []int) (string, error) { return startPgBouncer(program, postgresURL, mode, ports[0]) })
	})
}

func startPgBouncer(program, postgresURL, mode string, port int) (string, error) {
	address, err := url.Parse(postgresURL)
	if err != nil {
		return "", err
	}
	password, _ := address.User.Password()
	dir, account, err := unprivilegedFolder("redoline-pgbouncer-", map[string]string{
		"settings": fmt.Sprintf(pgBouncerSettings, address.Hostname(), address.Port(), port, mode),
		"users":    fmt.Sprintf("%q %q\n", address.User.Username(), password),
	})
	if err != nil {
		return "", err
	}
	address.Host = fmt.Sprint("127.0.0.1:", port)
	s := server{name: "PgBouncer", dir: dir, user: account, command: []string{program, "settings"}, signal: "KILL", ready: "process up"}
	return address.String(), s.start()
}
