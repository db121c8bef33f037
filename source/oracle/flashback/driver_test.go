package flashback_test

import (
	"database/sql/driver"
	"errors"
	"strings"
	"testing"

	"github.com/redoline/redoline/internal/oracle/orabytes"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/flashback"
	"github.com/redoline/redoline/source/oracle/orasim"
	"github.com/redoline/redoline/source/oracle/orasim/lossy"
)

func (r *rig) connect(c driver.Connector) {
	r.Scanner = flashback.New(c, "")
	r.Cleanup(r.Close)
}

func TestALOBThatIsMarkedAsJSONIsReadWhole(t *testing.T) {
	// What is left of it has more bytes than the whole has characters.
	document := `["` + strings.Repeat("漢", 40_000) + `"]`
	for _, columns := range []string{"id NUMBER PRIMARY KEY, v JSON", "id NUMBER, v CLOB"} {
		r := newRig(t, orasim.Options{})
		r.exec("CREATE TABLE t (" + columns + ")")
		r.insert(orasim.Values{"ID": "1", "V": "[]"}, orasim.Values{"ID": "2", "V": document}, orasim.Values{"ID": "3"})
		table, scn := r.table()

		r.connect(lossy.Streaming{Connector: r.db})
		r.same(columns, r.scan(table, scn, source.Range{}), r.model()[table.Name])

		r.connect(lossy.Connector{Connector: r.db})
		if _, err := r.try(table, scn, source.Range{}); !errors.Is(err, source.ErrValue) {
			t.Errorf("%s: a LOB that stays short gave %v, want ErrValue", columns, err)
		}
	}
}

func TestTheSmallestNumbersAreNotZero(t *testing.T) {
	r := newRig(t, orasim.Options{})
	r.exec("CREATE TABLE t (n NUMBER, f FLOAT)")
	tiny := "0." + strings.Repeat("0", 129) + "1"
	r.insert(orasim.Values{"N": tiny, "F": tiny})
	table, scn := r.table()
	r.connect(lossy.Connector{Connector: r.db})
	r.same("1e-130", r.scan(table, scn, source.Range{}), r.model()[table.Name])
}

func TestBooleansAndVectorsAreRead(t *testing.T) {
	r := newRig(t, orasim.Options{})
	r.exec("CREATE TABLE t (b BOOLEAN PRIMARY KEY, n BOOLEAN, v VECTOR(3, FLOAT32))")
	r.insert(orasim.Values{"B": "0", "N": "1", "V": "[1.5,0,-1e-07]"}, orasim.Values{"B": "1"})
	table, scn := r.table()
	want := r.model()[table.Name]
	r.same("all rows", r.scan(table, scn, source.Range{}), want)
	r.same("by key", r.scan(table, scn, source.Range{Only: source.Key{"1"}}), want[1:])
}

func TestTheYearZeroIsNoOtherDate(t *testing.T) {
	r := newRig(t, orasim.Options{})
	r.exec("CREATE TABLE t (d DATE)")
	r.insert(orasim.Values{"D": orasim.YearZero + "-03-04T00:00:00"})
	table, scn := r.table()
	if _, err := r.try(table, scn, source.Range{}); !errors.Is(err, source.ErrValue) || !errors.Is(err, orabytes.ErrYearZero) {
		t.Errorf("got %v, want ErrValue for the year 0000", err)
	}
}
