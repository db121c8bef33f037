package logminer

import (
	"cmp"
	"encoding/csv"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/oracle/orabytes"
	"github.com/redoline/redoline/internal/oracle/oranames"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// A replay has no database to ask. So a row is saved with the names that its
// table and columns had when it changed, where LogMiner gives today's, and
// without bytes that only the database's character set or time zone explain.

// save writes what a transaction did to the captured tables, and its COMMIT.
func (r *recorder) save(c *commit, thread int64) error {
	end := c.record
	if end.user == "" || end.user == "UNKNOWN" {
		end.user = c.tx.user
	}
	before := r.Rows
	write := func(row record) error {
		row.xid, row.container, row.time, row.user = c.tx.xid, end.container, end.time, cmp.Or(row.user, end.user)
		r.Rows++
		return r.out.write(&row, thread)
	}
	for _, span := range c.tx.runs() {
		for row, err := range c.tx.records(span) {
			if err != nil {
				return err
			}
			keep, err := r.restate(row)
			if err == nil && keep {
				err = write(*row)
			}
			if err != nil {
				return err
			}
		}
		if span.ddl != nil && span.ddl.scn > r.From { // the definitions have had an older one
			if err := r.saveDDL(*span.ddl, c.scn, write); err != nil {
				return err
			}
		}
	}
	if r.Rows > before {
		r.Transactions++
		if err := write(end); err != nil {
			return err
		}
	}
	return r.saveUnattributed(c.tx, thread)
}

// saveUnattributed writes a row for each table that a change without an XID leaves in doubt.
func (r *recorder) saveUnattributed(tx *transaction, thread int64) error {
	for _, row := range tx.unattributed {
		keep, err := r.restate(&row)
		if err == nil && keep {
			r.Rows++
			err = r.out.write(&row, thread)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// saveDDL writes a statement without its passwords, if a source would have a use for it, and follows it.
func (r *recorder) saveDDL(row record, committed source.SCN, write func(record) error) error {
	d := r.src.decoder
	change := d.ddl(&row)
	change.DDL.Describe = nil // as in a replay
	owner := change.DDL.Name.Owner
	s, _ := ddl.Parse(row.sql, owner)
	captured := func(n schema.Name) bool { return n.Table != "" && (d.captured.Match(n) || d.tables.Named(n) != nil) }
	wanted := r.Rules.In(r.src.db.PDB).Judge(s, owner, nil).Pass
	switch {
	case s.Text == "":
		return fmt.Errorf("the DDL at SCN %d is too long to be searched for passwords; record the ranges on either side of it", row.scn)
	case s.ObjectType == "TABLE" || s.Base.Table != "":
		names := []schema.Name{cmp.Or(s.Base, s.Name), s.NewName, s.Other()}
		wanted = wanted || d.tables.Object(row.object) != nil || slices.ContainsFunc(names, captured)
	case s.ObjectType == "INDEX", s.ObjectType == "TRIGGER": // the text does not name the table
		wanted = wanted || r.mayOwn(s.Name.Owner)
	case s.ObjectType == "USER" && s.Operation == "DROP":
		wanted = wanted || r.mayOwn(s.Name.Table)
	default:
		wanted = wanted || s.ObjectType == "" && captured(row.name)
	}
	if !wanted {
		return nil
	}
	row.sql = s.Text
	if err := write(row); err != nil {
		return err
	}
	return r.publish(source.Transaction{SCN: committed, Changes: func(yield func(source.Change, error) bool) { yield(change, nil) }})
}

func (r *recorder) mayOwn(owner string) bool {
	owners := r.live.Tables.Owners()
	return owners == nil || slices.Contains(owners, owner)
}

// spelled matches a table's name, a column's, a value in hex, or a string.
var spelled = regexp.MustCompile(`"[^"]*"\."[^"]*"|"[^"]*"|HEXTORAW\('[0-9a-fA-F]*'\)|'[^']*'`)

// restate makes a row fit for a replay, or reports that it is of no captured table.
func (r *recorder) restate(row *record) (keep bool, err error) {
	d := r.src.decoder
	if oranames.IsOurs(row.name) { // it marks a replicator's transaction
		return true, nil
	}
	t, problem, err := d.tableOf(row)
	if err != nil || t == nil {
		return false, err
	}
	if problem != nil {
		return false, fmt.Errorf("%s: %w; record a later range, or leave that table out", t.Name, problem)
	}
	d.db.mend(row)
	row.name = t.Name
	if d.db.Charset == "UTF8" {
		row.sql = orabytes.JoinSurrogates(row.sql)
	}
	values := r.portableValues(row, t)
	row.sql = spelled.ReplaceAllStringFunc(row.sql, func(token string) string {
		switch name := strings.Trim(token, `"`); {
		case token[0] == 'H' && len(values) > 0:
			token, values = cmp.Or(values[0], token), values[1:]
		case token[0] == '"' && !strings.Contains(name, `"`) && !strings.HasPrefix(name, "COL "):
			i, failure := d.locate(name, row, t)
			if _, failed := errors.AsType[lookupError](failure); failed {
				err = failure
			} else if failure == nil && i >= 0 {
				token = `"` + t.Columns[i].Name + `"`
			}
		}
		return token
	})
	return true, err
}

// portableValues returns a new spelling for each of a row's values in hex, or
// nothing for one that any database would read in the same way.
func (r *recorder) portableValues(row *record, t *schema.Table) (values []string) {
	d := r.src.decoder
	if row.op < opInsert || row.op > opUpdate || !strings.Contains(row.sql, "HEXTORAW(") || d.parse(row, t) != nil {
		return nil
	}
	for _, a := range slices.Concat(d.parser.set, d.parser.where) {
		if a.value.form != formHex {
			continue
		}
		var text string
		if i, err := d.locate(a.column, row, t); err == nil && i >= 0 && !d.inDoubt(a.value, t.Columns[i].Type) {
			text = d.db.portable(a.value, t.Columns[i].Type)
		}
		values = append(values, text)
	}
	return values
}

func (db *database) portable(l literal, t schema.Type) string {
	v, err := db.value(l, t)
	if plain, plainErr := new(database).value(l, t); err != nil || plainErr == nil && plain == v {
		return ""
	}
	switch t.Kind {
	case schema.TimestampLTZ:
		dash := 1 + strings.IndexByte(v.Text[1:], '-')
		year, _ := strconv.Atoi(v.Text[:dash])
		text := fmt.Sprintf("%04d", year)
		if year < 1 {
			text = fmt.Sprintf("-%04d", 1-year) // Oracle has no year 0
		}
		return "TO_TIMESTAMP_TZ('" + text + strings.NewReplacer("T", " ", "Z", " +00:00").Replace(v.Text[dash:]) + "')"
	case schema.NChar, schema.NVarchar, schema.Clob, schema.NClob:
		v.Text, _ = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(v.Text) // it is valid UTF-8
	}
	return "HEXTORAW('" + hex.EncodeToString([]byte(v.Text)) + "')"
}

// An exportWriter writes the CSV that readExport reads.
type exportWriter struct{ csv *csv.Writer }

func newExportWriter(w io.Writer) *exportWriter {
	e := &exportWriter{csv.NewWriter(w)}
	_ = e.csv.Write([]string{ // close reports an error
		"SCN", "TIMESTAMP", "THREAD#", "SRC_CON_ID", "XID", "USERNAME", "OPERATION_CODE", "ROLLBACK",
		"SEG_OWNER", "TABLE_NAME", "DATA_OBJ#", "ROW_ID", "STATUS", "INFO", "CSF", "SQL_REDO",
	})
	return e
}

// write cuts a long statement into rows as the view does, but between characters.
func (e *exportWriter) write(r *record, thread int64) error {
	const width = 4000
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	var at string
	if !r.time.IsZero() {
		at = r.time.UTC().Format(time.DateTime)
	}
	for rest := r.sql; ; {
		cut := min(len(rest), width)
		for cut < len(rest) && cut > width-utf8.UTFMax && !utf8.RuneStart(rest[cut]) {
			cut--
		}
		err := e.csv.Write([]string{
			number(int64(r.scn)), at, number(thread), number(r.container), r.xid, r.user, number(int64(r.op)), number(flags(r.undo)),
			r.name.Owner, r.name.Table, number(r.object), r.rowID, number(int64(r.status)), r.info,
			number(flags(cut < len(rest))), rest[:cut],
		})
		rest = rest[cut:]
		if err != nil || rest == "" {
			return err
		}
	}
}

func (e *exportWriter) close() error {
	e.csv.Flush()
	return e.csv.Error()
}
