package logminer

import (
	"testing"
	"time"

	"github.com/redoline/redoline/internal/orasim"
)

func TestAStringThatIsLongOnlyInBytesMayStallOverManyLogs(t *testing.T) {
	for seed := range int64(4) {
		withLiveRig(t, orasim.Options{Seed: seed}, func(r *liveRig) {
			text := orasim.Varchar2(4000).InChars()
			_, err := r.db.CreateTable("APP.DOCS", orasim.Spec{
				Columns: []orasim.Column{{Name: "ID", Type: orasim.AnyNumber}, {Name: "A", Type: text}, {Name: "B", Type: text}},
				Keys:    []orasim.Key{{Columns: []string{"ID"}}}, Logging: orasim.AllColumns,
			})
			r.ok(err)
			r.catchUp()
			tx, row := r.stallDoc()
			go func() {
				r.retire()
				time.Sleep(time.Minute)
				r.ok(tx.Commit())
			}()
			r.readFor(2 * time.Minute)
			r.expectRows(row)
		})
	}
}
