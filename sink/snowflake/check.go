package snowflake

import (
	"context"
	"database/sql"
	"strings"

	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/checks"
	"github.com/redoline/redoline/sink/internal/sqltarget"
	"github.com/redoline/redoline/sink/snowflake/internal/snowflakedb"
)

func newCheck(url string) (sink.Check, error) {
	address, err := snowflakedb.Parse(url)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, area report.Area, _ []schema.Name) {
		db, err := address.Open()
		if err != nil {
			area.Add(report.Failed, "key", err.Error())
			return
		}
		defer db.Close()
		checkSession(ctx, area, db, address.Database, address.Warehouse)
	}, nil
}

// checkSession reports whether a session has the database and the warehouse that the URL asks for.
func checkSession(ctx context.Context, area report.Area, db *sql.DB, wantedDatabase, wantedWarehouse string) {
	const unusable = " does not exist, or the role may not use it"
	var role, database, warehouse sql.NullString
	err := db.QueryRowContext(ctx, "SELECT CURRENT_ROLE(), CURRENT_DATABASE(), CURRENT_WAREHOUSE()").Scan(&role, &database, &warehouse)
	if err != nil {
		checks.Unreachable(area, err)
		return
	}
	area.Add(report.OK, "connection", "Snowflake, in the role "+role.String)
	grant := func(rights, name string) report.Statement {
		return report.Statement{
			Server: "On Snowflake, as SECURITYADMIN:",
			SQL:    "GRANT " + rights + " " + sqltarget.Quote(strings.ToUpper(name)) + " TO ROLE " + sqltarget.Quote(role.String) + ";",
		}
	}
	if database.Valid {
		area.Add(report.OK, "database", database.String+" can be used; the right to create schemas in it is not checked")
	} else {
		area.Add(report.Failed, "database", wantedDatabase+unusable, grant("USAGE, CREATE SCHEMA ON DATABASE", wantedDatabase))
	}
	switch {
	case warehouse.Valid:
		area.Add(report.OK, "warehouse", warehouse.String+" can be used")
	case wantedWarehouse == "":
		area.Add(report.Failed, "warehouse", "the user has no default one; give the option warehouse")
	default:
		area.Add(report.Failed, "warehouse", wantedWarehouse+unusable, grant("USAGE ON WAREHOUSE", wantedWarehouse))
	}
}
