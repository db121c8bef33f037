package event

import (
	"encoding/hex"
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
)

// checkSeeded checks a property on the same cases each time, unless -rapid.seed asks for others.
func checkSeeded(t *testing.T, property func(*rapid.T)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
	}
	_ = flag.Set("rapid.nofailfile", "true")
	rapid.Check(t, property)
}

// everyType has each kind, at the edges where its Avro type changes.
var everyType = []string{
	"NUMBER(1)", "NUMBER(18)", "NUMBER(19)", "INTEGER", "NUMBER(10,2)", "NUMBER(38,38)", "NUMBER(4,7)", "NUMBER(38,127)",
	"NUMBER(5,-2)", "NUMBER(38,-84)", "NUMBER", "FLOAT", "BINARY_FLOAT", "BINARY_DOUBLE",
	"DATE", "TIMESTAMP(6)", "TIMESTAMP(7)", "TIMESTAMP(9) WITH TIME ZONE", "TIMESTAMP(3) WITH LOCAL TIME ZONE",
	"INTERVAL YEAR(9) TO MONTH", "INTERVAL DAY(9) TO SECOND(9)",
	"CHAR(99)", "NCHAR(99)", "VARCHAR2(99)", "NVARCHAR2(99)", "LONG", "CLOB", "NCLOB", "XMLTYPE", "JSON", "ROWID",
	"RAW(99)", "LONG RAW", "BLOB", "BOOLEAN", "VECTOR",
}

// tableAfter applies a statement to a table of APP, or to nil.
func tableAfter(t rapid.TB, before *schema.Table, statement string) *schema.Table {
	s, err := ddl.Parse(statement, "APP")
	if err != nil {
		t.Fatal(err)
	}
	table, err := s.Apply(before)
	if err != nil {
		t.Fatal(err)
	}
	table.ID, table.Version = 3, 5
	return table
}

// codecOf returns the codec of a new table with those columns.
func codecOf(t rapid.TB, columns string) *Codec {
	return codecOfTable(t, tableAfter(t, nil, "CREATE TABLE t ("+columns+")"))
}

