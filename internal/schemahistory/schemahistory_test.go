package schemahistory

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// logOf folds steps such as 1=A, which gives table 1 the name A, and 1-A, which drops it. Versions are 10, 20 and so on.
func logOf(steps string) *Log {
	var events []*event.DDL
	for i, step := range strings.Fields(steps) {
		e := &event.DDL{TableID: int64(step[0] - '0'), Version: int64(10 * (i + 1)), Name: schema.Name{Table: step[2:]}}
		if step[1] == '=' {
			e.After = &schema.Table{Name: e.Name}
			e.Encoding = &event.Encoding{Topic: e.Name.Table}
		}
		events = append(events, e)
	}
	return Fold(events)
}

func TestWhoHasANameAndItsTopic(t *testing.T) {
	tests := []struct {
		name, steps string
		// holder is the table that is named A, and user the last one to use that topic.
		holder, user int64
	}{
		{"nobody", "", 0, 0},
		{"created", "1=A", 1, 1},
		{"renamed", "1=A 1=B", 0, 1},
		{"dropped", "1=A 1-A", 0, 1},
		{"made anew", "1=A 1-A 2=A", 2, 2},
		{"swapped", "1=A 2=B 1=T 2=A 1=B", 2, 2},
		{"dropped after another took the name", "1=A 2=A 1-A", 2, 2},
	}
	for _, tt := range tests {
		l := logOf(tt.steps)
		var holder int64
		if e := l.Named(schema.Name{Table: "A"}); e != nil {
			holder = e.TableID
		}
		if user := l.Topics()["A"]; holder != tt.holder || user != tt.user {
			t.Errorf("%s: table %d has the name and %d the topic, want %d and %d", tt.name, holder, user, tt.holder, tt.user)
		}
	}
}

func TestALogFindsEvents(t *testing.T) {
	l := logOf("2=A 1=B 2=A 2=C")
	versions := func(events ...*event.DDL) string {
		var all []int64
		for _, e := range events {
			if e != nil {
				all = append(all, e.Version)
			}
		}
		return fmt.Sprint(all)
	}
	tests := []struct{ name, got, want string }{
		{"the latest, oldest table first", versions(l.Latest()...), "[40 20]"},
		{"those of a table", versions(l.Of(2)...), "[10 30 40]"},
		{"by version", versions(l.At(30), l.At(35), l.At(50)), "[30]"},
		{"the last of a table", versions(l.Last(1), l.Last(3)), "[20]"},
		{"names", fmt.Sprint(l.Names(2)), fmt.Sprint([]schema.Name{{Table: "A"}, {Table: "C"}})},
		{"the previous", versions(l.Add(&event.DDL{TableID: 1, Version: 50})), "[20]"},
	}
	for _, tt := range tests {
		if tt.got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, tt.got, tt.want)
		}
	}
}
