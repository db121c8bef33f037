package selftest

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/source/oracle/oracheck"
)

// An edition is what decides which scenarios an Oracle can play.
type edition struct {
	release int
	// chargesForPartitions is set where Partitioning is an option that needs its own licence.
	chargesForPartitions bool
}

func (o *Oracle) inspect(ctx context.Context, prefix string) (_ *site, err error) {
	o.Schema, err = schemaName(o.Schema, strings.ToUpper)
	if err != nil {
		return nil, err
	}
	o.prefix = prefix
	o.site = &site{schema: o.Schema, fold: strings.ToUpper, reader: "LogMiner", private: o.Hosts}
	check := oracheck.Source{Connector: o.Source, User: o.User, PDB: o.PDB, Rules: filter.Rules{}.With(o.site.tables(prefix))}
	if o.XStream != nil {
		o.site.reader = "XStream"
		check.Outbound = o.XStream.Server
	}
	var checked report.Report
	check.Check(ctx, &checked)
	if err := errUnready(&checked); err != nil {
		return nil, err
	}

	o.catalog = oracleSession(oracle.InContainer(o.Source, o.PDB))
	if o.Writer == nil {
		o.Writer = oracle.InContainer(o.Source, o.PDB)
	}
	o.owner = oracleSession(o.Writer, "DDL_LOCK_TIMEOUT = 30")
	for _, step := range []func(context.Context) error{o.readContainer, o.readVersion, o.checkEmpty, o.checkLogins, o.checkOutbound} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return o.site, nil
}

func (o *Oracle) readContainer(ctx context.Context) error {
	row, err := o.catalog.queryRow(ctx, `SELECT SYS_CONTEXT('USERENV', 'CON_ID'), SYS_CONTEXT('USERENV', 'CON_NAME') FROM DUAL`)
	if err == nil && row[0] != "0" {
		o.container = row[1]
	}
	return err
}

var releaseNumber = regexp.MustCompile(`Release (\d+)\.`)

func (o *Oracle) readVersion(ctx context.Context) error {
	version, err := o.catalog.queryRow(ctx, `SELECT * FROM V$VERSION`)
	if err != nil {
		return fmt.Errorf("read the database's version: %w", err)
	}
	banner := version[0]
	if len(version) > 2 {
		banner = version[1] // BANNER_FULL, which has the release update, exists from 18c on
	}
	o.site.version = strings.Join(strings.Fields(banner), " ")
	if m := releaseNumber.FindStringSubmatch(banner); m != nil {
		o.edition.release, _ = strconv.Atoi(m[1])
	}
	o.edition.chargesForPartitions = strings.Contains(banner, "Enterprise Edition")

	charset, err := o.catalog.queryRow(ctx, `SELECT VALUE FROM NLS_DATABASE_PARAMETERS WHERE PARAMETER = 'NLS_CHARACTERSET'`)
	if err != nil {
		return fmt.Errorf("read the database's character set: %w", err)
	}
	o.site.charset = charset[0]
	o.site.isUnicode = charset[0] == "AL32UTF8"
	return nil
}

// checkEmpty counts the recycle bin too, as new tables can push the dropped ones out of it.
func (o *Oracle) checkEmpty(ctx context.Context) error {
	users, err := o.catalog.query(ctx, `SELECT ORACLE_MAINTAINED FROM DBA_USERS WHERE USERNAME = :1`, o.Schema)
	switch {
	case err != nil:
		return err
	case len(users) == 0:
		return errLacks("there is no schema "+o.Schema+". Have a DBA make it, and give its login in REDOLINE_SELFTEST_LOGIN:",
			o.asDBA(`CREATE USER %s IDENTIFIED BY "…" DEFAULT TABLESPACE users QUOTA 200M ON users;`+
				"\nGRANT CREATE SESSION, CREATE TABLE, CREATE CLUSTER TO %[1]s;", o.Schema))
	case users[0][0] == "Y":
		return refusef("the schema %s is Oracle's own; name a scratch schema, as docs/selftest.md shows", o.Schema)
	}
	objects, err := o.catalog.query(ctx, `SELECT OBJECT_TYPE, OBJECT_NAME FROM DBA_OBJECTS WHERE OWNER = :1 ORDER BY OBJECT_ID`, o.Schema)
	if err != nil {
		return err
	}
	binned, err := o.recycleBin(ctx)
	if err != nil {
		return err
	}
	for _, table := range binned {
		objects = append(objects, []string{"the dropped table", table[1]})
	}
	if len(objects) > 0 {
		return errNotEmpty(o.Schema, objects)
	}
	return nil
}

// A login is who and where a session is, and its system privileges.
type login struct {
	user, database, container string
	privileges                []string
}

func readLogin(ctx context.Context, s *session) (login, error) {
	row, err := s.queryRow(ctx, `SELECT USER, SYS_CONTEXT('USERENV', 'DB_UNIQUE_NAME'), SYS_CONTEXT('USERENV', 'CON_NAME') FROM DUAL`)
	if err != nil {
		return login{}, err
	}
	privileges, err := s.query(ctx, `SELECT PRIVILEGE FROM SESSION_PRIVS`)
	return login{user: row[0], database: row[1], container: row[2], privileges: slices.Concat(privileges...)}, err
}

