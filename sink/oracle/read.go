package oracle

import (
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/redoline/redoline/internal/oracle/orabytes"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/internal/sqltarget"
)

// Read is that of sink.Traits.
func (t *target) Read(ctx context.Context, work func(sink.Moment) error) error {
	return t.call(ctx, func(ctx context.Context) error { return t.steps.Read(ctx, work) })
}

// Freeze implements sqltarget.Reader. Outside its own transaction, the driver commits each statement.
func (*dialect) Freeze(ctx context.Context, conn *sql.Conn, work func() error) error {
	return sqltarget.InTransaction(conn, func() error {
		if _, err := conn.ExecContext(ctx, "SET TRANSACTION READ ONLY"); err != nil {
			return err
		}
		return work()
	})
}

// Select implements sqltarget.Reader.
func (d *dialect) Select(quoted, real string, t schema.Type) sqltarget.Selection {
	c := column{quoted: quoted, Type: d.types[real]}
	items := []string{c.asText()}
	if isLOB(c.Type) {
		items = []string{c.presence(), c.asText()}
	}
	return sqltarget.Selection{Items: items, Value: func(values []any) schema.Value {
		var text string
		switch value := values[len(values)-1].(type) {
		case nil:
		case string: // as the driver gives some bytes too
			text = value
			if c.IsBinary() {
				text = hex.EncodeToString([]byte(value))
			}
		default:
			text = sqltarget.Spell(t, value)
		}
		if values[0] == nil || text == "" && len(values) == 1 {
			return schema.Value{}
		}
		return schema.Text(unspell(c.Type, text))
	}}
}

var (
	spelledYears = regexp.MustCompile(`^(?:\+|(-))(\d+)-(\d+)$`)
	spelledDays  = regexp.MustCompile(`^(?:\+|(-))(\d+) (\d+):(\d+):(\d+)\.?(\d*)$`)
)

// unspell turns what asText gives into canonical text.
func unspell(t schema.Type, text string) string {
	switch t.Kind {
	case schema.IntervalYM:
		text = spelledYears.ReplaceAllString(text, "${1}P${2}Y${3}M")
	case schema.IntervalDS:
		text = spelledDays.ReplaceAllString(text, "${1}P${2}DT${3}H${4}M${5}.${6}S")
	case schema.Date, schema.Timestamp, schema.TimestampTZ, schema.TimestampLTZ:
		const yearWidth = len("-4712")
		year, err := strconv.Atoi(strings.TrimSpace(text[:min(len(text), yearWidth)]))
		if err != nil || year == 0 { // as Oracle shows a date whose stored bytes are invalid
			return text
		}
		if year < 0 { // Oracle has no year 0
			year++
		}
		text = fmt.Sprintf("%.4d%s", year, strings.Replace(strings.Replace(text[yearWidth:], " ", "T", 1), " ", "", 1))
		if t.Kind == schema.TimestampLTZ { // the session's zone is UTC
			text += "Z"
		}
	case schema.Number, schema.Float, schema.BinaryFloat, schema.BinaryDouble, schema.Vector:
	default:
		return orabytes.JoinSurrogates(text)
	}
	return sqltarget.Canonical(t, text)
}
