package sink_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/sink"
)

// TestScenarios plays the files in testdata on every target. A scenario begins
// with "## name", after the lines at the top of its file. Both tasks start
// anew for each check, so every scenario also tests a restart.
//
//	ALTER TABLE t …          a statement in the source, by the owner S
//	+ t 1 a                  an insert; - is NULL, ? is unknown, _ is a blank
//	~ t 1 a > 1 b            an update
//	- t 1 b                  a delete; & joins changes into one transaction
//	policy add=pause         set the sink's policy from here on
//	source TABLE s.*; | DDL  set the source's rules; | ends a line
//	sink MAP s.*, TARGET x.* the same for the sink
//	hand ALTER TABLE {t} …   run SQL in the target
//	ask t follow             an operator's request; * is every table
//	= t id v: 1 a, 2 b       check the target's columns and rows, or "absent"
//	? pattern                check that redoline status matches
func TestScenarios(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	// They mostly wait for Kafka, so more run at once than t.Parallel would let.
	var all sync.WaitGroup
	slots := make(chan struct{}, 6)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		scenarios := strings.Split("\n"+string(text), "\n## ")
		for _, scenario := range scenarios[1:] {
			name, steps, _ := strings.Cut(scenario, "\n")
			for _, kind := range targetKinds {
				slots <- struct{}{}
				all.Go(func() {
					defer func() { <-slots }()
					t.Run(kind+"/"+strings.TrimSuffix(filepath.Base(file), ".txt")+"/"+name, func(t *testing.T) {
						newRig(t, kind).play(scenarios[0] + "\n" + steps)
					})
				})
			}
		}
	}
	all.Wait()
}

func (r *rig) play(steps string) {
	r.Helper()
	for line := range strings.Lines(steps) {
		line = strings.TrimSpace(line)
		verb, rest, _ := strings.Cut(line, " ")
		table, detail, _ := strings.Cut(rest, " ")
		r.step = line
		switch verb {
		case "", "#":
		case "policy":
			r.catchUp()
			r.setPolicy(rest)
		case "source", "sink":
			r.catchUp()
			side := map[string]filter.Side{"source": filter.Source, "sink": filter.Sink}[verb]
			var err error
			r.rules[side], _, err = filter.Parse(side, verb+".prm", strings.ReplaceAll(rest, "|", "\n"))
			r.check(err)
		case "hand":
			r.catchUp()
			r.byHand(rest)
		case "ask":
			r.catchUp()
			request := control.Request{Table: strings.Trim(table, "*"), Action: event.Action(detail), By: "test"}
			_, err := control.Send(r.Context(), r.ops(), request)
			r.check(err)
		case "=":
			r.catchUp()
			if got := r.contents(table); got != detail {
				r.Fatalf("%s\ngot %s\n%s", line, got, r.status())
			}
		case "?":
			r.catchUp()
			pattern := regexp.MustCompile(`(?s)` + strings.NewReplacer(" .* ", ".*", " ", " +").Replace(rest))
			if status := r.status(); !pattern.MatchString(status) {
				r.Fatalf("%s\ngot %s", line, status)
			}
		default:
			r.script = append(r.script, line)
		}
		r.settled = r.settled && (verb == "=" || verb == "?" || verb == "" || verb == "#")
	}
}

func (r *rig) setPolicy(choices string) {
	p := &r.policy
	fields := map[string]*sink.Choice{
		"add": &p.AddColumn, "drop": &p.DropColumn, "retype": &p.RetypeColumn,
		"rename": &p.Rename, "truncate": &p.Truncate, "table": &p.DropTable,
	}
	for pair := range strings.FieldsSeq(choices) {
		name, choice, _ := strings.Cut(pair, "=")
		*fields[name] = sink.Choice(choice)
	}
}

// contents spells a target's table as a scenario does. Its owner is S, unless the name has one.
func (r *rig) contents(table string) string {
	owner, name := splitName(table)
	columns, rows, err := r.replica.Rows(r.Context(), owner, name, nil)
	if err != nil && regexp.MustCompile(`no such table|not exist|doesn't exist`).MatchString(err.Error()) {
		return "absent"
	}
	r.check(err)
	var lines []string
	for _, row := range rows {
		var values []string
		for _, column := range columns {
			values = append(values, "-")
			if row[column] != nil {
				values[len(values)-1] = strings.ReplaceAll(*row[column], " ", "_")
			}
		}
		lines = append(lines, strings.Join(values, " "))
	}
	slices.Sort(lines)
	return strings.TrimSpace(fmt.Sprintf("%s: %s", strings.Join(columns, " "), strings.Join(lines, ", ")))
}

func (r *rig) byHand(statement string) {
	_, err := r.replica.Exec(regexp.MustCompile(`\{[\w.]+\}`).ReplaceAllStringFunc(statement, func(name string) string {
		return r.replica.Name(splitName(strings.Trim(name, "{}")))
	}))
	r.check(err)
}

func splitName(name string) (owner, table string) {
	if owner, table, ok := strings.Cut(strings.ToUpper(name), "."); ok {
		return owner, table
	}
	return "S", strings.ToUpper(name)
}
