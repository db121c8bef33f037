package sinktest

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// RunReading holds a target to what the trait Read promises. It needs only Create, Open and Refuses.
func RunReading(t *testing.T, h Harness) {
	d := &database{Harness: h, t: t, address: h.Create(t)}
	for _, tt := range extremes {
		d.test(tt.typ, func(k *task) {
			t, all := k.create("id number(9) primary key, v "+tt.typ, ""), rows("0,NULL")
			for i, text := range tt.values {
				if d.Refuses == nil || !d.Refuses(t.Columns[1].Type, text) {
					all = append(all, schema.Row{schema.Text(fmt.Sprint(i + 1)), schema.Text(text)})
				}
			}
			k.must(k.store(k.batch(t, inserts(all)...)))
			k.atMoment(func(m sink.Moment) { k.wantRead(m, t, all) })
		})
	}
	d.test("rows and offsets stay as they were while another task writes", func(k *task) {
		t := k.create(keyed, "1,a; 2,b")
		k.atMoment(func(m sink.Moment) {
			if state, err := m.State(t.ID); err != nil || state != (sink.TableState{ID: t.ID, Revision: 1, Data: "{}"}) {
				k.Errorf("got the state %+v and the error %v", state, err)
			}
			k.must(k.twin().write(t, "-1,a; +3,c"))
			k.wantRead(m, t, rows("1,a; 2,b"))
			if got, err := m.Offsets(partition.Topic); err != nil || !maps.Equal(got, map[int32]int64{partition.Index: 1}) {
				k.Errorf("got the offsets %v and the error %v", got, err)
			}
		})
		k.atMoment(func(m sink.Moment) { k.wantRead(m, t, rows("2,b; 3,c")) })
	})
	d.test("a table or column that is not there is refused", func(k *task) {
		for _, t := range []*schema.Table{k.define(keyed), k.altered(k.create(keyed, ""), "add more date")} {
			k.atMoment(func(m sink.Moment) {
				if _, err := m.Table(t); !isRefusal(err) {
					k.Errorf("got the error %v, want a refusal", err)
				}
			})
		}
	})
}

func (k *task) atMoment(check func(sink.Moment)) {
	k.Helper()
	k.must(k.target.Traits().Read(k.Context(), func(m sink.Moment) error {
		check(m)
		return nil
	}))
}

func (k *task) wantRead(m sink.Moment, t *schema.Table, want []schema.Row) {
	k.Helper()
	var got []schema.Row
	table, err := m.Table(t)
	if err == nil {
		err = table.Scan(func(row schema.Row) error {
			got = append(got, row)
			return nil
		})
	}
	if err != nil || !slices.Equal(spell(got), spell(want)) {
		k.Errorf("error %v\n got %.200s\nwant %.200s", err, spell(got), spell(want))
	}
}
