package testcontainers

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-sql-driver/mysql"
)

// MariaDB returns the mysql:// URL, without a database, of an empty server, for
// a user with every right. Since a source's owners become databases, the test
// has the server to itself. When it ends, its sessions, databases and users are
// removed and a later test gets the server, so it must restore any global setting.
func MariaDB(tb testing.TB) string {
	tb.Helper()
	return mariaDBs.lend(tb)
}

// MySQL is MariaDB on MySQL 8.4.
func MySQL(tb testing.TB) string {
	tb.Helper()
	return mySQLs.lend(tb)
}

var (
	mariaDBs = mysqlPool{start: startMariaDB}
	mySQLs   = mysqlPool{start: startMySQL}
)

// A mysqlPool lends each of its servers to one test at a time.
type mysqlPool struct {
	start func(port int) (account string, err error)

	mu sync.Mutex
	// idle holds user:password@host:port of each server that no test is using.
	idle []string
}

func (p *mysqlPool) lend(tb testing.TB) string {
	tb.Helper()
	account := need(tb, p.take)
	tb.Cleanup(func() {
		if err := emptyMySQL(account); err != nil {
			tb.Errorf("empty the server: %v", err)
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.idle = append(p.idle, account)
	})
	return "mysql://" + account + "/"
}

func (p *mysqlPool) take() (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return onFreePorts(1, func(ports []int) (string, error) { return p.start(ports[0]) })
	}
	account := p.idle[0]
	p.idle = p.idle[1:]
	return account, nil
}

func startMariaDB(port int) (string, error) {
	program, found := daemon("mariadbd")
	if !found {
		return "", missingError{"MariaDB", "run `apt-get install mariadb-server` or `brew install mariadb`"}
	}
	return mysqlBuild{
		name:    "MariaDB",
		daemon:  program,
		options: []string{"--innodb-log-file-size=16M", "--debug-no-sync"},
		install: "mariadb-install-db", installOption: "--skip-test-db",
	}.start(port)
}

func startMySQL(port int) (string, error) {
	bin, err := condaServer("MySQL 8.4", "mysql")
	if err != nil {
		return "", err
	}
	program := filepath.Join(bin, "mysqld")
	return mysqlBuild{
		name:   "MySQL",
		daemon: program,
		options: []string{
			"--mysqlx=OFF", "--performance-schema=OFF", "--sync-binlog=0",
			"--innodb-redo-log-capacity=16M", "--innodb-flush-method=nosync", "--innodb-doublewrite=OFF",
		},
		install: program, installOption: "--initialize-insecure",
	}.start(port)
}

// A mysqlBuild is how to run MySQL or one of its relatives.
type mysqlBuild struct {
	name, daemon string
	options      []string
	// install is the program that makes the data.
	install, installOption string
}

func (b mysqlBuild) start(port int) (string, error) {
	dir, err := os.MkdirTemp("", "redoline-mysql-")
	if err != nil {
		return "", err
	}
	password := rand.Text()
	setUp := fmt.Sprintf("CREATE USER redoline@'127.0.0.1' IDENTIFIED BY '%s';\n"+
		"GRANT ALL ON *.* TO redoline@'127.0.0.1' WITH GRANT OPTION;\n", password)
	if err := os.WriteFile(filepath.Join(dir, "setup.sql"), []byte(setUp), 0o600); err != nil {
		return "", err
	}

	options := slices.Concat([]string{
		"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir, "--skip-name-resolve",
		"--innodb-flush-log-at-trx-commit=0",
	}, b.options)
	if os.Geteuid() == 0 {
		options = append(options, "--user=root")
	}
	s := server{name: b.name, dir: dir, signal: "KILL", ready: "ready for connections"}
	s.command = slices.Concat([]string{b.daemon}, options, []string{
		"--bind-address=127.0.0.1", "--port=" + strconv.Itoa(port), "--socket=socket", "--init-file=" + filepath.Join(dir, "setup.sql"),
	})
	if err := s.run(b.install, append(options, b.installOption)...); err != nil {
		return "", err
	}
	return fmt.Sprintf("redoline:%s@127.0.0.1:%d", password, port), s.start()
}

func emptyMySQL(account string) error {
	db, err := sql.Open("mysql", strings.Replace(account, "@", "@tcp(", 1)+")/?charset=utf8mb4&foreign_key_checks=0")
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	ctx := context.Background()
	for {
		var statement string
		err := db.QueryRowContext(ctx, `
			SELECT CONCAT('KILL ', id) FROM information_schema.processlist
			WHERE id <> CONNECTION_ID() AND host LIKE '127.%' AND command <> 'Killed'
			UNION ALL SELECT CONCAT('DROP DATABASE ', sys.quote_identifier(schema_name)) FROM information_schema.schemata
			WHERE schema_name NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')
			UNION ALL SELECT CONCAT('DROP USER ', QUOTE(user), '@', QUOTE(host)) FROM mysql.user
			WHERE host IN ('%', '127.0.0.1') AND user NOT IN ('root', 'redoline')
			LIMIT 1`).Scan(&statement)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		const sessionIsGone = 1094
		if _, err := db.ExecContext(ctx, statement); err != nil && !errors.Is(err, &mysql.MySQLError{Number: sessionIsGone}) {
			return err
		}
	}
}
