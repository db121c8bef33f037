package sinktest

import (
	"fmt"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// refused stands for the rows of a case that must leave them as they were.
const refused = "refused"

func testRows(d *database) {
	const (
		keyedLOB   = keyed + ", doc clob"
		keylessLOB = keyless + ", doc clob"
		pair       = "v varchar2(10), a number(9), b varchar2(10), primary key (b, a)"
	)
	for _, tt := range []struct{ name, typ, rows, from, below, want string }{
		{"numbers", "number(9)", "1,9; 2,10; 3,19; 4,100; 5,NULL", "10", "20", "1,9; 4,100; 5,NULL"},
		{"the lowest", "number", "1,-5; 2,10; 3,NULL", "", "10", "2,10; 3,NULL"},
		{"the highest, with NULL", "number", "1,9; 2,10; 3,NULL", "10", "", "1,9"},
		{"times", "date", "1,2025-12-31T23:59:59; 2,2026-01-01T00:00:00", "", "2026-01-01T00:00:00", "2,2026-01-01T00:00:00"},
	} {
		d.test("a span of rows is removed or refused: "+tt.name, func(k *task) {
			t := k.create("id number(9) primary key, p "+tt.typ, tt.rows)
			err := k.alter(sink.Change{Before: t, After: t, Remove: &schema.Span{Column: t.Columns[1].ID, From: tt.from, Below: tt.below}})
			if isRefusal(err) && tt.typ != "number(9)" { // a target may keep the others as text
				k.want(t, tt.rows)
				return
			}
			k.must(err)
			k.want(t, tt.want)
		})
	}
	d.test("a sparse batch passes over the rows that are missing", func(k *task) {
		t := k.create(keyedLOB, "1,a,x; 4,d,y")
		b := k.batch(t, changes("1,a,?>1,b,?; 2,a,?>2,b,?; +3,c,?; 4,d,?>4,e,?; +5,f,z")...)
		b.Sparse = true
		k.must(k.store(b))
		k.want(t, "1,b,x; 4,e,y; 5,f,z")
	})
	for _, tt := range []struct{ name, columns, rows, batch, want string }{
		{"insert, update and delete", keyed, "1,a; 2,b; 3,c", "+4,d; 1,a>1,NULL; -2,b", "1,NULL; 3,c; 4,d"},
		{"an insert replaces", keyed, "1,a", "+1,b", "1,b"},
		{"an update of a missing row stores it", keyed, "", "1,a>1,b", "1,b"},
		{"a delete of a missing row does nothing", keyed, "1,a", "-2,b", "1,a"},
		{"a delete goes by the key alone", keyed, "1,a; 2,b", "-1,?; -2,x", ""},
		{"a key of two columns", pair, "v,1,a; v,1,b; v,2,a", "-?,1,a; v,1,b>w,1,b; +x,2,b", "w,1,b; v,2,a; x,2,b"},
		{"nothing but a key", "id number(9) primary key", "1; 2", "+1; -2; +3", "1; 3"},
		{"keys differ by case, accent and blank", "id varchar2(9) primary key, v number(9)", "a,1; A,2; á,3; a ,4",
			"-A,2; a ,4>a ,5", "a,1; á,3; a ,5"},
		{"a NULL key", keyed, "1,a", "+NULL,b", refused},
		{"a NULL that is not allowed", keyed + " not null", "1,a", "+2,b; +3,NULL", refused},

		{"unknown values stay", keyedLOB, "1,a,x; 2,b,y; 3,c,z", "1,a,?>1,NULL,?; 2,?,?>2,?,w; 3,?,?>3,?,?", "1,NULL,x; 2,b,w; 3,c,z"},
		{"an unknown value that is NOT NULL stays", keyedLOB + " not null", "1,a,x", "1,a,?>1,b,?", "1,b,x"},
		{"an insert with unknown values finds its row", keyedLOB, "1,a,x", "+1,b,?", "1,b,x"},
		{"an update with unknown values lacks its row", keyedLOB, "1,a,x", "1,a,?>1,b,?; 2,a,?>2,b,?", refused},
		{"an insert with unknown values lacks its row", keyedLOB, "", "+1,a,?", refused},

		{"no key: equal rows are all stored", keyless, "1,a", "+1,a; +1,a", "1,a; 1,a; 1,a"},
		{"no key: each change takes one equal row", keyless, "1,a; 1,a; 1,a; 1,a", "-1,a; 1,a>2,b; 1,a>3,c", "1,a; 2,b; 3,c"},
		{"no key: NULL equals NULL", keyless, "NULL,NULL; NULL,NULL; NULL,a; 1,NULL", "-NULL,NULL; 1,NULL>1,b", "NULL,NULL; NULL,a; 1,b"},
		{"no key: case and blanks count", keyless, "1,A; 1,a ; 1,a", "-1,a", "1,A; 1,a "},
		{"no key: no such row", keyless, "1,a", "-1,A", refused},
		{"no key: too few such rows", keyless, "1,a; 1,a", "-1,a; -1,a; 1,a>2,b", refused},
		{"no key: unknown values stay", keylessLOB, "1,a,x; 2,b,y", "1,a,?>1,c,?; -2,b,?", "1,c,x"},
		{"no key: equal rows agree where unknown", keylessLOB, "1,a,x; 1,a,x", "1,a,?>1,a,y", "1,a,x; 1,a,y"},
		{"no key: two such rows change", keylessLOB, "1,a,x; 1,a,x", "1,a,?>1,a,y; 1,a,?>1,a,z", "1,a,y; 1,a,z"},
		{"no key: equal rows differ where unknown", keylessLOB, "1,a,x; 1,a,y", "-1,a,?", refused},
		{"no key: one of them is NULL there", keylessLOB, "1,a,x; 1,a,NULL", "-1,a,?", refused},
		{"no key: nothing is known", "doc clob", "x; x; x", "-?; ?>?", "x; x"},
		{"no key: an insert with unknown values", keylessLOB, "1,a,x", "+1,a,?", refused},
	} {
		d.test(tt.name, func(k *task) {
			t := k.create(tt.columns, tt.rows)
			if err := k.write(t, tt.batch); tt.want == refused {
				k.wantRefusal(err)
				k.want(t, tt.rows)
			} else {
				k.must(err)
				k.want(t, tt.want)
			}
		})
	}

	d.test("batches are stored in order", func(k *task) {
		a, b := k.create(keyed, ""), k.create(keyless, "")
		var batches []sink.Batch
		for _, text := range []string{"+1,a; +2,b", "-1,a; 2,b>2,c", "+1,d"} {
			batches = append(batches, k.batch(a, changes(text)...), k.batch(b, changes(text)...))
		}
		k.must(k.store(batches...))
		k.want(a, "1,d; 2,c")
		k.want(b, "1,d; 2,c")
	})
	d.test("other columns are left alone", func(k *task) {
		for _, columns := range []string{keyed, keyless} {
			wide := k.create(columns+", w varchar2(10)", "1,a,x")
			k.must(k.write(k.altered(wide, "drop column w"), "1,a>1,b; +2,c"))
			k.want(wide, "1,b,x; 2,c,NULL")
		}
	})
	d.test("a column that the table lacks", func(k *task) {
		t := k.create(keyed, "1,a")
		k.wantRefusal(k.write(k.altered(t, "add w varchar2(10)"), "+2,b,x"))
		k.want(t, "1,a")
	})
	d.test("a large batch", func(k *task) {
		const n = 1200
		var before, batch, after []string
		for i := range n {
			before, batch = append(before, fmt.Sprintf("%d,a", i)), append(batch, fmt.Sprintf("-%d,a", i))
			if i%2 == 0 {
				batch[i], after = fmt.Sprintf("%d,a>%[1]d,b", i), append(after, fmt.Sprintf("%d,b", i))
			}
		}
		for _, columns := range []string{keyed, keyless} {
			t := k.create(columns, strings.Join(before, "; "))
			k.must(k.write(t, strings.Join(batch, "; ")))
			k.want(t, strings.Join(after, "; "))
		}
	})
	d.test("a wide table", func(k *task) {
		columns, row := keyed, rows("1,a")[0]
		for i := range 150 {
			columns, row = columns+fmt.Sprintf(", c%d varchar2(500)", i), append(row, schema.Text(strings.Repeat(fmt.Sprint(i%10), 500)))
		}
		t := k.create(columns, "")
		k.must(k.store(k.batch(t, inserts([]schema.Row{row})...)))
		k.wantRows(t, []schema.Row{row})
	})
}
