package selftest

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	goora "github.com/sijms/go-ora/v2"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/flashback"
	"github.com/redoline/redoline/source/oracle/logminer"
)

// Oracle is an Oracle database, read through LogMiner or XStream.
type Oracle struct {
	// Source and PDB are the login and the option of REDOLINE_SOURCE, and User is that login's name.
	Source    driver.Connector
	PDB, User string
	// Writer is the login that plays the scenarios. Its sessions start in the schema's container. Nil means Source.
	Writer driver.Connector
	Schema string
	// Hosts are kept out of a bug report.
	Hosts []string
	// XStream, if set, is read in place of LogMiner.
	XStream *XStream

	site   *site
	prefix string
	// catalog is a session of Source, and owner one of Writer.
	catalog, owner *session
	edition        edition
	// container is the schema's pluggable database, if it has one. PDB is empty if the service leads there.
	container string
	// grantee is the source's user, if that needs a grant on each table.
	grantee string
	// mayCluster is set if Writer can both create and drop a cluster.
	mayCluster bool
	// staysIdle turns the heartbeat off.
	staysIdle bool
}

// XStream is an outbound server, and the way to its reader.
type XStream struct {
	Server string
	Open   func(tables filter.Tables, spillDir string, log *slog.Logger) (source.Reader, error)
}

func oracleSession(connector driver.Connector, settings ...string) *session {
	pool := oracle.NewPool(connector, settings...)
	isSound := func(err error) bool { return oracle.Code(err) != 0 }
	guard := func(ctx context.Context, work func(context.Context) error) error {
		return pool.Call(ctx, isSound, work)
	}
	return &session{db: pool.DB, guard: guard, hangUp: pool.Close}
}

func (o *Oracle) connect() *session {
	return oracleSession(o.Writer, "CURRENT_SCHEMA = "+oracle.Quote(o.Schema), "DDL_LOCK_TIMEOUT = 30")
}

// setUp makes the heartbeat's table, and so tries the quota, which no one view tells.
func (o *Oracle) setUp(ctx context.Context) error {
	table := o.heartbeatTable()
	err := o.owner.exec(ctx, "CREATE TABLE "+table+" (beats NUMBER(9))")
	if err == nil {
		err = o.owner.exec(ctx, "INSERT INTO "+table+" (beats) VALUES (0)")
	}
	if code := oracle.Code(err); code == oraNoQuota || code == oraQuotaExceeded {
		tablespace, err := o.catalog.queryRow(ctx, `SELECT DEFAULT_TABLESPACE FROM DBA_USERS WHERE USERNAME = :1`, o.Schema)
		if err != nil {
			return err
		}
		fix := o.asDBA("ALTER USER %s QUOTA 200M ON %s;", o.Schema, oracle.Quote(tablespace[0]))
		return errLacks(o.Schema+" has no room for tables.", fix)
	}
	if err != nil {
		return fmt.Errorf("write to the schema %s: %w", o.Schema, err)
	}
	return nil
}

func (o *Oracle) heartbeatTable() string { return o.qualified(o.prefix + "HEARTBEAT") }

// heartbeat saves each wait the seconds for which the source watches an idle database.
func (o *Oracle) heartbeat(ctx context.Context) error {
	if o.staysIdle {
		return nil
	}
	return o.owner.exec(ctx, "UPDATE "+o.heartbeatTable()+" SET beats = beats + 1")
}

func (o *Oracle) tearDown(context.Context) error { return nil }

func (o *Oracle) close() {
	o.catalog.close()
	o.owner.close()
}

func (o *Oracle) open(tables filter.Tables, spillDir string, log *slog.Logger) (source.Reader, source.Scanner, error) {
	if o.XStream == nil {
		return o.logMiner(tables, spillDir, log), flashback.New(o.Source, o.PDB), nil
	}
	reader, err := o.XStream.Open(tables, spillDir, log)
	if err != nil {
		return nil, nil, err
	}
	return reader, flashback.New(o.Source, o.PDB), nil
}

func (o *Oracle) logMiner(tables filter.Tables, spillDir string, log *slog.Logger) *logminer.Live {
	return &logminer.Live{Connector: o.Source, PDB: o.PDB, Tables: tables, SpillDir: spillDir, Log: log}
}

func (o *Oracle) create(t definition) []string {
	logging := "ALL"
	if t.keyOnly {
		logging = "PRIMARY KEY"
	}
	create := fmt.Sprintf("CREATE TABLE %s (%s, SUPPLEMENTAL LOG DATA (%s) COLUMNS) %s", t.name, t.columns, logging, t.storage)
	return append([]string{create}, o.grant(t.name)...)
}

func (o *Oracle) admit(table string) []string {
	return append(o.grant(table), "ALTER TABLE "+table+" ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS")
}

func (o *Oracle) grant(table string) []string {
	if o.grantee == "" {
		return nil
	}
	return []string{"GRANT SELECT, FLASHBACK ON " + table + " TO " + oracle.Quote(o.grantee)}
}

