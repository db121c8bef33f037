package check

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// A Target checks that one answers, and that its user may create these tables
// and our own. It does not go through the target's Open, which creates those.
type Target func(ctx context.Context, area report.Area, tables []schema.Name)

// owners returns the tables' distinct owners, as a target spells them.
func owners(tables []schema.Name, spell func(string) string) []string {
	var all []string
	for _, t := range tables {
		all = append(all, spell(t.Owner))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func unreachable(area report.Area, err error) {
	area.Add(report.Failed, "connection", err.Error()+"; check REDOLINE_SINK, and that the server runs")
}

// SQLite returns the check of a database file.
func SQLite(address string) Target {
	return func(_ context.Context, area report.Area, _ []schema.Name) {
		path, _, err := sink.CutTriggers(address)
		if err != nil {
			area.Add(report.Failed, "file", err.Error()+"; check REDOLINE_SINK")
			return
		}
		detail, err := judgeFile(path)
		if err == nil {
			err = probe(filepath.Dir(path)) // its journal goes there
		}
		if err != nil {
			area.Add(report.Failed, "file", err.Error()+"; check REDOLINE_SINK")
		} else {
			area.Add(report.OK, "file", detail)
		}
	}
}

func judgeFile(path string) (string, error) {
	const magic = "SQLite format 3\x00"
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return path + " will be created", nil
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, int64(len(magic))))
	if err == nil && len(head) > 0 && string(head) != magic {
		err = errors.New(path + " is not a SQLite database")
	}
	return path + " can be written", err
}

// writable fails unless a folder can be written to, or could be made.
func writable(dir string) error {
	for {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return probe(dir)
		}
		dir = filepath.Dir(dir)
	}
}

// probe makes a file and removes it, as permissions alone do not tell.
func probe(dir string) error {
	file, err := os.CreateTemp(dir, ".redoline-check-*")
	if err != nil {
		return fmt.Errorf("write in the folder %s: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// Oracle returns the check of an Oracle target.
func Oracle(connector driver.Connector, pdb string) Target {
	return oracleTarget(connector, pdb, false)
}

// OracleWithTriggers is Oracle for a target whose triggers are wanted, and so need not be seen.
func OracleWithTriggers(connector driver.Connector, pdb string) Target {
	return oracleTarget(connector, pdb, true)
}

func oracleTarget(connector driver.Connector, pdb string, firesTriggers bool) Target {
	return func(ctx context.Context, area report.Area, tables []schema.Name) {
		s, err := oracle.OpenSoon(ctx, connector, pdb)
		if err != nil {
			unreachable(area, err)
			return
		}
		defer s.Close()
		if err := checkOracleRights(s, area, pdb, owners(tables, func(owner string) string { return owner })); err != nil {
			area.Add(report.Failed, "rights", err.Error())
		}
		if firesTriggers {
			return
		}
		if err := checkOracleTriggers(s, area, pdb); err != nil {
			area.Add(report.Failed, "triggers", err.Error())
		}
	}
}

func checkOracleTriggers(s *oracle.Session, area report.Area, pdb string) error {
	const noView = 942
	me, err := s.One(`SELECT USER FROM DUAL`)
	if err != nil {
		return err
	}
	if _, err := s.All(`SELECT 1 FROM DBA_TRIGGERS WHERE 1 = 0`); oracle.Code(err) != noView {
		return err
	}
	area.Add(report.Failed, "triggers", me[0]+" may not see every trigger that could change replicated rows",
		report.Statement{Server: "On the target, as SYSDBA:", Container: pdb, SQL: "GRANT SELECT ON SYS.DBA_TRIGGERS TO " + oracle.Quote(me[0]) + ";"})
	return nil
}

func checkOracleRights(s *oracle.Session, area report.Area, pdb string, owners []string) error {
	me, err := s.One(`SELECT USER FROM DUAL`)
	if err != nil {
		return err
	}
	area.Add(report.OK, "connection", "Oracle, as "+me[0])
	held, err := s.All(`SELECT PRIVILEGE FROM SESSION_PRIVS`)
	if err != nil {
		return err
	}
	users, err := s.All(`SELECT USERNAME FROM ALL_USERS`)
	if err != nil {
		return err
	}
	has := func(rows []oracle.Row, name string) bool {
		return slices.ContainsFunc(rows, func(r oracle.Row) bool { return r[0] == name })
	}
	statement := func(format string, args ...any) report.Statement {
		return report.Statement{Server: "On the target, as SYSDBA:", Container: pdb, SQL: fmt.Sprintf(format, args...)}
	}
	lacks := []string{"CREATE TABLE"}
	if slices.ContainsFunc(owners, func(owner string) bool { return owner != me[0] }) {
		lacks = append(lacks, "SELECT ANY TABLE", "INSERT ANY TABLE", "UPDATE ANY TABLE", "DELETE ANY TABLE",
			"CREATE ANY TABLE", "ALTER ANY TABLE", "DROP ANY TABLE", "CREATE ANY INDEX", "DROP ANY INDEX")
	}
	lacks = slices.DeleteFunc(lacks, func(right string) bool { return has(held, right) })
	var fix []report.Statement
	if len(lacks) > 0 {
		fix = append(fix, statement("GRANT %s TO %s;", strings.Join(lacks, ", "), oracle.Quote(me[0])))
	}
	// The session holds no lock, so this releases none.
	if _, err := s.All(`SELECT DBMS_LOCK.RELEASE(:1) FROM DUAL`, 1); oracle.Code(err) == 904 || oracle.Code(err) == 1031 {
		lacks, fix = append(lacks, "EXECUTE on DBMS_LOCK"), append(fix, statement("GRANT EXECUTE ON SYS.DBMS_LOCK TO %s;", oracle.Quote(me[0])))
	} else if err != nil {
		return err
	}
	if len(lacks) > 0 {
		area.Add(report.Failed, "rights", me[0]+" lacks "+report.List(lacks), fix...)
	} else {
		area.Add(report.OK, "rights", me[0]+" may create and change the tables")
	}
	for _, owner := range owners {
		if owner != me[0] && !has(users, owner) {
			area.Add(report.Failed, owner, "the target has no such user to own the tables; create it with a quota, or MAP the tables to another")
		}
	}
	return nil
}
