package sinktest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// changesInPlace reports whether the target is one that updates a SQL table's rows as they come. Those must count evidence.
func (k *task) changesInPlace() bool {
	return k.target.Traits().Rekeys
}

func (k *task) countsEvidence() bool { return k.db.CountsEvidence || k.changesInPlace() }

// wantEvidence stores a batch, and checks what the target tells its witness.
func (k *task) wantEvidence(b sink.Batch, want sink.Evidence) {
	k.Helper()
	var got sink.Evidence
	b.Witness = func(_ context.Context, e sink.Evidence) error {
		got.Add(e)
		return nil
	}
	k.must(k.store(b))
	if got != want && (k.countsEvidence() || got != sink.Evidence{}) {
		k.Errorf("got the evidence %+v, want %+v", got, want)
	}
}

// expecting returns a batch in which each change expects what its operation says, or
// else what its mark does: ~ for nothing, and ! for the opposite, as after folding.
func (k *task) expecting(t *schema.Table, text string) sink.Batch {
	b := k.batch(t, changes(strings.NewReplacer("~", "", "!", "").Replace(text))...)
	for line := range strings.SplitSeq(text, "; ") {
		expects := sink.ExpectsRow
		if line[0] == '~' {
			expects = sink.ExpectsNothing
		} else if strings.Contains(line, "+") != (line[0] == '!') {
			expects = sink.ExpectsNoRow
		}
		b.Expects = append(b.Expects, expects)
	}
	return b
}

func testEvidence(d *database) {
	for _, tt := range []struct {
		name, columns, rows, batch, want string
		evidence                         sink.Evidence
	}{
		{"all is as expected", keyed, "1,a; 2,b; 3,c; 5,e", "+4,d; 1,a>1,x; -2,b; 3,c>3,c; !+5,f; !-6,g",
			"1,x; 3,c; 4,d; 5,f", sink.Evidence{}},
		{"updates lack their rows", keyed, "1,a", "1,a>1,a; 2,b>2,x; !+3,c", "1,a; 2,x; 3,c", sink.Evidence{Updates: 2}},
		{"a delete lacks its row", keyed, "1,a", "-1,a; -2,b", "", sink.Evidence{Deletes: 1}},
		{"inserts find rows", keyed, "1,a; 2,b; 3,c", "+1,a; +2,x; !-3,c; +4,d", "1,a; 2,x; 4,d", sink.Evidence{Inserts: 3}},
		{"one fault does not hide another", keyed, "1,a", "+1,x; 2,b>2,y", "1,x; 2,y", sink.Evidence{Updates: 1, Inserts: 1}},
		{"nothing is expected", keyed, "1,a", "~+1,x; ~2,b>2,y; ~-3,c", "1,x; 2,y", sink.Evidence{}},
		{"nothing but a key", "id number(9) primary key", "1; 2", "+1; 2>2; 3>3; +4", "1; 2; 3; 4", sink.Evidence{Updates: 1, Inserts: 1}},
		{"unknown values", keyed + ", doc clob", "1,a,x", "1,a,?>1,b,?", "1,b,x", sink.Evidence{}},
	} {
		d.test(tt.name, func(k *task) {
			t := k.create(tt.columns, tt.rows)
			k.wantEvidence(k.expecting(t, tt.batch), tt.evidence)
			k.want(t, tt.want)
		})
	}
	d.test("a large batch", func(k *task) {
		var before, batch []string
		for i := range 1100 {
			if i%100 != 0 {
				before = append(before, fmt.Sprintf("%d,a", i))
			}
			batch = append(batch, fmt.Sprintf("%d,a>%[1]d,a", i))
		}
		t := k.create(keyed, strings.Join(before, "; "))
		k.wantEvidence(k.expecting(t, strings.Join(batch, "; ")), sink.Evidence{Updates: 11})
	})
	d.test("evidence that cannot be reported is not committed", func(k *task) {
		if !k.countsEvidence() {
			return
		}
		t := k.create(keyed, "")
		b, failure := k.expecting(t, "1,a>1,b"), errors.New("no broker")
		b.Witness = func(context.Context, sink.Evidence) error { return failure }
		if err := k.store(b); !errors.Is(err, failure) {
			k.Fatalf("got the error %v, want the witness's", err)
		}
		k.want(t, "")
		k.wantProgress()
	})
}

func testRekeys(d *database) {
	const columns = keyed + ", doc clob"
	for _, tt := range []struct {
		name, columns, rows, batch, want string
		evidence                         sink.Evidence
	}{
		{"in order", columns, "1,a,x; 2,b,y", "2,b,?>3,c,?; 1,?,?>2,NULL,z; 3,c,?>1,?,?", "1,c,y; 2,NULL,z", sink.Evidence{}},
		{"a part of the key", "a number(9), b varchar2(9), primary key (b, a)", "1,x; 1,y", "1,x>2,x; 1,y>1,Y",
			"2,x; 1,Y", sink.Evidence{}},
		{"the old key is missing", columns, "", "1,a,x>2,b,y", "2,b,y", sink.Evidence{Deletes: 1}},
		{"the new key is taken", columns, "1,a,x; 2,c,z", "1,a,x>2,b,y", "2,b,y", sink.Evidence{Inserts: 1}},
		{"nothing is expected", columns, "2,c,z", "~1,a,x>2,b,y", "2,b,y", sink.Evidence{}},
	} {
		d.test(tt.name, func(k *task) {
			if !k.changesInPlace() {
				return
			}
			t := k.create(tt.columns, tt.rows)
			b := k.expecting(t, tt.batch)
			b.Rekeys = true
			k.wantEvidence(b, tt.evidence)
			k.want(t, tt.want)
		})
	}
}
