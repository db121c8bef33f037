package selftest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

func (d *Postgres) inspect(ctx context.Context, prefix string) (_ *site, err error) {
	d.Schema, err = schemaName(d.Schema, strings.ToLower)
	if err != nil {
		return nil, err
	}
	d.prefix = prefix
	reader, err := d.configure("REDOLINE_SOURCE", d.Source)
	if err != nil {
		return nil, err
	}
	d.writer, err = d.configure("REDOLINE_SELFTEST_LOGIN", cmp.Or(d.Writer, d.Source))
	if err != nil {
		return nil, err
	}
	d.catalog = postgresSession(reader)
	d.owner = d.connect()
	d.site = &site{
		schema: d.Schema, fold: strings.ToLower, reader: "logical replication", snapshotsNewTables: true,
		private: []string{reader.Host, reader.User, d.writer.Host, d.writer.User},
	}
	for _, step := range []func(context.Context) error{d.readVersion, d.checkEmpty, d.checkUnpublished, d.checkLogins} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return d.site, nil
}

func (d *Postgres) readVersion(ctx context.Context) error {
	row, err := d.catalog.queryRow(ctx, `SELECT current_setting('server_version'), current_setting('server_encoding'),
		(current_setting('server_version_num')::int >= 150000)::text`)
	if err != nil {
		return refusef("REDOLINE_SOURCE: %v", err)
	}
	if row[2] == "false" {
		return refusef("it is PostgreSQL %s, and Redoline reads 15 or later", row[0])
	}
	d.site.version = "PostgreSQL " + row[0]
	d.site.charset = row[1]
	d.site.isUnicode = row[1] == "UTF8"
	return nil
}

func (d *Postgres) checkEmpty(ctx context.Context) error {
	schemas, err := d.catalog.query(ctx, `SELECT oid FROM pg_namespace WHERE nspname = $1`, d.Schema)
	if err != nil {
		return err
	}
	if len(schemas) == 0 {
		return errLacks("there is no schema "+d.Schema+". Make it:",
			fmt.Sprintf("CREATE SCHEMA %s AUTHORIZATION %s;", quote(d.Schema), quote(d.writer.User)))
	}
	objects, err := d.catalog.query(ctx, `SELECT o.type, o.identity FROM pg_depend, pg_identify_object(classid, objid, 0) o
		WHERE refclassid = 'pg_namespace'::regclass AND refobjid = $1::oid AND deptype = 'n' ORDER BY objid`, schemas[0][0])
	if err != nil {
		return err
	}
	if len(objects) > 0 {
		return errNotEmpty(d.Schema, objects)
	}
	return nil
}

// checkUnpublished spares the readers of other publications. A subscriber stops at a table that it lacks.
func (d *Postgres) checkUnpublished(ctx context.Context) error {
	takers, err := d.catalog.query(ctx, `SELECT pubname FROM pg_publication p WHERE puballtables OR EXISTS (
		SELECT FROM pg_publication_namespace JOIN pg_namespace n ON n.oid = pnnspid WHERE pnpubid = p.oid AND nspname = $1)`, d.Schema)
	if err != nil || len(takers) == 0 {
		return err
	}
	return refusef("the publication %s would send the scenarios' tables to its readers; "+
		"make a scratch database on this server, and name it in REDOLINE_SOURCE", takers[0][0])
}

func (d *Postgres) checkLogins(ctx context.Context) error {
	const place = `SELECT current_user, current_database(), extract(epoch FROM pg_postmaster_start_time())::text`
	reader, err := d.catalog.queryRow(ctx, place)
	if err != nil {
		return err
	}
	writer, err := d.owner.queryRow(ctx, place)
	if err != nil {
		return refusef("REDOLINE_SELFTEST_LOGIN: %v", err)
	}
	if !slices.Equal(reader[1:], writer[1:]) {
		return errOtherDatabase
	}
	d.reader = reader[0]

	lacking, err := d.catalog.query(ctx, `SELECT format('GRANT %s ON SCHEMA %I TO %I;', privilege, $1::text, role)
			FROM (VALUES ('USAGE', $2), ('USAGE', $3), ('CREATE', $3)) needed (privilege, role)
		WHERE NOT has_schema_privilege(role, $1, privilege)
		UNION SELECT format('GRANT CREATE ON DATABASE %I TO %I;', current_database(), $3::text)
		WHERE NOT has_database_privilege($3, current_database(), 'CREATE')
		ORDER BY 1`, d.Schema, reader[0], writer[0])
	if err != nil || len(lacking) == 0 {
		return err
	}
	return errLacks("the source must read the schema "+d.Schema+", and "+writer[0]+" must create tables there, and a publication. "+
		"Name another login to write with in REDOLINE_SELFTEST_LOGIN, or run as a superuser:", slices.Concat(lacking...)...)
}
