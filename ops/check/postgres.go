package check

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/postgres"
)

// Postgres returns the check of a PostgreSQL target.
func Postgres(address string) (Target, error) {
	target, err := postgres.Parse(address)
	if err != nil {
		return nil, err
	}
	if u, bad := url.Parse(address); bad == nil && u.User == nil && strayAt(u) && !u.Query().Has("user") {
		return nil, postgres.ErrURL
	}
	return func(ctx context.Context, area report.Area, tables []schema.Name) {
		soon, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if err := target.AllowForPooler(soon); err != nil {
			unreachable(area, err)
			return
		}
		conn, err := pgx.ConnectConfig(soon, target.Config)
		if err != nil {
			unreachable(area, err)
			return
		}
		defer conn.Close(ctx)
		if err := checkPostgresRights(ctx, area, conn, owners(append(tables, schema.Name{Owner: "redoline"}), strings.ToLower)); err != nil {
			area.Add(report.Failed, "rights", err.Error())
		}
		if target.FiresTriggers {
			area.Add(report.OK, "triggers", "the target's triggers and cascades fire on replicated rows, as REDOLINE_SINK asks")
		} else if err := checkPostgresTriggers(ctx, area, conn, target.Begin()); err != nil {
			area.Add(report.Failed, "triggers", err.Error())
		}
	}, nil
}

// checkPostgresTriggers begins a transaction as the sink does, and leaves it to end with the connection.
func checkPostgresTriggers(ctx context.Context, area report.Area, conn *pgx.Conn, begin string) error {
	const firstWithGrant = 15
	if _, err := conn.Exec(ctx, begin); err != nil {
		return err
	}
	var user, role string
	var version int
	err := conn.QueryRow(ctx, `SELECT current_user, current_setting('session_replication_role'),
		current_setting('server_version_num')::int / 10000`).Scan(&user, &role, &version)
	if err != nil {
		return err
	}
	if role == "replica" {
		area.Add(report.OK, "triggers", user+" may keep triggers and cascades from firing on replicated rows")
		return nil
	}
	grant := "GRANT SET ON PARAMETER session_replication_role TO %s;"
	if version < firstWithGrant {
		grant = "ALTER ROLE %s SET session_replication_role = replica;"
	}
	area.Add(report.Warning, "triggers", user+" may not keep triggers and cascades from firing, so a table that has any will pause",
		report.Statement{Server: "On the target, as a superuser:", SQL: fmt.Sprintf(grant, pgx.Identifier{user}.Sanitize())})
	return nil
}

func checkPostgresRights(ctx context.Context, area report.Area, conn *pgx.Conn, schemas []string) error {
	const oldest = 13
	var user, database string
	var version int
	var mayCreate, readOnly bool
	err := conn.QueryRow(ctx, `SELECT current_user, current_database(), current_setting('server_version_num')::int / 10000,
		has_database_privilege(current_database(), 'CREATE'), current_setting('transaction_read_only')::bool`).Scan(&user, &database, &version, &mayCreate, &readOnly)
	switch detail := fmt.Sprintf("PostgreSQL %d, database %s, as %s", version, database, user); {
	case err != nil:
		return err
	case version < oldest:
		area.Add(report.Failed, "connection", fmt.Sprintf("%s; Redoline needs version %d or later", detail, oldest))
	case readOnly:
		area.Add(report.Failed, "connection", detail+"; it is read-only, so name the primary in REDOLINE_SINK")
	default:
		area.Add(report.OK, "connection", detail)
	}

	quote := func(name string) string { return pgx.Identifier{name}.Sanitize() }
	var closed []string
	var fix []report.Statement
	for _, name := range schemas {
		open, grant := mayCreate, "USAGE, CREATE ON SCHEMA "+quote(name)
		err := conn.QueryRow(ctx, `SELECT has_schema_privilege(oid, 'CREATE') AND has_schema_privilege(oid, 'USAGE') FROM pg_namespace WHERE nspname = $1::text`, name).Scan(&open)
		if errors.Is(err, pgx.ErrNoRows) {
			grant = "CREATE ON DATABASE " + quote(database)
		} else if err != nil {
			return err
		}
		if !open {
			closed = append(closed, name)
			fix = append(fix, report.Statement{Server: "On the target, as a superuser:", SQL: "GRANT " + grant + " TO " + quote(user) + ";"})
		}
	}
	judgeOwners(area, user, schemas, closed, fix)
	return nil
}

func judgeOwners(area report.Area, user string, all, closed []string, fix []report.Statement) {
	if closed != nil {
		area.Add(report.Failed, "rights", user+" may not create and change tables in "+report.List(closed), fix...)
	} else {
		area.Add(report.OK, "rights", user+" may create tables in "+report.List(all))
	}
}
