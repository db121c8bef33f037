package oracle_test

import (
	"database/sql/driver"
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestNoLOBIsBoundAsTextUnderANationalSetOfUTF8(t *testing.T) {
	db := orasim.New(orasim.Options{NationalCharset: "UTF8"})
	k := start(t, &tap{db, func(text string, args []driver.NamedValue, call func() error) error {
		for _, arg := range args {
			if typ := fmt.Sprintf("%T", arg.Value); strings.HasSuffix(typ, "Clob") {
				t.Errorf("%s binds a %s, which the driver would not send as UTF-16", text, typ)
			}
		}
		return call()
	}})
	long := strings.Repeat("Жук😀", 1000)
	k.follow("create table t (id number(9) primary key, c clob, n nclob)")
	check(t, k.write("+1|"+long+"|"+long))
	_, rows, err := read(db, k.table.Name)
	check(t, err)
	if rows[0][1].Text != long || rows[0][2].Text != long {
		t.Errorf("the table has %.100v", rows)
	}

	check(t, k.Alter(t.Context(), k.change("alter table t add v date"), sink.TableState{ID: 1, Revision: 2, Data: long}))
	progress, err := k.Load(t.Context())
	check(t, err)
	if progress.Tables[0].Data != long {
		t.Errorf("the table's state is %.100s", progress.Tables[0].Data)
	}
}

func TestColumnsOfTheNewTypesTakeTheirValues(t *testing.T) {
	db := simulated(t)
	k := start(t, db)
	k.follow("verbatim create table t (id number(9) primary key, b boolean, j json, v vector(2, float32))")
	check(t, k.write(`+1|1|{"a":1}|[1.5,-2]`, "+2|0|NULL|NULL"))
	_, rows, err := read(db, k.table.Name)
	const want = `[[{1 1} {1 1} {1 {"a":1}} {1 [1.5,-2]}] [{1 2} {1 0} {0 } {0 }]]`
	check(t, err)
	if fmt.Sprint(rows) != want {
		t.Errorf("the table has %v, want %s", rows, want)
	}
}
