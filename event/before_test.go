package event

import (
	"reflect"
	"testing"

	"github.com/redoline/redoline/schema"
)

func TestAnOldImageThatTheLogLacksIsNull(t *testing.T) {
	const keyed, keyless = "id NUMBER PRIMARY KEY, n NUMBER, doc CLOB", "id NUMBER, n NUMBER, doc CLOB"
	one, unknown := schema.Text("1"), schema.Value{State: schema.Unknown}
	for _, tt := range []struct {
		name, columns string
		op            schema.Op
		before        schema.Row
		null          bool
	}{
		{"only the key", keyed, schema.Update, schema.Row{one, unknown, unknown}, true},
		{"all but a LOB", keyed, schema.Update, schema.Row{one, one, unknown}, false},
		{"a NULL that was logged", keyed, schema.Update, schema.Row{one, {}, unknown}, false},
		{"a delete, which has no other image", keyed, schema.Delete, schema.Row{one, unknown, unknown}, false},
		{"no key", keyless, schema.Update, schema.Row{unknown, unknown, unknown}, false},
	} {
		c := codecOf(t, tt.columns)
		row := Row{RowChange: schema.RowChange{Op: tt.op, Before: tt.before}}
		if tt.op == schema.Update {
			row.After = schema.Row{one, one, one}
		}
		row.OmitUnloggedBefore(c.Table())
		got, err := c.Decode(mustEncode(t, c, row.RowChange))
		if err != nil || (got.Before == nil) != tt.null {
			t.Errorf("%s: before is %v, %v", tt.name, got.Before, err)
		}
		got.FillUnloggedBefore(c.Table())
		if !reflect.DeepEqual(got.Before, tt.before) {
			t.Errorf("%s: a sink takes before for %v", tt.name, got.Before)
		}
	}
}

func TestAnUpdateWithoutAKeyNeedsItsOldImage(t *testing.T) {
	c := codecOf(t, "n NUMBER")
	if got, err := c.Decode(mustEncode(t, c, schema.RowChange{Op: schema.Update, After: schema.Row{{}}})); err == nil {
		t.Errorf("it is read as %v", got.RowChange)
	}
}
