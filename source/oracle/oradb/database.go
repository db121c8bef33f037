package oradb

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/oracle/orabytes"
	"github.com/redoline/redoline/internal/retry"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// A Database is what stays the same about the source while we run.
type Database struct {
	Name string
	// Root and PDB are the containers for mining and for the catalog, and
	// ContainerID is the latter's. None is set outside a CDB.
	Root, PDB   string
	ContainerID int64
	// Zone is DBTIMEZONE, in which local-time-zone values are stored.
	Zone *time.Location
	// Charset and NationalCharset are set if they are not AL32UTF8 and AL16UTF16.
	Charset, NationalCharset string
	// MiningCharset is the same as Charset for the container that mines. SQL_REDO arrives in it.
	MiningCharset string
}

// Open looks at a database, and returns c as a connection to the container of its catalog.
func Open(c Conn, pdb string) (db Database, catalog *Conn, err error) {
	err = c.Do("looking at the database", func(s *oracle.Session) (err error) {
		db, err = inspect(s, pdb)
		return err
	})
	c.Close()
	if err != nil {
		return db, nil, err
	}
	c.Container = db.PDB
	if err := c.Do("looking at the database", db.describeContainer); err != nil {
		return db, &c, err
	}
	return db, &c, db.describeRoot(c)
}

// describeRoot sets MiningCharset. A root differs from its pluggable databases only if it has AL32UTF8.
func (db *Database) describeRoot(c Conn) error {
	db.MiningCharset = db.Charset
	if db.Root == "" || db.Charset == "" {
		return nil
	}
	root := Conn{Ctx: c.Ctx, Connector: c.Connector, Container: db.Root, Log: c.Log}
	defer root.Close()
	return root.Do("looking at the database", func(s *oracle.Session) (err error) {
		db.MiningCharset, _, err = charsetsOf(s)
		return err
	})
}

// charsetsOf returns a container's two character sets, or nothing for AL32UTF8 and AL16UTF16.
func charsetsOf(s *oracle.Session) (database, national string, err error) {
	err = s.Query(`SELECT PARAMETER, VALUE FROM NLS_DATABASE_PARAMETERS`, nil, func(r oracle.Row) error {
		switch {
		case r[0] == "NLS_CHARACTERSET" && r[1] != "AL32UTF8":
			database = r[1]
		case r[0] == "NLS_NCHAR_CHARACTERSET" && r[1] != "AL16UTF16":
			national = r[1]
		}
		return nil
	})
	return database, national, err
}

func inspect(s *oracle.Session, pdb string) (Database, error) {
	row, err := s.One(`SELECT NAME, CDB FROM V$DATABASE`)
	if err != nil {
		return Database{}, err
	}
	if row[1] != "YES" {
		if pdb != "" {
			return Database{}, retry.Permanent(fmt.Errorf("database %s has no pluggable databases; "+
				"take the option pdb out of REDOLINE_SOURCE", row[0]))
		}
		return Database{Name: row[0]}, nil
	}
	const root = "CDB$ROOT"
	here, err := s.One(`SELECT SYS_CONTEXT('USERENV', 'CON_NAME') FROM DUAL`)
	if err != nil {
		return Database{}, err
	}
	pdb = cmp.Or(pdb, here[0])
	if pdb == root {
		return Database{}, retry.Permanent(fmt.Errorf("%s is a container database; "+
			"add ?pdb=NAME to REDOLINE_SOURCE to say which to capture", row[0]))
	}
	return Database{Name: pdb, Root: root, PDB: pdb}, nil
}

// describeContainer runs in the catalog's container.
func (db *Database) describeContainer(s *oracle.Session) error {
	row, err := s.One(`SELECT SYS_CONTEXT('USERENV', 'CON_ID'), DBTIMEZONE FROM DUAL`)
	if err != nil {
		return err
	}
	db.Zone, err = ParseZone(row[1])
	if err != nil {
		return retry.Permanent(fmt.Errorf("DBTIMEZONE: %w", err))
	}
	db.ContainerID = row.Int(0)
	db.Charset, db.NationalCharset, err = charsetsOf(s)
	if err == nil && db.Charset != "" && !orabytes.IsSingleByte(db.Charset) && !orabytes.Knows(db.Charset) {
		err = retry.Permanent(fmt.Errorf("the database's character set is %s, which this version cannot read; "+
			"docs/large-values.md lists those that it can", db.Charset))
	}
	return err
}

// CountInCharacters restates the lengths of a database whose characters may take
// fewer bytes than in UTF-8, which is what a length in bytes counts elsewhere.
func (db *Database) CountInCharacters(t *schema.Table) {
	if db.Charset == "" || db.Charset == "UTF8" {
		return
	}
	for i := range t.Columns {
		c := &t.Columns[i]
		if c.Type.Kind == schema.Char && !c.Type.Chars && c.Initial.State == schema.Known {
			text := strings.TrimRight(c.Initial.Text, " ")
			c.Initial.Text = text + strings.Repeat(" ", max(c.Type.Length-orabytes.Size(text, db.Charset), 0))
		}
		c.Type.Chars = c.Type.Chars || c.Type.Kind == schema.Char || c.Type.Kind == schema.Varchar
	}
}

// ParseZone reads an offset or a region, as Oracle spells them.
func ParseZone(text string) (*time.Location, error) {
	if at, err := time.Parse("-07:00", text); err == nil {
		_, offset := at.Zone()
		return time.FixedZone("", offset), nil
	}
	return time.LoadLocation(text)
}

// CurrentSCN returns the database's clock.
func CurrentSCN(s *oracle.Session) (source.SCN, error) {
	row, err := s.One(`SELECT CURRENT_SCN FROM V$DATABASE`)
	if err != nil {
		return 0, err
	}
	return source.SCN(row.Int(0)), nil
}
