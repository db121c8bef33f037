package logminer

import (
	"testing"

	"github.com/sijms/go-ora/v2/converters"
	"golang.org/x/text/encoding/japanese"
)

// The driver's own converter decodes the two rows of a statement, wherever that is cut.
func TestAStatementCutInsideAShiftJISCharacter(t *testing.T) {
	const ja16sjis, table = 832, `CREATE TABLE t (id VARCHAR2(9) PRIMARY KEY, v VARCHAR2(9), w VARCHAR2(9))`
	records := lobRecords(`1 R1 insert into T ("ID","V","W") values ('鍵','表示する','後')`)
	stored, err := japanese.ShiftJIS.NewEncoder().Bytes([]byte(records[0].sql))
	if err != nil {
		t.Fatal(err)
	}
	driver, outcomes := converters.NewStringConverter(ja16sjis), map[string]int{}
	for cut := 1; cut < len(stored); cut++ {
		first, second := records[0], records[0]
		first.sql, first.continued, second.sql = driver.Decode(stored[:cut]), true, driver.Decode(stored[cut:])
		var j joiner
		for _, r := range []*record{&first, &second} {
			if _, err := j.add(r); err != nil {
				t.Fatal(err)
			}
		}
		switch got := mineAndSpell(t, database{Charset: "JA16SJIS", MiningCharset: "JA16SJIS"}, table, []record{second, records[1]}); got {
		case "c(鍵,表示する,後)", "c(鍵,!,後)", "c(鍵,表示する,!)":
			outcomes[got]++
		default:
			outcomes["stop"]++
			if got[:5] != "stop:" {
				t.Errorf("cut at byte %d: %s", cut, got)
			}
		}
	}
	if outcomes["c(鍵,!,後)"] == 0 || outcomes["stop"] > 6 {
		t.Errorf("the outcomes are %v; want a torn value to be fetched, and no stop but for a cut inside a character", outcomes)
	}
}
