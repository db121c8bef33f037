package orasim

import (
	"regexp"
	"strings"
)

// A command is a statement of one fixed form. Its function gets the parts that vary.
type command struct {
	pattern *regexp.Regexp
	run     func(s *session, parts []string) error
}

var commands = []command{
	{regexp.MustCompile(`(?i)^SAVEPOINT (\w+)$`), (*session).savepoint},
	{regexp.MustCompile(`(?i)^ROLLBACK TO (?:SAVEPOINT )?(\w+)$`), (*session).rollbackTo},
	{regexp.MustCompile(`(?i)^ALTER SYSTEM SWITCH LOGFILE$`), (*session).switchLogfile},
	{regexp.MustCompile(`^PURGE TABLE "([^"]+)"\."([^"]+)"$`), (*session).purgeTable},
	{regexp.MustCompile(`^DECLARE l CLOB; BEGIN SELECT (\w+) INTO l FROM (\w+) WHERE (\w+) = (\d+) FOR UPDATE; ` +
		`DBMS_LOB\.(\w+)\(l, (\d+)(?:, (\d+))?(?:, '([^']*)')?\); END;$`), (*session).changeLOB},
}

// typed makes a call of the typed API, which takes the database's lock itself.
func (s *session) typed(call func(*Tx) error) error {
	tx := s.transaction()
	s.db.mu.Unlock()
	err := call(tx)
	s.db.mu.Lock()
	return s.autocommit(err)
}

func (s *session) savepoint(parts []string) error {
	return s.typed(func(tx *Tx) error { return tx.Savepoint(strings.ToUpper(parts[0])) })
}

func (s *session) rollbackTo(parts []string) error {
	return s.typed(func(tx *Tx) error { return tx.RollbackTo(strings.ToUpper(parts[0])) })
}

func (s *session) switchLogfile([]string) error {
	switch {
	case s.catalog.lacks("ALTER SYSTEM"):
		return refuse(1031, "insufficient privileges")
	case s.inPDB():
		return refuse(65040, "operation not allowed from within a pluggable database")
	}
	return s.typed(func(*Tx) error {
		s.db.SwitchLog()
		return nil
	})
}

// purgeTable takes a table's name in the recycle bin.
func (s *session) purgeTable(parts []string) error {
	for _, t := range s.catalog.tables {
		if t.def.state == binned && t.def.owner == parts[0] && t.def.name == parts[1] {
			t.def = t.def.clone()
			t.def.state = purged
			t.rows = nil
			return nil
		}
	}
	return refuse(38307, "object not in RECYCLE BIN")
}

// changeLOB runs a block that selects one CLOB by a number, and makes one call of DBMS_LOB on it.
func (s *session) changeLOB(parts []string) error {
	column := strings.ToUpper(parts[0])
	table := s.schema + "." + strings.ToUpper(parts[1])
	where := Values{strings.ToUpper(parts[2]): parts[3]}
	procedure, amount, offset, text := parts[4], atoi(parts[5]), atoi(parts[6]), parts[7]
	if text != "" && amount != len(text) {
		return notSimulated("an amount that is not the length of the buffer")
	}
	return s.typed(func(tx *Tx) error {
		switch procedure {
		case "WRITE":
			return tx.WriteLOB(table, column, where, offset, text)
		case "WRITEAPPEND":
			return tx.AppendLOB(table, column, where, text)
		case "TRIM":
			return tx.TrimLOB(table, column, where, amount)
		}
		return notSimulated("DBMS_LOB." + procedure)
	})
}
