package check

import (
	"context"
	"database/sql"

	"github.com/redoline/redoline/sink/sequoiadb/sequoia"
)

// SequoiaDB returns the check of one of SequoiaDB's SQL instances.
func SequoiaDB(url string) (Target, error) {
	address, err := sequoia.Parse(url)
	if err != nil {
		return nil, err
	}
	return likeMySQL(address.MySQL, func(ctx context.Context, db *sql.DB) (string, error) { return address.Lacks(ctx, db) })
}
