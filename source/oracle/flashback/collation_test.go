package flashback_test

import (
	"testing"

	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestAKeyUnderADeclaredCollationHasVariants(t *testing.T) {
	for collation, want := range map[string]bool{"": false, "BINARY": false, "BINARY_CI": true} {
		r := newRig(t, orasim.Options{})
		r.did(r.db.CreateTable("APP.T", orasim.Spec{Keys: []orasim.Key{{Columns: []string{"K"}}}, Columns: []orasim.Column{
			{Name: "V", Type: orasim.Varchar2(9), Collation: "BINARY_AI"},
			{Name: "K", Type: orasim.Varchar2(9), Collation: collation},
		}}))
		if table, _ := r.table(); table.KeyHasVariants() != want {
			t.Errorf("under %q the key has variants: %v", collation, !want)
		}
	}
}
