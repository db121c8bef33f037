package control

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/schema"
)

func someTables() []*status.Table {
	name := func(owner, table string) schema.Name { return schema.Name{Owner: owner, Table: table} }
	pause := func(actions ...event.Action) *event.Pause { return &event.Pause{Reason: "why", Actions: actions} }
	return []*status.Table{
		{ID: 1, Name: name("A", "T"), State: status.Streaming},
		{ID: 2, Name: name("B", "T"), State: status.Streaming, Keyless: true},
		{ID: 3, Name: name("A", "HELD"), State: status.Paused, Pause: pause(event.ActionRetry)},
		{ID: 4, Name: name("A", "ALTERED"), State: status.Paused, Pause: pause(event.ActionFollow, event.ActionIgnore)},
		{ID: 5, Name: name("A", "BAD"), State: status.Stopped, Stopped: "It is stopped."},
		{ID: 6, Name: name("A", "OLD"), State: status.Dropped, Gone: true},
	}
}

func TestWhichTablesARequestIsFor(t *testing.T) {
	tests := []struct {
		table  string
		action event.Action
		want   string
	}{
		{"", event.ActionPause, "1:pause 2:pause 5:pause"},
		{"a.t", event.ActionPause, "1:pause"},
		{"t", event.ActionPause, "t could be A.T or B.T; give the name as redoline status shows it"},
		{"x", event.ActionPause, "there is no table x; redoline status lists them"},
		{"old", event.ActionPause, "A.OLD is dropped"},
		{"", "", "3:retry"},
		{"", event.ActionIgnore, "3:retry 4:ignore"},
		{"altered", "", "A.ALTERED needs --follow | --ignore: why"},
		{"held", event.ActionSkipRow, "A.HELD needs --retry: why"},
		{"bad", "", "only the source can bring this table back. It is stopped."},
	}
	for _, tt := range tests {
		answers, err := Request{Table: tt.table, Action: tt.action}.address(someTables())
		var words []string
		for _, a := range answers {
			words = append(words, fmt.Sprintf("%d:%s", a.Table.ID, a.Action))
		}
		if got := outcome(words, err); got != tt.want {
			t.Errorf("%q for %q: got %q, want %q", tt.action, tt.table, got, tt.want)
		}
	}
}

func TestWhichTablesAnOrderIsFor(t *testing.T) {
	tests := []struct {
		order Order
		want  string
	}{
		{Order{All: true}, "1 2 3 4 5"},
		{Order{Tables: []string{"bad", "A.BAD", "B.T"}}, "5 2"},
		{Order{Tables: []string{"old"}}, "there is no table old; redoline status lists them"},
		{Order{Tables: []string{"t"}}, "t could be A.T or B.T; give the name as redoline status shows it"},
		{Order{Tables: []string{"B.T"}, Action: event.ActionRewind},
			"B.T has no key, so its changes cannot be applied twice; take a snapshot of it instead"},
	}
	for _, tt := range tests {
		tables, err := tt.order.address(someTables())
		var words []string
		for _, table := range tables {
			words = append(words, fmt.Sprint(table.ID))
		}
		if got := outcome(words, err); got != tt.want {
			t.Errorf("%+v: got %q, want %q", tt.order, got, tt.want)
		}
	}
}

func outcome(words []string, err error) string {
	if err != nil {
		return err.Error()
	}
	return strings.Join(words, " ")
}