// codecOfTable returns the codec of a table's first version.
func codecOfTable(t rapid.TB, table *schema.Table) *Codec {
	e := &Encoding{Topic: "p.APP.T", Partitions: 7, KeySchema: 1, ValueSchema: 2}
	for _, c := range table.Columns {
		e.Value = append(e.Value, Field{Name: Escape(c.Name), Column: c.ID, Holds: Widest(c.Type)})
	}
	for _, i := range table.KeyIndexes() {
		e.Key = append(e.Key, e.Value[i])
	}
	c, err := NewCodec("p", table, e)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func insertOf(texts ...string) *Row {
	row := &Row{RowChange: schema.RowChange{Op: schema.Insert}}
	for _, text := range texts {
		row.After = append(row.After, schema.Text(text))
	}
	return row
}

func recordOf(t rapid.TB, c *Codec, row *Row) *kgo.Record {
	record, err := c.Encode(row, 11)
	if err != nil {
		t.Fatal(err)
	}
	return record
}

// drawText draws the canonical text of a value that the type holds.
func drawText(t *rapid.T, typ schema.Type) string {
	matching := func(format string, args ...any) string {
		return rapid.StringMatching(fmt.Sprintf(format, args...)).Draw(t, "value")
	}
	var text string
	switch {
	case typ.Kind == schema.Number && typ.Precision > 0:
		text = matching(`-?(\d{1,%d}|\d{%[1]d}|9{%[1]d})e%d`, typ.Precision, -typ.Scale)
	case typ.IsDecimal():
		text = matching(`-?\d{1,38}e-?[0-8]?\d`)
	case typ.Kind == schema.BinaryFloat, typ.Kind == schema.BinaryDouble:
		text = matching(`NaN|-?Infinity|-0||`)
		if text == "" && typ.Kind == schema.BinaryFloat {
			text = fmt.Sprint(rapid.Float32().Draw(t, "value"))
		} else if text == "" {
			text = fmt.Sprint(rapid.Float64().Draw(t, "value"))
		}
	case typ.Kind == schema.IntervalYM:
		text = matching(`-?P\d{1,9}Y(\d|11)M`)
	case typ.Kind == schema.IntervalDS:
		text = matching(`-?P\d{1,9}DT1?\dH[0-5]\dM[0-5]\d\.\d{9}S`)
	case typ.Kind == schema.Boolean:
		text = matching(`[01]`)
	case typ.Kind == schema.Vector:
		text = matching(`\[\d(,-?\d\.\d{1,8}e-?\d){0,9}\]`)
	case typ.IsBinary():
		text = hex.EncodeToString(rapid.SliceOfN(rapid.Byte(), 0, 99).Draw(t, "value"))
	case typ.IsText():
		text = rapid.OneOf(rapid.StringN(0, -1, 99), rapid.Just(unavailable)).Draw(t, "value")
	default:
		zone := map[schema.Kind]string{schema.TimestampTZ: `[-+]0\d:[0-5]\d`, schema.TimestampLTZ: "Z"}[typ.Kind]
		text = matching(`(\d{4}|-[0-3]\d{3}|1969|1970)-(0[1-9]|12)-[0-2][1-8]T[01]\d:[0-5]\d:[0-5]\d\.\d{%d}0?`, min(typ.Scale, 8))
		text = strings.TrimSuffix(text, ".") + matching("%s", zone)
	}
	canonical, err := typ.Parse(text)
	if err != nil || !typ.Holds(canonical) {
		t.Fatalf("drew %q, which is no %s: %v", text, typ, err)
	}
	return canonical
}

func drawImage(t *rapid.T, table *schema.Table) schema.Row {
	row := schema.Row{schema.Text(drawText(t, table.Columns[0].Type))} // the key
	for _, c := range table.Columns[1:] {
		states := []schema.State{schema.Known, schema.Known, schema.Null, schema.Unknown}
		v := schema.Value{State: rapid.SampledFrom(states).Draw(t, "state")}
		if v.State == schema.Known {
			v.Text = drawText(t, c.Type)
		}
		row = append(row, v)
	}
	return row
}

func TestEveryTypeRoundTrips(t *testing.T) {
	for _, typ := range everyType {
		t.Run(typ, func(t *testing.T) {
			c := codecOf(t, "id NUMBER(9) PRIMARY KEY, v "+typ+", last CLOB")
			checkSeeded(t, func(t *rapid.T) {
				want := Row{Published: time.UnixMilli(2000), Source: Source{
					Connector: "oracle", Database: "DB", Transaction: "1.2.3", User: "BOB", Time: time.UnixMilli(1000),
					SCN: rapid.Int64Min(0).Draw(t, "scn"), CommitSCN: 9,
				}}
				want.Op = rapid.SampledFrom([]schema.Op{schema.Update, schema.Insert, schema.Delete}).Draw(t, "op")
				if want.Op != schema.Insert {
					want.Before = drawImage(t, c.table)
				}
				if want.Op != schema.Delete {
					want.After = drawImage(t, c.table)
				}
				record := recordOf(t, c, &want)
				if got, err := c.Decode(record); err != nil || !reflect.DeepEqual(got, want) {
					t.Fatalf("error %v, row\n%+v\nwant\n%+v", err, got, want)
				}
				if h, err := ReadHeader(record); err != nil || h != (Header{Table: 3, Version: 5, Sequence: 11}) {
					t.Fatalf("error %v, header %+v", err, h)
				}
			})
		})
	}
}

func TestAValueIsNeverRoundedToFitItsField(t *testing.T) {
	for typ, text := range map[string]string{
		"NUMBER(9)": "1.5", "NUMBER(18)": "9223372036854775808", "NUMBER(10,2)": "0.125", "INTEGER": strings.Repeat("9", 39),
		"TIMESTAMP(6)": "2026-01-01T00:00:00.0000001", "BINARY_FLOAT": "1e39", "RAW(9)": "abc",
	} {
		if _, err := codecOf(t, "v "+typ).Encode(insertOf(text), 1); err == nil || !strings.Contains(err.Error(), "column V") {
			t.Errorf("%s in a %s gave the error %v, want one that names the column", text, typ, err)
		}
	}
}

func TestKeysArePartitionedAsInJava(t *testing.T) {
	c := codecOf(t, "id VARCHAR2(9) PRIMARY KEY, v CHAR(1)")
	// The results of murmur2 in Apache Kafka's UtilsTest.
	for key, hash := range map[string]int32{
		"21": -973932308, "foobar": -790332482, "abc": 479470107,
		"a-little-bit-long-string": -985981536, "a-little-bit-longer-string": -1486304829,
	} {
		for _, n := range []int{3, 4, 7, 1000} {
			if got, want := c.partitioner.Partition(&kgo.Record{Key: []byte(key)}, n), int(hash&0x7fffffff)%n; got != want {
				t.Errorf("%q goes to partition %d of %d, want %d", key, got, n, want)
			}
		}
	}

	for _, id := range []string{"a", "b", "c", "d"} {
		key := "\x00\x00\x00\x00\x01\x02\x02" + id // the wire format, the union's branch and the length
		want := c.partitioner.Partition(&kgo.Record{Key: []byte(key)}, 7)
		tombstone := &Row{RowChange: schema.RowChange{Op: Tombstone, Before: insertOf(id, "y").After}}
		for _, row := range []*Row{insertOf(id, "x"), tombstone} {
			r := recordOf(t, c, row)
			if string(r.Key) != key || int(r.Partition) != want || (r.Value == nil) != (row == tombstone) {
				t.Errorf("%c has the key %q in partition %d, and the value %q; want %q in %d",
					row.Op, r.Key, r.Partition, r.Value, key, want)
			}
		}
	}
}

func TestARecordKeepsNothingOfTheOneThatItIsEncodedOver(t *testing.T) {
	c := codecOf(t, "id NUMBER(9) PRIMARY KEY, v VARCHAR2(99)")
	flagged, tombstone := insertOf("1", strings.Repeat("x", 99)), insertOf("22", "")
	flagged.Again, flagged.Unsure = true, true
	tombstone.RowChange = schema.RowChange{Op: Tombstone, Before: tombstone.After}
	spare := &kgo.Record{}
	for i, row := range []*Row{insertOf("7", "a"), flagged, insertOf("333", "b"), tombstone, flagged} {
		want, _ := c.Encode(row, int64(i))
		got, err := c.EncodeOver(spare, row, int64(i))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("row %d gives %+v, %v; want %+v", i, got, err, want)
		}
		got.Offset, got.Timestamp = 9, time.Now()
	}
}
