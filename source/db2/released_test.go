package db2

import (
	"reflect"
	"testing"

	"github.com/redoline/redoline/schema"
)

// The text is in format 1, as releases have stored it. Never edit it.
func TestAStoredPositionKeepsItsMeaning(t *testing.T) {
	const stored = `{"db2":1,"after":"00000000000000010000000000000020","next":"00000000000000010000000000000030",` +
		`"whole":"00000000000000010000000000000010","mark":"000000000000000100000000000000ff",` +
		`"cold_start":"00000000000000010000000000000001","tables":[{"owner":"APP","table":"T"}]}`
	firstFlush := sequence("\x00\x00\x00\x00\x00\x00\x00\x01")
	want := position{
		Format: 1, After: firstFlush.at(0x20), Next: firstFlush.at(0x30), Whole: firstFlush.at(0x10),
		Mark: firstFlush.at(0xff), ColdStart: firstFlush.at(1), Tables: []schema.Name{{Owner: "APP", Table: "T"}},
	}
	got, err := parsePosition([]byte(stored))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and the error %v, want %+v", got, err, want)
	}
}
