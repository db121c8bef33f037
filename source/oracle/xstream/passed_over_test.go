package xstream

import (
	"strings"
	"testing"

	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestTheStartTellsOfTablesThatAWildcardPassesOver(t *testing.T) {
	w := newWorld(t, orasim.Options{})
	check(t, w.db.Exec("APP", "CREATE TABLE sys_export_schema_01 (id NUMBER)"))
	check(t, w.db.Exec("APP", "CREATE GLOBAL TEMPORARY TABLE scratch (id NUMBER)"))
	c := w.started()
	c.read()
	for _, name := range []string{"APP.SYS_EXPORT_SCHEMA_01", "APP.SCRATCH"} {
		if n := strings.Count(w.logged.String(), "table="+name); n != 1 {
			t.Errorf("the log names %s %d times", name, n)
		}
	}
	if events := c.finish().Events; len(events) != 2 {
		t.Errorf("there are %d events, want those of T and MARKS", len(events))
	}
}
