package mysqltarget

import (
	"context"
	"database/sql"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// ChangeKey implements sqltarget.RekeyDialect.
func (d *dialect) ChangeKey(ctx context.Context, conn *sql.Conn, changes sink.Batch, c schema.RowChange) (moved bool, err error) {
	err = d.write(ctx, conn, changes, func(b batch) error {
		moved, err = b.rekey(c)
		return err
	})
	return moved, err
}

func (b batch) rekey(c schema.RowChange) (moved bool, err error) {
	var assignments []string
	var columns []int
	for i, column := range b.columns {
		if c.After[i].State == schema.Unknown {
			assignments = append(assignments, column.keeping())
		} else {
			assignments = append(assignments, column.name+" = ?")
			columns = append(columns, i)
		}
	}
	values, err := b.bindAll(c.After, columns)
	if err != nil {
		return false, err
	}
	key, err := b.bindAll(c.Before, b.keyArgs)
	if err != nil {
		return false, err
	}
	result, err := b.exec("UPDATE "+b.table+" SET "+strings.Join(assignments, ", ")+" WHERE "+b.hasKey(1), append(values, key...))
	if isDuplicate(err) { // only the statement is rolled back
		return false, nil
	} else if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

func (b batch) bindAll(row schema.Row, columns []int) (args []any, err error) {
	err = b.inChunks([]schema.Row{row}, columns, func(_ int, bound []any) error {
		args = bound
		return nil
	})
	return args, err
}

// Cascades implements sqltarget.Cascader.
func (d *dialect) Cascades(ctx context.Context, conn *sql.Conn, table schema.Name, op schema.Op) (cascades bool, err error) {
	rule := "update_rule"
	if op == schema.Delete {
		rule = "delete_rule"
	}
	err = conn.QueryRowContext(ctx, `SELECT @@foreign_key_checks AND count(*) > 0 FROM information_schema.referential_constraints
		WHERE constraint_schema = ? AND table_name = ? AND `+rule+` = 'CASCADE'`,
		d.Column(table.Owner), d.Column(table.Table)).Scan(&cascades)
	return cascades, err
}