func (l login) lacks(privileges ...string) []string {
	return slices.DeleteFunc(privileges, func(p string) bool { return slices.Contains(l.privileges, p) })
}

func (l login) has(privileges ...string) bool { return len(l.lacks(privileges...)) == 0 }

func (o *Oracle) checkLogins(ctx context.Context) error {
	reader, err := readLogin(ctx, o.catalog)
	if err != nil {
		return err
	}
	writer, err := readLogin(ctx, o.owner)
	if oracle.Code(err) == oraNoCreateSession {
		return errLacks("the user of REDOLINE_SELFTEST_LOGIN may not log in. If that is "+o.Schema+":",
			o.asDBA("GRANT CREATE SESSION TO %s;", o.Schema))
	} else if err != nil {
		return refusef("REDOLINE_SELFTEST_LOGIN: %v", err)
	}
	if writer.database != reader.database || writer.container != reader.container {
		return errOtherDatabase
	}
	o.site.private = append(o.site.private, reader.user, writer.user)
	if reader.user != o.Schema && !reader.has("SELECT ANY TABLE", "FLASHBACK ANY TABLE") {
		o.grantee = reader.user
	}
	o.mayCluster = writer.has("CREATE ANY CLUSTER", "DROP ANY CLUSTER") || writer.user == o.Schema && writer.has("CREATE CLUSTER")
	return o.checkWriter(writer)
}

func (o *Oracle) checkWriter(writer login) error {
	if writer.user == o.Schema {
		if !writer.has("CREATE TABLE") && !writer.has("CREATE ANY TABLE") {
			return errLacks(o.Schema+" may not create tables.", o.asDBA("GRANT CREATE TABLE TO %s;", o.Schema))
		}
		return nil
	}
	needed := []string{"CREATE ANY INDEX", "DROP ANY INDEX"}
	for verb := range strings.FieldsSeq("CREATE ALTER DROP SELECT INSERT UPDATE DELETE") {
		needed = append(needed, verb+" ANY TABLE")
	}
	if o.grantee != "" && o.grantee != writer.user {
		needed = append(needed, "GRANT ANY OBJECT PRIVILEGE")
	} else if o.grantee != "" {
		needed = append(needed, "FLASHBACK ANY TABLE") // nobody can grant to themselves
	}
	if lacking := writer.lacks(needed...); len(lacking) > 0 {
		return errLacks(fmt.Sprintf("%s may not write in the schema %s. Set REDOLINE_SELFTEST_LOGIN to the URL of %[2]s itself, "+
			"which needs only CREATE SESSION, CREATE TABLE and a quota. Or else, though it reaches every schema:", writer.user, o.Schema),
			o.asDBA("GRANT %s TO %s;", strings.Join(lacking, ", "), oracle.Quote(writer.user)))
	}
	return nil
}

// checkOutbound keeps the self-test from a pipeline's outbound server, whose position it would move.
func (o *Oracle) checkOutbound(ctx context.Context) error {
	if o.XStream == nil {
		return nil
	}
	root := oracleSession(o.sourceInRoot())
	defer root.close()
	rules, err := root.query(ctx, `SELECT SCHEMA_NAME FROM DBA_XSTREAM_RULES `+
		`WHERE STREAMS_NAME = :1 AND STREAMS_TYPE = 'APPLY' AND RULE_SET_TYPE = 'POSITIVE'`, o.XStream.Server)
	if err != nil {
		return err
	}
	if len(rules) == 0 || slices.ContainsFunc(rules, func(rule []string) bool { return rule[0] != o.Schema }) {
		return refusef("the outbound server %s does not send the schema %s alone, so a pipeline may depend on its position; "+
			"make one for that schema, as docs/selftest.md shows, and name it in REDOLINE_SOURCE", o.XStream.Server, o.Schema)
	}
	return nil
}

// asDBA returns statements for a DBA to run in the schema's container.
func (o *Oracle) asDBA(format string, args ...any) string {
	statements := fmt.Sprintf(format, args...)
	if o.container == "" {
		return statements
	}
	return "ALTER SESSION SET CONTAINER = " + oracle.Quote(o.container) + ";\n" + statements
}

// usesPartitions reports whether any user has a partitioned table.
func (o *Oracle) usesPartitions(ctx context.Context) (bool, error) {
	users, err := o.catalog.query(ctx, `SELECT USERNAME FROM DBA_USERS WHERE ORACLE_MAINTAINED = 'N'`)
	if err != nil {
		return false, err
	}
	owners, err := o.catalog.query(ctx, `SELECT OWNER FROM DBA_PART_TABLES`)
	names := slices.Concat(users...)
	return slices.ContainsFunc(owners, func(owner []string) bool { return slices.Contains(names, owner[0]) }), err
}
