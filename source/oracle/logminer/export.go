package logminer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/sqlscript"
)

// The columns of an export that we read. Those before colCode are required.
const (
	colSCN = iota
	colXID
	colOwner
	colTable
	colSQL
	colCode
	colOperation
	colTimestamp
	colRowID
	colRollback
	colCSF
	colStatus
	colInfo
	colUser
	colObject
	colContainer
	colAddress
	colThread
	columnCount
)

var columnNames = [columnCount]string{
	"SCN", "XID", "SEG_OWNER", "TABLE_NAME", "SQL_REDO", "OPERATION_CODE", "OPERATION", "TIMESTAMP", "ROW_ID",
	"ROLLBACK", "CSF", "STATUS", "INFO", "USERNAME", "DATA_OBJ#", "SRC_CON_ID", "RS_ID", "THREAD#",
}

// opOther stands for the operations that change nothing.
const opOther operation = -1

// operations are the values of OPERATION that we know.
var operations = map[string]operation{
	"INSERT": opInsert, "DIRECT INSERT": opInsert, "DELETE": opDelete, "UPDATE": opUpdate, "DDL": opDDL,
	"COMMIT": opCommit, "ROLLBACK": opRollback, "MISSING_SCN": opMissingSCN, "UNSUPPORTED": opUnsupported,
	"LOB_WRITE": opWrite, "LOB_TRIM": opTrim, "LOB_ERASE": opErase,
	"XML DOC BEGIN": opXMLBegin, "XML DOC WRITE": opXMLWrite, "XML DOC END": opXMLEnd,
	"SEL_LOB_LOCATOR": opLocator, "INTERNAL": opInternal, "START": opOther, "SELECT_FOR_UPDATE": opOther, "DPI SAVEPOINT": opOther,
}

// maxPreamble is how many lines may come before the header.
const maxPreamble = 1000

var (
	// feedback matches the short lines that SQLcl and SQL*Plus spool after a result.
	feedback = regexp.MustCompile(`(?i)^(([\d,. ]+|no) rows? selected\.?|Elapsed: [\d:.]+|spool off;?)$`)
	validXID = regexp.MustCompile(`^([0-9A-F]{16}|\d+\.\d+\.\d+)$`)
)

// An export reads a CSV file of V$LOGMNR_CONTENTS.
type export struct {
	csv    *csvReader
	log    *slog.Logger
	header []string
	at     [columnCount]int // each column's place in a row, or -1

	line       int // on which the last row began
	joiner     joiner
	lastXID    string
	timeWarned bool
	thread     int64 // of the last row
	order      exportCheck
}

// readExport calls visit with each whole record of a file, and the line on which it ends.
func readExport(path string, log *slog.Logger, visit func(r *record, line int) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	e := &export{csv: newCSVReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop))), log: log, order: newExportCheck()}
	if err := e.findHeader(); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	var r record
	for {
		switch err := e.next(&r); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s, line %d: %w", path, e.line, err)
		}
		if err := visit(&r, e.line); err != nil {
			return err
		}
	}
}

func (e *export) findHeader() error {
	best := fmt.Errorf("no header in the first %d lines; export V$LOGMNR_CONTENTS as CSV, with the columns %s and OPERATION_CODE",
		maxPreamble, strings.Join(columnNames[:colCode], ", "))
	for range maxPreamble {
		line, err := e.csv.nextLine()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("line %d: %w", e.csv.line, err)
		}
		if strings.Contains(strings.TrimSpace(line), "\r") {
			best = fmt.Errorf("line %d: %w", e.csv.line, sqlscript.ErrBareCR)
			continue
		}
		for _, separator := range ",;\t|" {
			e.csv.separator, e.header = byte(separator), strings.Split(line, string(separator))
			for i, name := range e.header {
				e.header[i] = headerName(name)
			}
			missing := e.locateColumns()
			// A spooled query also lists the columns, but never names alone.
			isQuery := slices.ContainsFunc(e.header, func(name string) bool {
				return strings.Contains(name, "SELECT_") || strings.Contains(name, "_FROM_")
			})
			switch {
			case isQuery:
			case len(missing) == 0:
				return nil
			case len(missing) <= 3:
				best = fmt.Errorf("line %d: the header lacks %s; export again with that", e.csv.line, strings.Join(missing, " and "))
			}
		}
	}
	return best
}

// locateColumns finds each column in the header, and returns what the header lacks.
func (e *export) locateColumns() (missing []string) {
	for c, name := range columnNames {
		e.at[c] = slices.Index(e.header, name)
		if e.at[c] < 0 && c < colCode {
			missing = append(missing, name)
		} else if e.at[c] >= 0 && slices.Contains(e.header[e.at[c]+1:], name) {
			missing = append(missing, "a single "+name)
		}
	}
	if e.at[colCode] < 0 && e.at[colOperation] < 0 {
		missing = append(missing, "OPERATION_CODE or OPERATION")
	}
	return missing
}

func headerName(field string) string {
	return strings.ReplaceAll(strings.ToUpper(strings.Trim(field, "\" \t\r\n")), " ", "_")
}

