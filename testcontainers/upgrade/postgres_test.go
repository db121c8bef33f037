package upgrade

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/ops/replica"
	"github.com/redoline/redoline/source/oracle/orasim"
	"github.com/redoline/redoline/testcontainers"
)

// A postgresDatabase has its tables in the schema public. Its target must be PostgreSQL too.
type postgresDatabase struct {
	db  *sql.DB
	url string
}

func newPostgresSource(t *testing.T) *postgresDatabase {
	url := testcontainers.Postgres(t)
	connection, err := replica.Open(url)
	must(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	p := &postgresDatabase{connection.DB, url}
	must(t, p.exec("CREATE PUBLICATION redoline FOR ALL TABLES"))
	return p
}

func (p *postgresDatabase) settings() settings {
	return settings{"SOURCE": p.url, "TABLES": "public.*"}
}

func (p *postgresDatabase) exec(statement string) error {
	_, err := p.db.Exec(strings.ReplaceAll(statement, "NUMBER", "numeric"))
	return err
}

func (p *postgresDatabase) createTable(name, columns string) error {
	return p.exec("CREATE TABLE " + name + " (" + columns + "); ALTER TABLE " + name + " REPLICA IDENTITY FULL")
}

func (*postgresDatabase) variety() (string, orasim.Values) {
	const columns = `price numeric(12,2) NOT NULL, weight double precision, paid boolean, code char(3), state text DEFAULT 'new' NOT NULL,
		made date, seen timestamptz, photo bytea, facts jsonb, token uuid, sizes integer[]`
	return columns, orasim.Values{
		"PRICE": "12.75", "WEIGHT": "2.5", "PAID": "true", "CODE": "abc", "MADE": "2026-03-29", "SEEN": "2026-03-29T01:30:00.5Z",
		"PHOTO": `\x00ff`, "FACTS": `{"a": [1]}`, "TOKEN": "00000000-0000-4000-8000-000000000001", "SIZES": "{1,2}",
	}
}

func (p *postgresDatabase) begin() (transaction, error) {
	tx, err := p.db.Begin()
	return postgresTransaction{tx}, err
}

// orderCommits has nothing to do, since there is one log.
func (*postgresDatabase) orderCommits() {}

func (p *postgresDatabase) compare(ctx context.Context, to target) error {
	return replica.ComparePostgres(ctx, p.url, to.address)
}

type postgresTransaction struct{ *sql.Tx }

func (tx postgresTransaction) Insert(table string, values orasim.Values) error {
	columns, parameters, args := bind(values, 1)
	_, err := tx.run(fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", withoutOwner(table), columns, parameters), args...)
	return err
}

func (tx postgresTransaction) Update(table string, set, where orasim.Values) (int, error) {
	columns, parameters, args := bind(set, 2)
	statement := fmt.Sprintf("UPDATE %s SET (%s) = ROW(%s) WHERE id = $1", withoutOwner(table), columns, parameters)
	return tx.run(statement, append([]any{where["ID"]}, args...)...)
}

func (tx postgresTransaction) Delete(table string, where orasim.Values) (int, error) {
	return tx.run("DELETE FROM "+withoutOwner(table)+" WHERE id = $1", where["ID"])
}

func (tx postgresTransaction) Savepoint(name string) error {
	_, err := tx.run("SAVEPOINT " + name)
	return err
}

func (tx postgresTransaction) RollbackTo(name string) error {
	_, err := tx.run("ROLLBACK TO " + name)
	return err
}

func (tx postgresTransaction) run(statement string, args ...any) (rows int, err error) {
	result, err := tx.Exec(statement, args...)
	if err != nil {
		return 0, err
	}
	n, err := result.RowsAffected()
	return int(n), err
}

func withoutOwner(table string) string { return strings.TrimPrefix(table, owner+".") }

// bind returns the list of the columns, that of their parameters from a number on, and the values.
func bind(values orasim.Values, first int) (columns, parameters string, args []any) {
	var names, numbers []string
	for name, value := range values {
		names = append(names, name)
		numbers = append(numbers, fmt.Sprint("$", first+len(args)))
		args = append(args, value)
	}
	return strings.Join(names, ", "), strings.Join(numbers, ", "), args
}
