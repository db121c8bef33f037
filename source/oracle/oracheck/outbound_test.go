package oracheck

import (
	"strings"
	"testing"

	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestAMissingOutboundServerNamesTheGrantOfItsRelease(t *testing.T) {
	manual := read(t, "../../../docs/xstream.md")
	const (
		release19 = "Oracle Database 19c Enterprise Edition Release 19.0.0.0.0 - Production"
		release23 = "Oracle Database 23ai Free Release 23.0.0.0.0 - Develop, Learn, and Run for Free"
	)
	for banner, want := range map[string]string{
		release19: "EXEC DBMS_XSTREAM_AUTH.GRANT_ADMIN_PRIVILEGE('c##xsadmin'",
		release23: "GRANT XSTREAM_CAPTURE TO c##xsadmin CONTAINER = ALL;",
	} {
		db := database(t, orasim.Options{CDB: true}, orasim.AllColumns, true)
		db.Prepare(orasim.Setup{Banner: banner})
		got := run(t, Source{Connector: db, PDB: orasim.FirstPDB, Outbound: "OUT"}, "TABLE app.*;").String()
		if !strings.Contains(got, want) || !strings.Contains(manual, want) {
			t.Errorf("want %q in docs/xstream.md, and in\n%s", want, got)
		}
	}
}
