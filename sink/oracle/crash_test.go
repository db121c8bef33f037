package oracle_test

import (
	"database/sql/driver"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/source/oracle/orasim"
)

const three = "create table t (id number(9) primary key, v varchar2(10), w varchar2(10))"

// dying returns a hook that loses the connection for good, before or after the nth
// round trip. Queries are not counted: dying at one is dying after the call before it.
func dying(n int, after bool, died *bool) func(string, []driver.NamedValue, func() error) error {
	return func(text string, _ []driver.NamedValue, call func() error) error {
		if !strings.HasPrefix(text, "SELECT") {
			n--
		}
		if n > 0 {
			return call()
		}
		if after && !*died {
			_ = call() // the answer is lost
		}
		*died = true
		return driver.ErrBadConn
	}
}

// withoutRepeats forgets a step that ran twice in a row, which those that change no structure may.
func withoutRepeats(history []string) []string {
	return slices.CompactFunc(history, func(a, b string) bool {
		return a == b && (strings.Contains(a, "TRUNCATE") || strings.Contains(a, "DEFAULT NULL"))
	})
}

func TestAChangeIsMadeOnceWhereverItsTaskDies(t *testing.T) {
	filled := []string{three, "+1|a|x"}
	for _, tt := range []struct {
		name   string
		setUp  []string
		change string
	}{
		{"create", nil, three},
		{"drop", filled, "drop"},
		{"truncate", filled, "truncate"},
		{"rename", filled, "alter table t rename to u"},
		{"another owner", []string{three, "+1|a|x", "index V"}, "owner OTHER"},
		{"add with a default", filled, "alter table t add n number(3) default 7 not null"},
		{"drop and add a namesake", filled, "alter table t drop column v; alter table t add v date"},
		{"swap names",
			filled, "alter table t rename column v to u; alter table t rename column w to v; alter table t rename column u to w"},
		{"text to a LOB", filled, "alter table t modify v varchar2(9000)"},
		{"move the key", filled, "alter table t drop primary key; alter table t add primary key (v)"},
		{"create an index", filled, "index V W"},
		{"drop an index", []string{three, "index V"}, "index"},

		{"verbatim create", nil, "verbatim " + three},
		{"verbatim add", filled, "verbatim alter table t add (n number default 7, m date)"},
		{"verbatim rename", filled, "verbatim alter table t rename column v to u"},
		{"verbatim move", filled, "verbatim alter table t move"},
		{"verbatim drop", filled, "verbatim drop table t purge"},
		{"create a sequence", nil, "object create sequence s"},
		{"drop a view", []string{"object create view v as select 1 n from dual"}, "object drop view v"},
		{"create a program that does not compile", nil, "object create procedure p as begin"},
		{"drop a verbatim index", []string{three, "object create index i on t (v)"}, "object drop index i"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			want, _, undisturbed := prepareTask(t, tt.setUp)
			undisturbed.follow(tt.change)

			for n, died := 2, true; died; n++ {
				db, wire, k := prepareTask(t, tt.setUp)
				c := k.change(tt.change)
				died, wire.hook = false, dying(n/2, n%2 == 1, &died)
				if err := k.alter(c); died && strings.HasPrefix(codeOf(err), "refused") {
					t.Fatalf("call %d: a lost connection is taken for a refusal: %v", n/2, err)
				}

				// The successor does as a sink does: it goes by the stored revision.
				next := start(t, db)
				next.revision = revisionIn(t, next)
				if next.revision < undisturbed.revision {
					check(t, next.alter(c))
				}
				if got := revisionIn(t, next); got != undisturbed.revision {
					t.Fatalf("call %d: the revision is %d, want %d", n/2, got, undisturbed.revision)
				}
				checkSameOutcome(t, n/2, db, want)
			}
		})
	}
}

// prepareTask starts a task on a new database, and plays steps: rows if they begin with +, and otherwise changes.
func prepareTask(t *testing.T, steps []string) (*orasim.DB, *tap, *task) {
	db := simulated(t)
	wire := &tap{Connector: db}
	k := start(t, wire)
	for _, step := range steps {
		if step[0] == '+' {
			check(t, k.write(step))
		} else {
			k.follow(step)
		}
	}
	return db, wire, k
}

// checkSameOutcome compares the contents and DDL of a database whose task died at a call with those of an undisturbed one.
func checkSameOutcome(t *testing.T, call int, db, undisturbed *orasim.DB) {
	t.Helper()
	if got, want := contents(db), contents(undisturbed); got != want {
		t.Fatalf("call %d: got\n%s\nwant\n%s", call, got, want)
	}
	if got, want := withoutRepeats(db.DDL()), undisturbed.DDL(); !slices.Equal(got, want) {
		t.Fatalf("call %d: ran %q, want %q", call, got, want)
	}
}

func revisionIn(t *testing.T, target sink.Target) int64 {
	t.Helper()
	p, err := target.Load(t.Context())
	check(t, err)
	if len(p.Tables) == 0 {
		return 0
	}
	return p.Tables[0].Revision
}

func TestRowsAreWrittenOnceWhereverTheConnectionIsLost(t *testing.T) {
	for n, died := 2, true; died; n++ {
		db := simulated(t)
		wire := &tap{Connector: db}
		k := start(t, wire)
		k.follow("create table t (v varchar2(10))")
		check(t, k.write("+a", "+a"))

		died, wire.hook = false, dying(n/2, n%2 == 1, &died)
		err := k.write("-a", "+b")
		wire.hook = nil
		if err != nil { // the same target goes on, in a new session
			err = k.write("-a", "+b")
		}
		if err != nil && !errors.Is(err, sink.ErrFenced) {
			t.Fatalf("call %d: %v", n/2, err)
		}
		if got := contents(db); !strings.HasSuffix(got, "[[{1 a}] [{1 b}]]\n") {
			t.Fatalf("call %d: got %s, want the rows a and b", n/2, got)
		}
	}
}
