package event

import (
	"math"
	"reflect"
	"testing"

	"github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/schema"
)

var (
	numeric = schema.Type{Kind: schema.Number, Name: "numeric"}
	cents   = schema.Type{Kind: schema.Number, Precision: 10, Scale: 2, Name: "numeric(10,2)"}
	count   = schema.Type{Kind: schema.Number, Precision: 10, Name: "numeric(10,0)"}
	date    = schema.Type{Kind: schema.Date, Name: "date"}
	instant = schema.Type{Kind: schema.TimestampLTZ, Scale: 6, Name: "timestamp with time zone"}
)

// codecOfKey returns the codec of a table whose only column is its key.
func codecOfKey(t *testing.T, typ schema.Type) *Codec {
	table := &schema.Table{ID: 3, Version: 5, Columns: []schema.Column{{ID: 1, Name: "v", Type: typ}}, Key: []int{1}}
	return codecOfTable(t, table)
}

func mustEncode(t *testing.T, c *Codec, change schema.RowChange) *kgo.Record {
	r, err := c.Encode(&Row{RowChange: change}, 1)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func headerText(r *kgo.Record, name string) string {
	for _, h := range r.Headers {
		if h.Key == name {
			return string(h.Value)
		}
	}
	return ""
}

// keyField returns the only field of a record's key, as a reader of plain Avro sees it.
func keyField(c *Codec, r *kgo.Record) any {
	in := avro.NewReader(nil, 0).Reset(r.Key[5:])
	switch {
	case in.ReadLong() == 0:
		return nil
	case c.key[0].wire == wireString:
		return in.ReadString()
	}
	return in.ReadLong()
}

func TestASpecialValueKeepsItsFieldsType(t *testing.T) {
	for _, tt := range []struct {
		typ    schema.Type
		text   string
		field  any
		format string
	}{
		{numeric, "19.90", "19.9", "1"},
		{numeric, "100", "100", "1"},
		{numeric, "NaN", "NaN", "1"},
		{instant, "-infinity", "-infinity", "1"},
		{date, "10000-01-01T00:00:00", int64(253402300800_000000), "1"},
		{cents, "NaN", nil, "2"},
		{count, "NaN", nil, "2"},
		{date, "infinity", int64(math.MaxInt64), "2"},
		{date, "-infinity", int64(math.MinInt64), "2"},
		{date, "294247-01-11T00:00:00", nil, "2"},
	} {
		c, row := codecOfKey(t, tt.typ), schema.Row{schema.Text(tt.text)}
		change := schema.RowChange{Op: schema.Update, Before: row, After: row}
		r := mustEncode(t, c, change)
		if field, format := keyField(c, r), headerText(r, headerFormat); field != tt.field || format != tt.format {
			t.Errorf("%s %s has the key %v in format %s, want %v in %s", tt.typ.Name, tt.text, field, format, tt.field, tt.format)
		}
		if _, err := ReadHeader(r); err != nil {
			t.Error(err)
		}
		if got, err := c.Decode(r); err != nil || !reflect.DeepEqual(got.RowChange, change) {
			t.Errorf("%s %s comes back as %v, %v", tt.typ.Name, tt.text, got.RowChange, err)
		}
	}
}

func TestAHeaderOfSpecialValuesHoldsNoOthers(t *testing.T) {
	c := codecOfKey(t, cents)
	for _, header := range []string{`{"1":"12"}`, `{"2":"NaN"}`, `NaN`} {
		r := mustEncode(t, c, schema.RowChange{Op: schema.Insert, After: schema.Row{schema.Text("1")}})
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: headerSpecial, Value: []byte(header)})
		if got, err := c.Decode(r); err == nil {
			t.Errorf("%s is read as %v", header, got.After)
		}
	}
}