// bind passes a short value as an application's driver would, and a long one as a LOB.
func (o *Oracle) bind(statement string, values []any) (string, []any) {
	const longestPlain = 2000
	args := slices.Clone(values)
	for i, value := range values {
		statement = strings.Replace(statement, "?", fmt.Sprint(":", i+1), 1)
		switch v := value.(type) {
		case string:
			if len(v) > longestPlain {
				args[i] = goora.Clob{String: v, Valid: true}
			}
		case []byte:
			if len(v) > longestPlain {
				args[i] = goora.Blob{Data: v}
			}
		}
	}
	return statement, args
}

// The ORA- codes that tell what a login lacks.
const (
	oraNoPrivilege     = 1031
	oraNoCreateSession = 1045
	oraQuotaExceeded   = 1536
	oraNoQuota         = 1950
	oraNotInPDB        = 65040
)

// oracleExcuses go by ORA- code.
var oracleExcuses = map[int]string{
	406:              "COMPATIBLE is too low",
	439:              "this edition lacks the feature",
	910:              "MAX_STRING_SIZE is not EXTENDED",
	oraNoPrivilege:   "the login that writes lacks a privilege",
	oraQuotaExceeded: "the schema's quota is too small",
	38305:            "the recycle bin is off",
	43853:            "the schema's tablespace lacks automatic segment space management",
}

func (o *Oracle) excuse(err error) string { return oracleExcuses[oracle.Code(err)] }

func (o *Oracle) columns(ctx context.Context, prefix string) (map[string][]column, error) {
	names, err := o.catalog.query(ctx, `SELECT TABLE_NAME FROM DBA_TABLES WHERE OWNER = :1 AND TEMPORARY = 'N'`, o.Schema)
	if err != nil {
		return nil, err
	}
	rows, err := o.catalog.query(ctx, `SELECT TABLE_NAME, COLUMN_NAME, DATA_TYPE FROM DBA_TAB_COLS `+
		`WHERE OWNER = :1 AND HIDDEN_COLUMN = 'NO' ORDER BY COLUMN_ID`, o.Schema)
	all := map[string][]column{}
	for _, row := range rows {
		if hasPrefix(row[0], prefix) && slices.ContainsFunc(names, func(name []string) bool { return name[0] == row[0] }) {
			all[row[0]] = append(all[row[0]], column{name: strings.ToLower(row[1]), dataType: row[2]})
		}
	}
	return all, err
}

// dropTables may need a second pass: a cluster goes only after its tables, and a parent after the child that shares its partitions.
func (o *Oracle) dropTables(ctx context.Context, prefix string) error {
	if o.dropEach(ctx, prefix) == nil {
		return nil
	}
	return o.dropEach(ctx, prefix)
}

func (o *Oracle) dropEach(ctx context.Context, prefix string) error {
	objects, err := o.catalog.query(ctx, `SELECT OBJECT_NAME, OBJECT_TYPE FROM DBA_OBJECTS `+
		`WHERE OWNER = :1 AND OBJECT_TYPE IN ('TABLE', 'CLUSTER')`, o.Schema)
	if err != nil {
		return err
	}
	var errs []error
	for _, object := range objects {
		switch name := object[0]; {
		case !hasPrefix(name, prefix):
		case object[1] == "CLUSTER":
			errs = append(errs, o.owner.exec(ctx, "DROP CLUSTER "+o.qualified(name)))
		default:
			errs = append(errs, o.owner.exec(ctx, "DROP TABLE "+o.qualified(name)+" CASCADE CONSTRAINTS PURGE"))
		}
	}
	binned, err := o.recycleBin(ctx)
	for _, table := range binned {
		if hasPrefix(table[1], prefix) {
			errs = append(errs, o.owner.exec(ctx, "PURGE TABLE "+o.qualified(table[0])))
		}
	}
	return errors.Join(append(errs, err)...)
}

// recycleBin returns the present and the former name of each of the schema's dropped tables.
func (o *Oracle) recycleBin(ctx context.Context) ([][]string, error) {
	return o.catalog.query(ctx, `SELECT OBJECT_NAME, ORIGINAL_NAME FROM DBA_RECYCLEBIN WHERE OWNER = :1 AND TYPE = 'TABLE'`, o.Schema)
}

func (o *Oracle) qualified(name string) string {
	return oracle.Quote(o.Schema) + "." + oracle.Quote(name)
}

func (o *Oracle) sourceInRoot() driver.Connector {
	if o.container == "" {
		return o.Source
	}
	return oracle.InContainer(o.Source, "CDB$ROOT")
}

// switchLog asks each login in turn. In a container database only the source's can get to the root.
func (o *Oracle) switchLog(ctx context.Context) error {
	for _, login := range []driver.Connector{o.sourceInRoot(), o.Writer} {
		s := oracleSession(login)
		err := s.exec(ctx, "ALTER SYSTEM SWITCH LOGFILE")
		s.close()
		if code := oracle.Code(err); code != oraNoPrivilege && code != oraNotInPDB {
			return err
		}
	}
	return skip{"neither login may switch logs; to play it, GRANT ALTER SYSTEM to the source's user, in the root if there is one"}
}
