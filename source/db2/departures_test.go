//go:build db2

package db2

import (
	"strings"
	"testing"
)

func TestNoEventCarriesAnotherRowsLOB(t *testing.T) {
	for _, split := range []string{"Y", "N"} {
		t.Run("split "+split, func(t *testing.T) {
			r := started(t, `CREATE TABLE APP.@T (@ID int PRIMARY KEY, @OWNER varchar(9), @DOC text); `+
				`SELECT ASN.register('T', '`+split+`')`)
			r.Stop()
			r.exec(`INSERT INTO APP.@T VALUES (1, 'first', 'own'), (2, 'first', 'own'), (3, 'stays', 'kept')
				DELETE FROM APP.@T WHERE @ID = 1
				UPDATE APP.@T SET @ID = 4 WHERE @ID = 2
				UPDATE APP.@T SET @OWNER = 'later' WHERE @ID = 3
				INSERT INTO APP.@T VALUES (1, 'second', 'other'), (2, 'second', 'other')`)
			r.Start()
			r.awaitEqual("T")
			events := r.Tail()
			r.WantText(events, `"OWNER":"stays","DOC":"kept"`)
			if strings.Contains(events, `"OWNER":"first","DOC":"other"`) {
				t.Errorf("an event of the first row has the second's value:\n%s", events)
			}
		})
	}
}
