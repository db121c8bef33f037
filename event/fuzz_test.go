package event

import (
	"bytes"
	"encoding/json"
	"reflect"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/schema"
)

// inProportion fails the test if decoding allocates more than a fixed multiple of its input.
func inProportion(t *testing.T, inputBytes int, decode func()) {
	const allowance, perByte = 1 << 20, 400
	allocated := func() uint64 { // unlike ReadMemStats this does not stop the world, which would starve the fuzzer
		sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	var used uint64
	for range 3 { // the count is the whole process's, and comes in lumps
		before := allocated()
		decode()
		used = allocated() - before
		if used <= uint64(allowance+perByte*inputBytes) {
			return
		}
	}
	t.Fatalf("decoding %d bytes allocated %d", inputBytes, used)
}

// A row that decodes, and that its fields can carry, must encode to the same row again.
func FuzzRow(f *testing.F) {
	c, good, _, _ := sampleRecords(f)
	f.Add(good.Value, []byte("7"))
	f.Add(bytes.Repeat([]byte{0, 0, 0, 0, 2}, 9), []byte("1,2"))
	f.Fuzz(func(t *testing.T, value, unknown []byte) {
		var row Row
		var err error
		inProportion(t, len(value)+len(unknown), func() {
			row, err = c.Decode(&kgo.Record{Value: value, Headers: []kgo.RecordHeader{{Key: headerUnknown, Value: unknown}}})
		})
		if err != nil || row.Op == Tombstone {
			return
		}
		if record, err := c.Encode(&row, 1); err == nil {
			if again, err := c.Decode(record); err != nil || !reflect.DeepEqual(again, row) {
				t.Errorf("error %v, row\n%+v\nwant\n%+v", err, again, row)
			}
		}
	})
}

// Headers, given as lines of name=value, that are accepted must name a table version.
func FuzzHeaders(f *testing.F) {
	c, good, _, _ := sampleRecords(f)
	f.Add("redoline.format=1\nredoline.table=3\nredoline.version=5\nredoline.sequence=9\n" +
		"redoline.unknown=2,3\nredoline.unknown.before=1\nredoline.again=1")
	f.Fuzz(func(t *testing.T, text string) {
		r := &kgo.Record{Value: good.Value}
		for line := range strings.SplitSeq(text, "\n") {
			name, value, _ := strings.Cut(line, "=")
			r.Headers = append(r.Headers, kgo.RecordHeader{Key: name, Value: []byte(value)})
		}
		inProportion(t, len(text), func() {
			if h, err := ReadHeader(r); err == nil && (h.Table < 1 || h.Version < 1) {
				t.Errorf("%+v is accepted", h)
			}
			_, _ = c.Decode(r)
		})
	})
}

// An event that decodes must survive a round trip, and its codec must not panic.
func FuzzDDL(f *testing.F) {
	_, row, d, event := sampleRecords(f)
	f.Add(event.Value, row.Value)
	d.Kind, d.Before, d.Whole, d.Depends = Altered, d.After, d.After, []Rows{{"p.APP.U", []int64{1}}}
	d.Removed, d.Snapshot = &schema.Span{Column: 3, Below: "9"}, &Snapshot{Reason: "asked", Columns: []int{2}}
	event, err := d.Record("p", 9)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(event.Value, row.Value)
	f.Fuzz(func(t *testing.T, event, row []byte) {
		var d *DDL
		var err error
		inProportion(t, len(event), func() { d, err = ReadDDL(&kgo.Record{Value: event}) })
		if err != nil {
			return
		}
		survives(t, d, func(d *DDL) (*kgo.Record, error) { return d.Record("p", 9) }, ReadDDL)
		if d.Before != nil && d.After != nil {
			schema.Compare(d.Before, d.After)
		}
		if d.After != nil && d.Encoding != nil {
			inProportion(t, len(event)+len(row), func() {
				if c, err := NewCodec("p", d.After, d.Encoding); err == nil {
					_, _ = c.Decode(&kgo.Record{Value: row})
				}
			})
		}
	})
}

// survives checks that what has been read can be written, and is then read and written the same.
func survives[T any](t *testing.T, v *T, write func(*T) (*kgo.Record, error), read func(*kgo.Record) (*T, error)) {
	first, err := write(v)
	if err == nil {
		v, err = read(first)
	}
	if err != nil {
		t.Fatal(err)
	}
	if second, err := write(v); err != nil || !bytes.Equal(first.Value, second.Value) {
		t.Errorf("error %v, record\n%q\nwant\n%q", err, second.Value, first.Value)
	}
}

func fuzzJSON[T any](f *testing.F, write func(*T, Prefix) (*kgo.Record, error), read func(*kgo.Record) (*T, error), samples ...*T) {
	for _, sample := range samples {
		r, err := write(sample, "p")
		if err != nil {
			f.Fatal(err)
		}
		f.Add(r.Value)
	}
	f.Add([]byte(`{"format":1,"health":{"open":[` + strings.Repeat("{},", 5000) + `{}]}}`))
	f.Add(bytes.Repeat([]byte("["), 20_000))
	f.Fuzz(func(t *testing.T, value []byte) {
		var v *T
		var err error
		inProportion(t, len(value), func() { v, err = read(&kgo.Record{Value: value}) })
		if err == nil {
			survives(t, v, func(v *T) (*kgo.Record, error) { return write(v, "p") }, read)
		}
	})
}

func FuzzCheckpoint(f *testing.F) {
	now := time.Unix(1e9, 0).UTC()
	fuzzJSON(f, (*Checkpoint).Record, ReadCheckpoint, &Checkpoint{
		Stream: "S", Time: now, Position: json.RawMessage(`{"scn":1}`), Sequence: 9, Version: 2,
		Ends:    map[string][]int64{"p.APP.T": {0, 7}},
		Partial: &Partial{Transaction: "1.2.3", Changes: map[int64]int64{1: 2}}, Snapshots: map[int64]Progress{1: {}}, Rewind: &Rewind{},
		Refusals: map[int64]string{4: "no"}, Health: &Health{Mined: now, Open: []OpenTransaction{{ID: "1.2.4", Since: now}}},
	})
}

func FuzzControl(f *testing.F) {
	now := time.Unix(1e9, 0).UTC()
	fuzzJSON(f, (*Control).Record, ReadControl,
		&Control{Time: now, Sink: "sink", TableID: 1, Request: &Request{Action: ActionFollow, Pause: "policy:3"}},
		&Control{Report: &Report{Answered: 2, Pause: &Pause{
			ID: "policy:3", Since: now, Plan: []string{"DROP"}, Actions: []Action{ActionDone},
		}}},
		&Control{Order: &Order{Action: ActionRewind, SCN: 5, Tables: []int64{1}}, Outage: &Outage{Since: now, Error: "down"}})
}
