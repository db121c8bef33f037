package check

import (
	"context"
	"database/sql"
	"strings"

	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/snowflake/snowflakedb"
)

// Snowflake returns the check of a Snowflake database.
func Snowflake(url string) (Target, error) {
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
		var role, database, warehouse sql.NullString
		if err := db.QueryRowContext(ctx, "SELECT CURRENT_ROLE(), CURRENT_DATABASE(), CURRENT_WAREHOUSE()").Scan(&role, &database, &warehouse); err != nil {
			unreachable(area, err)
			return
		}
		area.Add(report.OK, "connection", "Snowflake, in the role "+role.String)
		quote := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
		grant := func(rights, name string) report.Statement {
			return report.Statement{Server: "On Snowflake, as SECURITYADMIN:", SQL: "GRANT " + rights + " " + quote(strings.ToUpper(name)) + " TO ROLE " + quote(role.String) + ";"}
		}
		if database.Valid {
			area.Add(report.OK, "database", database.String+" can be used; the right to create schemas in it is not checked")
		} else {
			area.Add(report.Failed, "database", address.Database+" does not exist, or the role may not use it", grant("USAGE, CREATE SCHEMA ON DATABASE", address.Database))
		}
		switch {
		case warehouse.Valid:
			area.Add(report.OK, "warehouse", warehouse.String+" can be used")
		case address.Warehouse == "":
			area.Add(report.Failed, "warehouse", "the user has no default one; give the option warehouse")
		default:
			area.Add(report.Failed, "warehouse", address.Warehouse+" does not exist, or the role may not use it", grant("USAGE ON WAREHOUSE", address.Warehouse))
		}
	}, nil
}
