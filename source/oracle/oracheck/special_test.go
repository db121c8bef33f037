package oracheck

import (
	"strings"
	"testing"

	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestATemporaryTableIsExplainedOnlyIfItIsNamed(t *testing.T) {
	db := database(t, orasim.Options{}, orasim.AllColumns, true)
	must(t, db.Exec("APP", "CREATE GLOBAL TEMPORARY TABLE g (a NUMBER)"))
	for rules, explained := range map[string]bool{"TABLE app.*;": false, "TABLE app.t; TABLE app.g;": true} {
		got := run(t, Source{Connector: db}, rules).String()
		if strings.Contains(got, "temporary tables are not replicated") != explained || strings.Contains(got, "matches no table") {
			t.Errorf("under %s the report is\n%s", rules, got)
		}
	}
}
