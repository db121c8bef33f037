package testcontainers

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// TestDDLFromOracleToOracle plays the scenarios of testdata/verbatim.txt, each of
// which begins with "## name". Both tasks start anew for each check.
//
//	source DDL | TABLE app.*;  set the source's rules; | ends a line
//	sink MAP app.*, TARGET …   the same for the sink
//	CREATE TABLE t …           a statement in the source, by APP
//	by JOE CREATE ROLE r       the same by another user
//	hand CREATE TABLE t …      a statement in the target, by APP
//	ask DDL follow             an operator's request
//	> statement                check the next DDL that the target has run; > alone, that there is no more
//	= APP T (ID): 1, 2         check an owner's tables in the target
//	? pattern                  check that redoline status matches
func TestDDLFromOracleToOracle(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/verbatim.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, scenario := range strings.Split("\n"+string(text), "\n## ")[1:] {
		name, steps, _ := strings.Cut(scenario, "\n")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newLink(t, newSite(t, orasim.Options{}), newSite(t, orasim.Options{}), "TABLE app.*;", "").play(steps)
		})
	}
}

func (l *link) play(steps string) {
	settled, ran := true, []string(nil)
	for line := range strings.Lines(steps) {
		line = strings.TrimSpace(line)
		verb, rest, _ := strings.Cut(line, " ")
		subject, detail, _ := strings.Cut(rest, " ")
		checks := verb == ">" || verb == "=" || verb == "?"
		if checks && !settled {
			l.catchUp()
			ran = append(ran, l.to.ran()...)
		}
		settled = checks
		switch verb {
		case "", "#":
		case "source":
			l.setRules(filter.Source, rest)
		case "sink":
			l.setRules(filter.Sink, rest)
		case "by":
			l.from.as(subject, detail)
		case "hand":
			l.to.as("APP", rest)
		case "ask":
			_, err := control.Send(l.t.Context(), l.ops(), control.Request{Table: subject, Action: event.Action(detail), By: "test"})
			l.check(err)
		case ">":
			ran = append(ran, "")
			if ran[0] != rest {
				l.t.Fatalf("%s\ngot\n> %s\n%s", line, strings.Join(ran, "\n> "), l.status())
			}
			ran = ran[1:max(1, len(ran)-1)]
		case "=":
			if got := l.to.contents(subject); got != detail {
				l.t.Fatalf("%s\ngot %s\n%s", line, got, l.status())
			}
		case "?":
			want := regexp.MustCompile(`(?s)` + strings.NewReplacer(" .* ", ".*", " ", " +").Replace(rest))
			if status := l.status().String(); !want.MatchString(status) {
				l.t.Fatalf("%s\ngot %s", line, status)
			}
		default:
			l.from.as("APP", line)
		}
	}
}
