package sink

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Where rows share a deferred key, the insert of one change of key comes after the delete of the next.
func TestOnlyADeleteAndAnInsertAreJoined(t *testing.T) {
	for records, want := range map[string]bool{
		"delete tombstone insert":                  true,
		"delete tombstone insert delete tombstone": true,
		"delete tombstone delete tombstone insert": false,
		"delete tombstone":                         false,
		"insert delete tombstone":                  false,
	} {
		var rows []sequenced
		for i, kind := range strings.Fields(records) {
			r := &kgo.Record{Headers: []kgo.RecordHeader{{Key: "redoline.rekey", Value: []byte("1")}}}
			if kind != "tombstone" {
				r.Value = []byte(kind)
			}
			rows = append(rows, sequenced{sequence: int64(i), record: r})
		}
		if got := beginsRekey(rows); got != want {
			t.Errorf("%s: joined is %t, want %t", records, got, want)
		}
	}
}
