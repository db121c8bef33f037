package flashback_test

import (
	"testing"

	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestAKeyBeyondTheBasicPlaneFindsItsRowInEachCharacterSet(t *testing.T) {
	for _, charset := range []string{"", "UTF8"} {
		for _, national := range []string{"", "UTF8"} {
			r := newRig(t, orasim.Options{Charset: charset, NationalCharset: national})
			r.must(r.db.Exec("APP", "create table t (a varchar2(20), b nvarchar2(20), primary key (a, b))"))
			r.insert(orasim.Values{"A": "é😀", "B": "😁"})
			table, scn := r.table()
			if rows := r.scan(table, scn, source.Range{Only: source.Key{"é😀", "😁"}}); len(rows) != 1 {
				t.Errorf("with the sets %q and %q, the key finds %d rows", charset, national, len(rows))
			}
		}
	}
}
