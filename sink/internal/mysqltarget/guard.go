package mysqltarget

import (
	"context"
	"database/sql"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

const dropTrigger = "the server cannot suppress it, so drop it"

// Guard implements sqltarget.Guard. Cascades need no look, as the session has foreign_key_checks off.
func (d *dialect) Guard(ctx context.Context, conn *sql.Conn, t *schema.Table, _ bool) error {
	columns, err := d.columns(ctx, conn, t.Name)
	if err != nil || len(columns) == 0 { // the write will say that the table is missing
		return err
	}
	if err := d.checkCollations(t, columns); err != nil || d.firesTriggers {
		return err
	}
	return d.checkTriggers(ctx, conn, t)
}

func (d *dialect) checkCollations(t *schema.Table, columns []realColumn) error {
	for _, i := range t.KeyIndexes() {
		for _, c := range columns {
			if real := parseType(c.Type); c.Name == d.Column(t.Columns[i].Name) && d.merges(real) {
				return sqltarget.WouldMerge(d.Table(t.Name), quote(c.Name), "the collation "+real.collation, "make that "+d.exact)
			}
		}
	}
	return nil
}

// merges reports whether a type takes different values for equal. What we keep in ASCII has no blanks at its end.
func (d *dialect) merges(t realType) bool {
	return t.isText() && t.collation != d.exact && t.collation != ascii
}

// maySeeTriggers is true if information_schema shows the triggers of the database at its ?. MariaDB
// shows them to whoever may write, and MySQL for the right TRIGGER. One that comes through a role is missed here.
const maySeeTriggers = `VERSION() LIKE '%MariaDB%' OR CURRENT_USER() IN (
	SELECT REPLACE(grantee, '''', '') FROM information_schema.user_privileges WHERE privilege_type = 'TRIGGER' UNION ALL
	SELECT REPLACE(grantee, '''', '') FROM information_schema.schema_privileges WHERE privilege_type = 'TRIGGER' AND ? LIKE table_schema)`

// checkTriggers names the table in its query too. That takes the lock which keeps new triggers away until the commit.
func (d *dialect) checkTriggers(ctx context.Context, conn *sql.Conn, t *schema.Table) error {
	database, table := d.Column(t.Name.Owner), d.Table(t.Name)
	var trigger sql.NullString
	var visible bool
	err := conn.QueryRowContext(ctx, `SELECT (SELECT min(trigger_name) FROM information_schema.triggers
		WHERE event_object_schema = ? AND event_object_table = ?),
		(`+maySeeTriggers+`) AND NOT EXISTS (SELECT 1 FROM `+table+` WHERE FALSE)`,
		database, d.Column(t.Name.Table), database).Scan(&trigger, &visible)
	d.triggersHidden[t.ID] = !visible
	if err != nil || !trigger.Valid {
		return err
	}
	return sqltarget.WouldFire(table, "the trigger "+quote(trigger.String), dropTrigger)
}

// watch runs a write, and refuses it afterwards if it has fired a trigger that
// the user may not see. Such a trigger runs as another user, its definer, and
// the server then marks the statement's optimizer trace as not ours to read.
func (d *dialect) watch(ctx context.Context, conn *sql.Conn, t *schema.Table, write func() error) error {
	if !d.triggersHidden[t.ID] {
		return write()
	}
	// Setting the offset also clears the earlier traces. None of their text is kept.
	_, err := conn.ExecContext(ctx, `SET optimizer_trace = 'enabled=on', optimizer_trace_max_mem_size = 0,
		optimizer_trace_offset = 0, optimizer_trace_limit = 100000`)
	if err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	var fired bool
	err = conn.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM information_schema.optimizer_trace WHERE insufficient_privileges)`).
		Scan(&fired)
	if err != nil || !fired {
		return err
	}
	return sqltarget.WouldFire(d.Table(t.Name), "a trigger", dropTrigger)
}
