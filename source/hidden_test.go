package source

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
)

func underRules(t *testing.T, text string, history []*event.DDL, s script) []*event.DDL {
	t.Helper()
	rules, _, err := filter.Parse(filter.Source, "r.prm", text)
	if err != nil {
		t.Fatal(err)
	}
	result, err := Rehearse(t.Context(), Config{Prefix: "p", Rules: rules, Log: slog.New(slog.DiscardHandler)}, history, s)
	if err != nil {
		t.Fatal(err)
	}
	return result.Events
}

// letOut spells the columns that an event publishes, and whether its table waits.
func letOut(e *event.DDL) string {
	var names []string
	for _, c := range e.After.Columns {
		names = append(names, c.Name)
	}
	text := fmt.Sprint(e.Name.Table, names)
	if e.StopCause == event.CauseUndecided && e.Snapshot == nil {
		text += " waits"
	}
	return text
}

func lastOf(events []*event.DDL, table string) (last *event.DDL) {
	for _, e := range events {
		if e.Name.Table == table {
			last = e
		}
	}
	return last
}

func TestNoValueOfAHiddenColumnIsInAnEvent(t *testing.T) {
	const (
		rules   = "TABLE s.payment, COLSEXCEPT (card, pin); TABLE s.*; TABLE x.*;"
		payment = "create table payment (id int, card varchar2(19) default '4111') partition by hash (id) (partition p1);"
		plain   = payment + "create table t (id int, note varchar2(19));"
	)
	tests := []struct{ name, statements, want string }{
		{"its own table", payment + "alter table payment add pin number(9) default 4111 not null", "PAYMENT[ID]"},
		{"a new table", payment + "create table t (id int, card varchar2(19) default '4111' check (card <> 'x4111'))", "T[ID] waits"},
		{"a new column", plain + "alter table t add pin number(9) default 4111", "T[ID NOTE] waits"},
		{"a renamed column", plain + "alter table t rename column note to card", "T[ID] waits"},
		{"a rename while it waits", plain + "alter table t add card int; alter table t rename column card to c", "T[ID NOTE] waits"},
		{"a comment while it waits", plain + "alter table t add card int; comment on column t.card is 'like 4111'", "T[ID NOTE] waits"},
		{"the hidden column's new name",
			plain + "alter table payment rename column card to pan; alter table t add pan int", "T[ID NOTE] waits"},
		{"a query", payment + "create table t as select id, '4111' card from payment", "T[]"},
		{"a copy that is swapped in",
			payment + "create table t (id int, card int); drop table payment; rename t to payment", "PAYMENT[ID]"},
		{"an exchange",
			payment + "create table x.t (id int, pan varchar2(19)); alter table payment exchange partition p1 with table x.t", "T[ID]"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			events := underRules(t, rules, nil, sql(tt.statements))
			name, _, _ := strings.Cut(tt.want, "[")
			if got := letOut(lastOf(events, name)); got != tt.want {
				t.Errorf("got %s, want %s", got, tt.want)
			}
			for _, e := range events {
				if record, err := e.Record("p", 1); err != nil || bytes.Contains(record.Value, []byte("4111")) {
					t.Errorf("the event of %q has the value, or the error %v", e.Statement, err)
				}
			}
		})
	}
}

func TestNoValueOfAHiddenColumnThatAWhereReadsIsInAnEvent(t *testing.T) {
	const rules = "TABLE s.t, COLSEXCEPT (pin), WHERE (pin > 0);"
	events := underRules(t, rules, nil, sql("create table t (id int); alter table t add pin int default 4111 not null;"+
		"alter table t add n int"))
	if got := letOut(lastOf(events, "T")); got != "T[ID N]" {
		t.Errorf("got %s, want its other columns", got)
	}
	for _, e := range events {
		if record, err := e.Record("p", 1); err != nil || bytes.Contains(record.Value, []byte("4111")) {
			t.Errorf("the event of %q has the value, or the error %v", e.Statement, err)
		}
	}
}

func TestAWhereKeepsAnInitialValueThatWasPublishedBefore(t *testing.T) {
	history := underRules(t, "TABLE s.t;", nil, sql("create table t (id int); alter table t add pin int default 7 not null"))
	events := underRules(t, "TABLE s.t, COLSEXCEPT (pin), WHERE (pin > 0);", history, sql("alter table t add n int"))
	if got := lastOf(events, "T").Whole.Columns[1].Initial; got.Text != "7" {
		t.Errorf("got %v, by which the WHERE cannot judge the older rows", got)
	}
}

func TestATableThatIsPublishedAlreadyGoesOn(t *testing.T) {
	history := underRules(t, "TABLE s.*;", nil, sql("create table payment (id int, card int); create table t (id int, card int)"))
	events := underRules(t, "TABLE s.payment, COLSEXCEPT (card); TABLE s.*;", history, sql("alter table t add n int"))
	if got := letOut(lastOf(events, "T")); got != "T[ID CARD N]" {
		t.Errorf("got %s, want all of its columns", got)
	}
}

func TestATableWaitsThroughARestart(t *testing.T) {
	for _, option := range []string{"COLS (id)", "WHERE (card > 0)"} {
		rules := "TABLE s.payment, " + option + "; TABLE s.*;"
		history := underRules(t, rules, nil, sql("create table payment (id int, card int); create table t (id int, card int);"+
			"alter table payment add n int; drop table payment"))
		if got := letOut(lastOf(underRules(t, rules, history, sql("alter table t add m int")), "T")); !strings.HasSuffix(got, "waits") {
			t.Errorf("under %s got %s, which does not wait", option, got)
		}
	}
}
