package snowflaketest

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A translator turns the target's statements into PostgreSQL's. What that cannot hold gets
// a substitute: a hash for a name of over 63 bytes, and U+FFFF for NUL.
type translator struct{ long sync.Map }

type binding struct {
	Type  string
	Value any
}

var (
	token    = regexp.MustCompile(`"(?:[^"]|"")*"|'(?:[^'\\]|''|\\.)*'|\?`)
	numbered = regexp.MustCompile(`«(\d+)»`)
	// exactText drops what PostgreSQL does unasked.
	exactText = strings.NewReplacer(" COLLATE ''", "", " DEFAULT_DDL_COLLATION = ''", "")
	unescape  = strings.NewReplacer(`\\`, `\`, `''`, `'`, `\x00`, "\x00")
	words     = strings.NewReplacer(
		"NUMBER(", "numeric(", "TO_BINARY", "TO_BINARY", "BINARY", "bytea", "REGEXP_REPLACE", "sf_regexp_replace",
		"information_schema.columns", "sf_columns", "DATE_PART(EPOCH_SECOND, CURRENT_TIMESTAMP())", "extract(epoch FROM now())::bigint")
)

// rewrites see names and literals as numbers in guillemets. Those in ‹› become strings.
var rewrites = []struct {
	from *regexp.Regexp
	to   string
}{
	{regexp.MustCompile(`^(CREATE TABLE (\S+) .*), PRIMARY KEY (\(.*\))\)$`), `$1); CREATE INDEX ON $2 $3`},
	{regexp.MustCompile(`^ALTER TABLE (\S+) ADD PRIMARY KEY`), `CREATE INDEX ON $1`},
	{regexp.MustCompile(`^ALTER TABLE (\S+) DROP PRIMARY KEY`), `CALL sf_drop_key(‹$1›)`},
	{regexp.MustCompile(`^SHOW PRIMARY KEYS IN TABLE (\S+)`), `SELECT table_name, column_name FROM sf_columns JOIN pg_index ` +
		`ON indrelid = attrelid AND ordinal_position = ANY (indkey) WHERE attrelid = ‹$1›::regclass`},
	{regexp.MustCompile(`^ALTER TABLE (\S+) ALTER COLUMN (\S+) SET DATA TYPE (.*)`),
		`CALL sf_check_retype(‹$1›, (parse_ident(‹$2›))[1], '$3'); $0`},
	{regexp.MustCompile(`^ALTER TABLE (\S+)\.(\S+) RENAME TO (\S+)\.(\S+)`),
		`ALTER TABLE $1.$2 RENAME TO moving; ALTER TABLE $1.moving SET SCHEMA $3; ALTER TABLE $3.moving RENAME TO $4`},
	{regexp.MustCompile(`‹(.*?)›`), `$$name$$$1$$name$$`},
}

func (t *translator) translate(statement string, bindings map[string]binding) string {
	var parts []string
	var arrays [][]any
	bound := 0
	statement = exactText.Replace(statement)
	text := token.ReplaceAllStringFunc(statement, func(part string) string {
		switch part[0] {
		case '"':
			if name := strings.ReplaceAll(part[1:len(part)-1], `""`, `"`); len(name) > 63 {
				t.long.Store(short(name), name)
				part = short(name)
			}
		case '\'':
			part = t.literal(unescape.Replace(part[1 : len(part)-1]))
		default:
			bound++
			switch b := bindings[strconv.Itoa(bound)]; value := b.Value.(type) {
			case []any:
				arrays = append(arrays, value)
			case string:
				part = value
				if b.Type != "FIXED" {
					part = t.literal(value)
				}
			}
		}
		parts = append(parts, part)
		return fmt.Sprintf("«%d»", len(parts)-1)
	})
	text = words.Replace(text)
	if arrays != nil {
		text = text[:strings.Index(text, " VALUES ")]
	}
	for _, r := range rewrites {
		text = r.from.ReplaceAllString(text, r.to)
	}
	return numbered.ReplaceAllStringFunc(text, func(number string) string {
		i, _ := strconv.Atoi(strings.Trim(number, "«»"))
		return parts[i]
	}) + t.values(arrays)
}

func (t *translator) values(arrays [][]any) string {
	if arrays == nil {
		return ""
	}
	rows := make([]string, len(arrays[0]))
	for r := range rows {
		row := make([]string, len(arrays))
		for i := range arrays {
			row[i] = t.literal(arrays[i][r].(string))
		}
		rows[r] = "(" + strings.Join(row, ",") + ")"
	}
	return " VALUES " + strings.Join(rows, ",")
}

func short(name string) string { return fmt.Sprintf("long_%.16x", sha256.Sum256([]byte(name))) }

func (t *translator) literal(text string) string {
	if len(text) > 63 {
		if _, isName := t.long.Load(short(text)); isName {
			text = short(text)
		}
	}
	return "'" + strings.ReplaceAll(strings.ReplaceAll(text, "'", "''"), "\x00", "\uffff") + "'"
}

func (t *translator) restore(value []byte) *string {
	if value == nil {
		return nil
	} else if name, ok := t.long.Load(string(value)); ok {
		return new(name.(string))
	}
	return new(strings.ReplaceAll(string(value), "\uffff", "\x00"))
}