// next reads the next whole record.
func (e *export) next(r *record) error {
	for {
		line, err := e.csv.nextLine()
		e.line = e.csv.line
		if err != nil {
			return err
		}
		if e.isFiller(line) {
			continue
		}
		fields, err := e.csv.split(line)
		if err != nil {
			return err
		}
		if n := len(e.header); len(fields) < n && strings.Join(e.header[len(fields):], "") != "" ||
			len(fields) > n && strings.Join(fields[n:], "") != "" {
			return fmt.Errorf("the row has %d fields, but the header has %d; export with every text in quotes", len(fields), n)
		}
		if scn := fields[e.at[colSCN]]; len(scn) > 0 && scn[0] > '9' && headerName(scn) == "SCN" {
			continue // the header again, at the top of a page
		}
		if e.joiner.open && len(e.csv.spaced) > 1 && slices.Contains(e.csv.spaced, e.at[colSQL]) {
			return errors.New("SQL_REDO goes on with a space, which may be padding or part of a value; export with every text in quotes")
		}
		if err := e.parse(fields, r); err != nil {
			return err
		}
		if whole, err := e.joiner.add(r); err != nil {
			return err
		} else if whole {
			return cmp.Or(checkUTF8(r), e.order.check(r, e.thread))
		}
	}
}

// isFiller reports whether a line is empty, or a tool's prompt or feedback.
func (e *export) isFiller(line string) bool {
	const maxFeedback = 32 // nearly every row is longer, and so is spared the pattern
	line = strings.TrimSpace(line)
	return strings.Trim(line, "\" \t,;|") == "" || len(line) <= maxFeedback && feedback.MatchString(line) ||
		strings.HasPrefix(line, "SQL>") && !e.joiner.open // a continuation can begin with any text
}

// checkUTF8 guards the text that goes to Kafka as it is. A bad value in a row
// is left to the decoder, which stops just that table.
func checkUTF8(r *record) error {
	valid := utf8.ValidString
	if valid(r.name.Owner) && valid(r.name.Table) && valid(r.user) && (r.op != opDDL || valid(r.sql)) || !r.relevant() {
		return nil
	}
	return sqlscript.ErrNotUTF8
}

func (e *export) parse(fields []string, r *record) (err error) {
	text := func(column int) string {
		if e.at[column] < 0 {
			return ""
		}
		if s := strings.TrimSpace(fields[e.at[column]]); s != "(null)" && s != "null" {
			return s
		}
		return ""
	}
	number := func(column int) int64 {
		s := text(column)
		if s == "" && column != colSCN && column != colCode {
			return 0
		}
		n, bad := strconv.ParseInt(s, 10, 64)
		if bad != nil && err == nil {
			err = fmt.Errorf("%s is %.40q, not a whole number; if a spreadsheet has saved the file, export it again",
				columnNames[column], s)
		}
		return n
	}
	*r = record{
		scn: source.SCN(number(colSCN)), xid: strings.ToUpper(text(colXID)), container: number(colContainer),
		undo: number(colRollback) != 0, continued: number(colCSF) != 0, status: int(number(colStatus)), info: text(colInfo),
		name: schema.Name{Owner: text(colOwner), Table: text(colTable)}, object: number(colObject),
		rowID: text(colRowID), user: text(colUser), sql: fields[e.at[colSQL]], time: e.parseTime(text(colTimestamp)),
	}
	if e.at[colCode] >= 0 {
		r.op = operation(number(colCode))
	} else if op, known := operations[strings.ToUpper(text(colOperation))]; known {
		r.op = op
	} else {
		return fmt.Errorf("OPERATION is %.40q, which Redoline does not know; export OPERATION_CODE too", text(colOperation))
	}
	e.thread = number(colThread)
	if e.thread == 0 && e.at[colThread] >= 0 {
		e.thread = -1 // as an empty transaction's commit has
	}
	if err != nil || !r.relevant() {
		return err
	}
	if r.op == opMissingSCN { // it belongs to no transaction
		return nil
	}
	if r.xid != e.lastXID && !validXID.MatchString(r.xid) || r.xid == "" {
		return fmt.Errorf("XID is %.40q, not 16 hexadecimal digits; select it as RAWTOHEX(XID) XID", r.xid)
	}
	e.lastXID = r.xid
	if at := text(colAddress); at != "" {
		r.at, err = parseAddress(at)
		if err != nil {
			return fmt.Errorf("RS_ID: %w", err)
		}
	}
	return nil
}

// timeLayouts are the spellings of TIMESTAMP that leave no doubt which is the day.
var timeLayouts = []string{
	time.DateTime, "2006-01-02T15:04:05", time.RFC3339, "2006/01/02 15:04:05", "2.1.2006 15:04:05",
	"2-Jan-2006 15:04:05", "2-Jan-06 15:04:05", "2 Jan 2006 15:04:05", time.DateOnly, "2-Jan-2006", "2-Jan-06",
}

// parseTime reads TIMESTAMP as UTC. It only labels events, so it may be left out.
func (e *export) parseTime(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at
		}
	}
	if !e.timeWarned {
		e.timeWarned = true
		e.log.Warn("TIMESTAMP is ambiguous or unreadable, so events will have ts_ms 0; export it as YYYY-MM-DD HH24:MI:SS",
			"line", e.line, "value", text)
	}
	return time.Time{}
}
