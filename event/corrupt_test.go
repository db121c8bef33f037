package event

import (
	"encoding/binary"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/schema"
)

// sampleRecords returns a codec with a field of each Avro type, a row, and the DDL event that defines its table.
func sampleRecords(tb testing.TB) (c *Codec, row *kgo.Record, event *DDL, eventRecord *kgo.Record) {
	c = codecOf(tb, "s VARCHAR2(9) PRIMARY KEY, d NUMBER(30,2), n NUMBER(9), f BINARY_FLOAT, g BINARY_DOUBLE, t DATE, b BLOB")
	row = recordOf(tb, c, insertOf("key", "-1.25", "7", "1.5", "2.5", "2026-01-02T03:04:05", "00ff"))
	event = &DDL{
		Stream: "S", Sequence: 1, TableID: 3, Version: 5, Kind: Created, Statement: "CREATE TABLE t …", Name: c.table.Name,
		After: c.table, Encoding: c.encoding, Topic: "p.APP.T", Offsets: []int64{0, 1<<62 + 1}, SCN: 1<<62 + 1,
	}
	eventRecord, err := event.Record("p", 9)
	if err != nil {
		tb.Fatal(err)
	}
	return c, row, event, eventRecord
}

// withinBounds fails the test if decoding a small record allocates much.
func withinBounds(t *testing.T, decode func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	decode()
	runtime.ReadMemStats(&after)
	if after.TotalAlloc-before.TotalAlloc > 1<<20 {
		t.Fatalf("decoding allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}

func TestADDLEventRoundTrips(t *testing.T) {
	_, _, want, record := sampleRecords(t)
	if got, err := ReadDDL(record); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("error %v, event\n%+v\nwant\n%+v", err, got, want)
	}
}

func TestACorruptRowIsAnError(t *testing.T) {
	c, good, _, _ := sampleRecords(t)
	const start = "\x00\x00\x00\x00\x02\x00\x02" // schema 2, no before, an after
	varint := func(n int64) string { return string(binary.AppendVarint(nil, n)) }
	tests := []struct{ name, value, unknown, want string }{
		{"JSON", `{"op":"c"}`, "1", "not in the Confluent wire format"},
		{"another schema", "\x00\x00\x00\x00\x03", "1", "schema id 3"},
		{"a third branch", start + "\x04", "1", "union index"},
		{"a negative length", start + "\x02" + varint(-1), "1", "length exceeds"},
		{"a huge length", start + "\x02" + varint(1<<40), "1", "length exceeds"},
		{"an empty decimal", start + "\x00\x02\x00", "1", "impossible length"},
		{"a huge decimal", start + "\x00\x02" + varint(65) + strings.Repeat("1", 65), "1", "impossible length"},
		{"bytes left over", string(good.Value) + "\x00", "1", "longer than its schema"},
		{"a delete with an after", strings.Replace(string(good.Value), "\x02c", "\x02d", 1), "1", "operation 'd'"},
		{"an unknown column", string(good.Value), "99", "names a column"},
		{"a negative one", string(good.Value), "-1", "names a column"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			withinBounds(t, func() {
				headers := []kgo.RecordHeader{{Key: headerUnknown, Value: []byte(tt.unknown)}}
				_, err := c.Decode(&kgo.Record{Value: []byte(tt.value), Headers: headers})
				if err == nil || !strings.Contains(err.Error(), tt.want) {
					t.Errorf("the error is %v, want %q", err, tt.want)
				}
			})
			if _, err := c.Decode(good); err != nil {
				t.Errorf("the next record fails too: %v", err)
			}
		})
	}
}

func TestForeignHeadersAreAnError(t *testing.T) {
	_, good, _, _ := sampleRecords(t)
	with := func(key, value string) []kgo.RecordHeader {
		return append(slices.Clone(good.Headers), kgo.RecordHeader{Key: key, Value: []byte(value)})
	}
	for want, headers := range map[string][]kgo.RecordHeader{
		"Redoline did not write it": nil, "is not a number": with(headerVersion, "x"), "upgrade Redoline": with(headerFormat, "999"),
	} {
		if _, err := ReadHeader(&kgo.Record{Headers: headers}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestARecordThatIsCutOrInflatedIsAnError(t *testing.T) {
	c, row, _, event := sampleRecords(t)
	for name, tt := range map[string]struct {
		value  []byte
		decode func(*kgo.Record) error
	}{
		"row": {row.Value, func(r *kgo.Record) error { _, err := c.Decode(r); return err }},
		"DDL": {event.Value, func(r *kgo.Record) error { _, err := ReadDDL(r); return err }},
	} {
		t.Run(name, func(t *testing.T) {
			for i := range tt.value {
				if tt.decode(&kgo.Record{Value: tt.value[:i]}) == nil {
					t.Errorf("the first %d of %d bytes pass for a record", i, len(tt.value))
				}
				// Whatever count or length stood here now claims a gigabyte, and nothing follows.
				withinBounds(t, func() {
					if tt.decode(&kgo.Record{Value: binary.AppendVarint(slices.Clone(tt.value[:i]), 1<<30)}) == nil && i < len(tt.value)-1 {
						t.Errorf("the first %d bytes and a large number pass for a record", i)
					}
				})
			}
		})
	}
}

func TestACodecRefusesAnImpossibleEncoding(t *testing.T) {
	for name, spoil := range map[string]func(*schema.Table, *Encoding){
		"no partitions":              func(_ *schema.Table, e *Encoding) { e.Partitions = 0 },
		"a column without a field":   func(_ *schema.Table, e *Encoding) { e.Value = e.Value[1:] },
		"a field without a column":   func(_ *schema.Table, e *Encoding) { e.Key[0].Column = 99 },
		"a key without a column":     func(t *schema.Table, _ *Encoding) { t.Key[0] = 99 },
		"a huge column id":           func(t *schema.Table, e *Encoding) { t.Columns[1].ID, e.Value[1].Column = 1<<30, 1<<30 },
		"a decimal's negative scale": func(_ *schema.Table, e *Encoding) { e.Value[1].Holds.Scale = -1 },
		"a decimal's huge scale":     func(_ *schema.Table, e *Encoding) { e.Value[1].Holds.Scale = 1 << 30 },
	} {
		c, _, _, _ := sampleRecords(t)
		spoil(c.table, c.encoding)
		if _, err := NewCodec("p", c.table, c.encoding); err == nil {
			t.Errorf("%s is accepted", name)
		}
	}
}
