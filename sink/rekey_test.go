package sink_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/sink"
)

const organisations = `CREATE TABLE org (id NUMBER(9) PRIMARY KEY)
	CREATE TABLE team (org NUMBER(9), id NUMBER(9), PRIMARY KEY (org, id))
	CREATE TABLE member (id NUMBER(9) PRIMARY KEY, org NUMBER(9), team NUMBER(9))
	hand ALTER TABLE {team} ADD FOREIGN KEY (org) REFERENCES {org} (id) ON UPDATE CASCADE ON DELETE CASCADE
	hand ALTER TABLE {member} ADD FOREIGN KEY (org, team) REFERENCES {team} (org, id) ON UPDATE CASCADE ON DELETE CASCADE
	+ org 1 & + team 1 1 & + member 7 1 1
	`

// The source logs a statement's own changes first, and then those of its cascades.
func TestAChangeOfKeyKeepsTheRowsThatDependOnIt(t *testing.T) {
	for _, kind := range []string{"postgres", "mysql"} {
		for _, triggers := range []string{"suppressed", "firing"} {
			t.Run(kind+"/"+triggers, func(t *testing.T) {
				t.Parallel()
				r := newRig(t, kind)
				r.tune = func(c *sink.Config) { c.Transactional = true }
				if triggers == "firing" && strings.Contains(r.address, "?") {
					r.address += "&triggers=fire"
				} else if triggers == "firing" {
					r.address += "?triggers=fire"
				}
				r.play(organisations + `~ org 1 > 2 & ~ team 1 1 > 2 1 & ~ member 7 1 1 > 7 2 1
					= member id org team: 7 2 1
					+ org 1 & + team 1 1 & + member 8 1 1
					~ org 2 > 3 & ~ org 1 > 2 & ~ team 2 1 > 3 1 & ~ team 1 1 > 2 1 & ~ member 7 2 1 > 7 3 ? & ~ member 8 1 1 > 8 2 ?
					~ team 2 1 > 3 5 & ~ member 8 2 1 > 8 3 5
					= team org id: 3 1, 3 5
					= member id org team: 7 3 1, 8 3 5
					- org 3 & - team 3 1 & - team 3 5 & - member 7 3 1 & - member 8 3 5
					= org id: 2
					= member id org team:`)
				r.wantEvidence("")
			})
		}
	}
}

type rekeyRecorder struct{ *recorder }

func (rekeyRecorder) Traits() sink.Traits { return sink.Traits{Rekeys: true} }

func TestOnlyAChangeOfKeyBecomesAnUpdate(t *testing.T) {
	const changes = "+ t 1 0 & ~ t 1 0 > 2 0 & - t 2 0 & + t 3 0 & ~ t 3 0 > 3 1 & ~ t 3 1 > 9 1 & ~ t 9 1 > 4 1"
	for _, tt := range []struct {
		name, rules, want string
	}{
		{name: "plain", want: "T c 1, T u 2, T d 2, T c 3, T u 3, T u 9, T u 4"},
		{name: "across a WHERE", rules: "sink MAP s.t, TARGET s.t, WHERE (id < 9);",
			want: "T c 1, T u 2, T d 2, T c 3, T u 3, T d 3, T c 4"},
		{name: "with KEYCOLS", rules: "sink MAP s.t, TARGET s.t, KEYCOLS (id, v);",
			want: "T c 1, T u 2, T d 2, T c 3, T u 3, T u 9, T u 4"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "sqlite")
			r.tune = func(c *sink.Config) { c.Transactional = true }
			r.play(tt.rules + "\nCREATE TABLE t (id NUMBER(9) PRIMARY KEY, v NUMBER(9) NOT NULL)\n" + changes)
			r.publish()
			target := &recorder{Target: r.open()}
			r.check(r.apply(rekeyRecorder{target}))
			if !slices.Equal(target.writes, []string{tt.want}) {
				t.Errorf("the target got %q, want %q", target.writes, tt.want)
			}
			r.play("= t id v: 4 1")
			r.wantEvidence("")
		})
	}
}
