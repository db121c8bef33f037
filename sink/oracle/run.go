package oracle

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"

	ora "github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// mark tells a source on this database that a DDL is a replicator's. It goes in
// front, where no comment or program text can swallow it.
const mark = "/* REDOLINE_DDL_REPLICATION */"

func marked(statement string) string {
	if strings.HasPrefix(statement, mark) {
		return statement
	}
	return mark + " " + statement
}

// gap matches what may stand between two words.
const gap = `(?:[\s\p{Z}]|/\*(?:[^*]|\*+[^*/])*\*+/|--[^\n]*\n)`

var (
	writesRows = regexp.MustCompile(`(?i)^` + gap + `*(?:INSERT|UPDATE|DELETE|MERGE|CALL|BEGIN|DECLARE)\b`)
	isProgram  = regexp.MustCompile(`(?i)^` + gap + `*CREATE(?:` + gap +
		`+(?:OR|REPLACE|AND|RESOLVE|COMPILE|NOFORCE|(?:NON)?EDITIONABLE))*` +
		gap + `+(?:FUNCTION|PROCEDURE|PACKAGE|TRIGGER|TYPE|LIBRARY|JAVA)\b`)
	selects = regexp.MustCompile(`(?i)\bAS(?:` + gap + `|\()+(?:SELECT|WITH)\b`)
	// binName is what Oracle appends to a DROP TABLE in its redo, and would not accept.
	binName = regexp.MustCompile(`\sAS "BIN\$[^"]+"$`)
)

// Script returns the source's statement, and what a table that it creates needs afterwards.
func (d *dialect) Script(c sink.Change) []string {
	statement := strings.TrimSpace(c.Statement)
	if !isProgram.MatchString(statement) {
		statement = binName.ReplaceAllString(strings.TrimSpace(strings.TrimSuffix(statement, ";")), "")
	}
	steps := []string{marked(statement)}
	if c.Before == nil && c.After != nil {
		table := d.Table(c.After.Name)
		if !c.Adopt && selects.MatchString(statement) { // the source's rows are yet to come
			steps = append(steps, marked("TRUNCATE TABLE "+table))
		}
		if !logsAll.MatchString(statement) {
			steps = append(steps, marked("ALTER TABLE "+table+" ADD "+allColumnsLogged))
		}
	}
	return steps
}

var logsAll = regexp.MustCompile(`(?i)[,(]\s*SUPPLEMENTAL\s+LOG\s+DATA\s*\(\s*ALL\s*\)\s*COLUMNS\s*[,)]`)

// Run runs one step. The source's own statement runs in the schema of its Owner.
func (d *dialect) Run(ctx context.Context, conn *sql.Conn, c sink.Change, statement string) error {
	if c.Statement == "" {
		err := d.run(ctx, conn, statement)
		// A column can owe its NOT NULL to a key that is gone by now, and another index may do ours' job.
		if code := ora.Code(err); code == errNullableAlready || code == errIndexedAlready {
			return nil
		}
		return err
	}

	elsewhere := c.Owner != "" && c.Owner != d.user
	if elsewhere {
		if err := useSchema(ctx, conn, c.Owner); err != nil {
			return err
		}
	}
	err := d.run(ctx, conn, statement)
	if elsewhere && (err == nil || d.Refusal(err) != nil) {
		if err := useSchema(ctx, conn, d.user); err != nil {
			return fmt.Errorf("return to the schema %s: %s", d.user, err.Error()) // the step is not what was refused
		}
	}
	// Where the fingerprint would show the step, such an error is a real conflict.
	showsInFingerprint := (c.Before == nil) != (c.After == nil) || c.Before != nil && c.Before.Name != c.After.Name
	if !showsInFingerprint && slices.Contains(repeats, ora.Code(err)) {
		return repeat{err}
	}
	return err
}

func useSchema(ctx context.Context, conn *sql.Conn, name string) error {
	_, err := conn.ExecContext(ctx, "ALTER SESSION SET CURRENT_SCHEMA = "+sqltarget.Quote(name))
	return err
}

// run runs and commits a statement. One that may write rows gets a marked transaction.
func (d *dialect) run(ctx context.Context, conn *sql.Conn, statement string) error {
	exec := func() error {
		_, err := conn.ExecContext(ctx, statement)
		return err
	}
	if writesRows.MatchString(statement) {
		return sqltarget.InTransaction(conn, func() error {
			if err := d.Mark(ctx, conn); err != nil {
				return err
			}
			return exec()
		})
	}
	// The source may well ask for the logging that we have added unasked.
	if err := exec(); ora.Code(err) != errCompilation && ora.Code(err) != errLoggedAlready {
		return err
	}
	return nil
}
