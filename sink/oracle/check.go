package oracle

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ora "github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/internal/checks"
)

func (a address) check(ctx context.Context, area report.Area, tables []schema.Name) {
	s, err := ora.OpenSoon(ctx, a.connector, a.pdb)
	if err != nil {
		checks.Unreachable(area, err)
		return
	}
	defer s.Close()
	owners := checks.Owners(tables, func(owner string) string { return owner })
	if err := checkRights(s, area, a.pdb, owners); err != nil {
		area.Add(report.Failed, "rights", err.Error())
	}
	if a.firesTriggers { // they are wanted, and so need not be seen
		return
	}
	if err := checkTriggers(s, area, a.pdb); err != nil {
		area.Add(report.Failed, "triggers", err.Error())
	}
}

func asSYSDBA(pdb, format string, args ...any) report.Statement {
	return report.Statement{Server: "On the target, as SYSDBA:", Container: pdb, SQL: fmt.Sprintf(format, args...)}
}

func checkTriggers(s *ora.Session, area report.Area, pdb string) error {
	const noView = 942
	me, err := s.One(`SELECT USER FROM DUAL`)
	if err != nil {
		return err
	}
	if _, err := s.All(`SELECT 1 FROM DBA_TRIGGERS WHERE 1 = 0`); ora.Code(err) != noView {
		return err
	}
	area.Add(report.Failed, "triggers", me[0]+" may not see every trigger that could change replicated rows",
		asSYSDBA(pdb, "GRANT SELECT ON SYS.DBA_TRIGGERS TO %s;", ora.Quote(me[0])))
	return nil
}

func checkRights(s *ora.Session, area report.Area, pdb string, owners []string) error {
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
	has := func(rows []ora.Row, name string) bool {
		return slices.ContainsFunc(rows, func(r ora.Row) bool { return r[0] == name })
	}
	lacks := []string{"CREATE TABLE"}
	if slices.ContainsFunc(owners, func(owner string) bool { return owner != me[0] }) {
		lacks = append(lacks, "SELECT ANY TABLE", "INSERT ANY TABLE", "UPDATE ANY TABLE", "DELETE ANY TABLE",
			"CREATE ANY TABLE", "ALTER ANY TABLE", "DROP ANY TABLE", "CREATE ANY INDEX", "DROP ANY INDEX")
	}
	lacks = slices.DeleteFunc(lacks, func(right string) bool { return has(held, right) })
	var fix []report.Statement
	if len(lacks) > 0 {
		fix = append(fix, asSYSDBA(pdb, "GRANT %s TO %s;", strings.Join(lacks, ", "), ora.Quote(me[0])))
	}
	const unknownName, noPrivilege = 904, 1031
	// The session holds no lock, so this releases none.
	if _, err := s.All(`SELECT DBMS_LOCK.RELEASE(:1) FROM DUAL`, 1); ora.Code(err) == unknownName || ora.Code(err) == noPrivilege {
		lacks = append(lacks, "EXECUTE on DBMS_LOCK")
		fix = append(fix, asSYSDBA(pdb, "GRANT EXECUTE ON SYS.DBMS_LOCK TO %s;", ora.Quote(me[0])))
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
			area.Add(report.Failed, owner,
				"the target has no such user to own the tables; create it with a quota, or MAP the tables to another")
		}
	}
	return nil
}
