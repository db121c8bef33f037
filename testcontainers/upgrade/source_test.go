package upgrade

import (
	"fmt"
	"slices"
	"testing"
)

// A scenario is one upgrade of redoline run with its data folder.
type scenario struct {
	name     string
	reach    moment
	throttle settings
	settings settings
	// killed ends the release by SIGKILL, in place of SIGTERM.
	killed bool
}

// commonScenarios are those that every kind of database can have.
var commonScenarios = []scenario{
	{name: "in mid-snapshot", reach: midSnapshot, throttle: slowSnapshots},
	{name: "with transactions open", reach: midTransaction, killed: true},
	{name: "in a backlog", reach: midBacklog(1)},
	{name: "in a huge transaction", reach: midHugeTransaction, settings: settings{"CONSISTENCY": "transaction"}},
	{name: "at a pause", reach: atPause},
}

var logMinerScenarios = []scenario{
	{name: "in mid-rewind", reach: midRewind},
	{name: "in a shift of keys", reach: midShiftOfKeys},
}

func (s scenario) play(t *testing.T, with programs, db database, to target) {
	p := newEmbeddedPipeline(t, with, db, to)
	p.settings = p.settings.with(s.settings)
	p.throttle = s.throttle
	p.start()
	if s.throttle == nil {
		p.settle()
	}
	goOn := s.reach(p)
	if s.killed {
		p.upgrade((*process).kill)
	} else {
		p.upgrade((*process).stop)
	}
	p.catchUp()

	// The position that is made from the release's must do for a restart too.
	p.source.process.stop()
	p.startSource()
	goOn()
	p.verify()
}

func TestLogMinerGoesOn(t *testing.T) {
	forEachRelease(t, func(t *testing.T, with programs) {
		for _, threads := range []int{1, 2} {
			for i, s := range slices.Concat(commonScenarios, logMinerScenarios) {
				t.Run(fmt.Sprintf("threads=%d/%s", threads, s.name), func(t *testing.T) {
					t.Parallel()
					s.play(t, with, newOracleSource(t, threads, int64(i)), sqliteTarget(t))
				})
			}
		}
	})
}

func TestPostgreSQLGoesOn(t *testing.T) {
	forEachRelease(t, func(t *testing.T, with programs) {
		for _, s := range commonScenarios {
			t.Run(s.name, func(t *testing.T) {
				t.Parallel()
				s.play(t, with, newPostgresSource(t), postgresTarget(t))
			})
		}
	})
}
