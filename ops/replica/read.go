// Package replica reads a target's tables back and compares them with the
// simulator's, for the demo and the tests. It shares no code with the targets,
// so that a mistake there cannot cancel itself here.
package replica

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	_ "github.com/go-sql-driver/mysql" // the drivers that Open names
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"
)

// A Replica is a connection to a target, as a user of it would make one.
type Replica struct {
	*sql.DB
	driver string
}

// Open connects to a target, given as in REDOLINE_SINK.
func Open(address string) (*Replica, error) {
	driver, rest, _ := strings.Cut(address, ":")
	switch driver {
	case "sqlite":
		address = "file:" + url.PathEscape(rest) + "?_pragma=busy_timeout(10000)"
	case "mysql":
		u, err := url.Parse(address)
		if err != nil {
			return nil, errors.New("the address of the MySQL target is not a URL") // the parser would quote the password
		}
		password, _ := u.User.Password()
		address = fmt.Sprintf("%s:%s@tcp(%s)/?charset=utf8mb4", u.User.Username(), password, u.Host)
	default:
		driver = "pgx"
	}
	db, err := sql.Open(driver, address)
	return &Replica{db, driver}, err
}

// Name returns the quoted name of a source's table in the target.
func (r *Replica) Name(owner, table string) string {
	mark := `"`
	if r.driver == "mysql" {
		mark = "`"
	}
	quote := func(name string) string {
		return mark + strings.ReplaceAll(strings.ToLower(name), mark, mark+mark) + mark
	}
	if r.driver == "sqlite" {
		return quote(owner + "_" + table)
	}
	return quote(owner) + "." + quote(table)
}

// A Row maps each column's name in the target to its canonical text, or to nil for NULL.
type Row map[string]*string

// Rows reads a whole table, and returns its columns too. oracleTypes gives the
// source's type of each column by its name in the target. It is needed only
// for BINARY_FLOAT, INTERVAL YEAR and local time zones, which a target may not tell from their kin.
func (r *Replica) Rows(ctx context.Context, owner, table string, oracleTypes map[string]string) (columns []string, all []Row, err error) {
	// The comment keeps the driver from reusing a statement from before a DDL.
	rows, err := r.QueryContext(ctx, fmt.Sprintf("SELECT * FROM %s /* %d */", r.Name(owner, table), time.Now().UnixNano()))
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, nil, err
	}
	values, into := make([]any, len(types)), make([]any, len(types))
	for i, t := range types {
		columns = append(columns, t.Name())
		into[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return nil, nil, err
		}
		row := Row{}
		for i, name := range columns {
			if b, ok := values[i].([]byte); ok && r.driver == "mysql" && !binaryType.MatchString(types[i].DatabaseTypeName()) {
				values[i] = string(b)
			}
			row[name] = nil
			if values[i] != nil {
				row[name] = new(canonical(values[i], types[i].DatabaseTypeName(), oracleTypes[name]))
			}
		}
		all = append(all, row)
	}
	return columns, all, rows.Err()
}

// binaryType tells MySQL's bytes from its text, which the driver hands over alike.
var binaryType = regexp.MustCompile(`BINARY|BLOB`)

func canonical(value any, targetType, oracleType string) string {
	switch v := value.(type) {
	case []byte:
		return hex.EncodeToString(v)
	case bool:
		if v {
			return "1"
		}
		return "0"
	case float64:
		bits := 64
		if oracleType == "BINARY_FLOAT" && float64(float32(v)) == v {
			bits = 32
		}
		if math.IsInf(v, 0) {
			return strings.TrimPrefix(fmt.Sprint(v), "+") + "inity"
		}
		return strconv.FormatFloat(v, 'g', -1, bits)
	case time.Time:
		if targetType == "TIMESTAMPTZ" {
			return v.UTC().Format(time.RFC3339Nano)
		}
		return v.Format("2006-01-02T15:04:05.999999999")
	case string:
		trimmed := v
		if strings.Contains(v, ".") {
			trimmed = strings.TrimSuffix(strings.TrimRight(v, "0"), ".")
		}
		switch {
		case targetType == "NUMERIC", targetType == "DECIMAL":
			return trimmed
		case targetType == "DATETIME" && strings.HasSuffix(oracleType, "LOCAL TIME ZONE"):
			return strings.Replace(trimmed, " ", "T", 1) + "Z"
		case targetType == "DATETIME":
			return strings.Replace(trimmed, " ", "T", 1)
		case targetType == "INTERVAL":
			return isoInterval(v, strings.HasPrefix(oracleType, "INTERVAL YEAR"))
		}
	}
	return fmt.Sprint(value)
}

var intervalText = regexp.MustCompile(`^(?:(\d+) years? ?)?(?:(\d+) mons? ?)?(?:(\d+) days? ?)?(?:(\d+):(\d+):(\d+)(\.\d+)?)?$`)

// isoInterval respells PostgreSQL's "-1 days -02:03:04.5". One of mixed signs stays as it is.
func isoInterval(text string, yearsToMonths bool) string {
	m := intervalText.FindStringSubmatch(strings.ReplaceAll(text, "-", ""))
	minuses := strings.Count(text, "-")
	if m == nil || minuses > 0 && minuses != (len(strings.Fields(text))+1)/2 {
		return text
	}
	n := func(i int) int { v, _ := strconv.Atoi(m[i]); return v }
	sign := strings.Repeat("-", min(minuses, 1))
	if yearsToMonths {
		return fmt.Sprintf("%sP%dY%dM", sign, n(1), n(2))
	}
	return fmt.Sprintf("%sP%dDT%dH%dM%d%sS", sign, n(3), n(4), n(5), n(6), m[7])
}
