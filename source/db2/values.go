package db2

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

const longestVarchar = 32672

// selected returns the expression by which a column's values pass the driver unharmed.
func selected(t schema.Type, column string) string {
	switch {
	case t.IsBinary(), family(t) == "TIME", family(t) == "CLOB", family(t) == "DOUBLE":
		return column
	case family(t) == "REAL":
		return "CAST(" + column + " AS DOUBLE PRECISION)"
	case family(t) == "BOOLEAN":
		return "CASE WHEN " + column + " = TRUE THEN '1' WHEN " + column + " = FALSE THEN '0' END"
	case family(t) == "DATE":
		return "VARCHAR_FORMAT(" + column + ", 'YYYY-MM-DD HH24:MI:SS')"
	case family(t) == "TIMESTAMP":
		return "VARCHAR_FORMAT(" + column + ", 'YYYY-MM-DD HH24:MI:SS.FF12')"
	case t.Kind == schema.Number: // the driver would make a float of it
		return "CAST(" + column + " AS VARCHAR(64))"
	case t.Kind == schema.Clob || textBytes(t) > longestVarchar:
		return fmt.Sprintf("CLOB(%s, %d)", column, math.MaxInt32)
	}
	return fmt.Sprintf("CAST(%s AS VARCHAR(%d))", column, textBytes(t))
}

// textBytes is room for a string of a type in UTF-8, and a character more. A
// cast and the driver both cut text in silence, and what they leave is then too long.
func textBytes(t schema.Type) int {
	if t.Chars {
		return utf8.UTFMax * (t.Length + 1)
	}
	return t.Length + utf8.UTFMax
}

// decode returns a value that was read through selected.
func decode(t schema.Type, value any) (v schema.Value, err error) {
	var text string
	switch value := value.(type) {
	case nil:
		return v, nil
	case float64:
		if t.Kind != schema.BinaryFloat && t.Kind != schema.BinaryDouble {
			return v, errors.New("it arrived as a float")
		}
		return schema.Text(t.FormatFloat(value)), nil
	case time.Time:
		if value.Day() > 1 { // the driver has carried the hours over
			return schema.Text("24:00:00"), nil
		}
		return schema.Text(value.Format(time.TimeOnly)), nil
	case []byte:
		text = string(value)
	default:
		return v, fmt.Errorf("it arrived as %T", value)
	}
	switch {
	case t.IsBinary():
		text = hex.EncodeToString([]byte(text))
	case family(t) == "DATE" || family(t) == "TIMESTAMP":
		text = strings.Replace(text, " ", "T", 1)
		if strings.Contains(text, ".") {
			text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
	}
	text, err = t.Parse(text)
	if err == nil && !t.Holds(text) {
		err = errors.New("it is too large for its type")
	}
	return schema.Text(t.Pad(text)), err
}

// bound returns the expression and the argument that stand for a canonical text in a comparison.
// It goes by way of text, as the driver states no scale for a parameter.
func bound(t schema.Type, text string) (string, any, error) {
	as := t.Name
	switch {
	case t.IsBinary():
		b, err := hex.DecodeString(text)
		return "?", b, err
	case family(t) == "DATE":
		text, _, _ = strings.Cut(text, "T")
	case family(t) == "TIMESTAMP":
		text = strings.Replace(text, "T", " ", 1)
	case family(t) == "DOUBLE":
		as = "DOUBLE PRECISION"
	case t.IsText() && family(t) != "TIME":
		return fmt.Sprintf("CAST(? AS VARCHAR(%d))", min(longestVarchar, textBytes(t))), text, nil
	}
	return "CAST(CAST(? AS VARCHAR(254)) AS " + as + ")", text, nil
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func qualified(n schema.Name) string { return quote(n.Owner) + "." + quote(n.Table) }

// decodeRow fills in the places of a row from the values that were selected for them.
func decodeRow(t *schema.Table, places []int, values []any, row schema.Row) (err error) {
	for j, i := range places {
		c := t.Columns[i]
		row[i], err = decode(c.Type, values[j])
		if err != nil && c.LeftOut {
			row[i] = schema.Value{State: schema.Unknown}
		} else if err != nil {
			return fmt.Errorf("%w: column %s, a %s: %w; correct the value, or leave the column out with COLSEXCEPT",
				source.ErrValue, c.Name, c.Type.Name, err)
		}
	}
	return nil
}
