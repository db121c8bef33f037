package selftest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"

	"github.com/redoline/redoline/source"
)

// A scenario changes tables of its own, which are then compared with their copies.
//
// In its SQL, {name} stands for a name that no other scenario or run has.
type scenario struct {
	name string
	play func(*player)
}

// A player is the state of one scenario. After the first error its methods do
// nothing, so that a scenario reads as a script.
type player struct {
	*writer
	ctx    context.Context
	run    *run
	prefix string
	// from is an SCN before the scenario's first statement.
	from    source.SCN
	writers []*writer
	random  *rand.Rand

	// samples holds, by column, the one value of each that a plain query would not spell as the copy does.
	samples map[string]Sample
	// mayBeUnsupported is set for a type that LogMiner is known not to give in every release.
	mayBeUnsupported bool
	// expected is what the tables held at a comparison that has failed.
	expected tables
	resynced bool

	mu     sync.Mutex
	err    error
	script strings.Builder
}

// A skip ends a scenario that the database cannot play.
type skip struct{ reason string }

func (s skip) Error() string { return s.reason }

func newPlayer(ctx context.Context, r *run, prefix string) *player {
	p := &player{ctx: ctx, run: r, prefix: prefix, random: rand.New(rand.NewPCG(1, 1)), samples: map[string]Sample{}}
	p.writer = p.connect()
	return p
}

func (p *player) failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// step runs work unless the scenario has ended, and ends it at an error.
func (p *player) step(work func() error) {
	if p.failure() != nil {
		return
	}
	err := work()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		p.err = err
	}
}

func (p *player) result(name string) Result {
	err := p.failure()
	if _, skipped := errors.AsType[skip](err); skipped {
		return Result{name, Skipped, err.Error()}
	}
	stopped, _ := errors.AsType[errStopped](err)
	switch {
	case p.mayBeUnsupported && strings.Contains(stopped.cause, "UNSUPPORTED"):
		return Result{name, Skipped, "this database's LogMiner reports the type as UNSUPPORTED, so Redoline stops a table that has it"}
	case err != nil:
		return Result{name, Failed, err.Error()}
	case p.resynced:
		return Result{name, Passed, "with a snapshot"}
	}
	return Result{name, Passed, ""}
}

// log adds to the script that a bug report shows.
func (p *player) log(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprintf(&p.script, format+"\n", args...)
}

// require skips the scenario, for that reason, unless a condition holds.
func (p *player) require(holds bool, reason string) {
	if !holds {
		p.step(func() error { return skip{reason} })
	}
}

func (p *player) begin() {
	if p.run.capture == nil {
		p.startCapture()
		p.awaitSource()
	}
	p.step(func() (err error) {
		p.from, err = p.run.capture.clock.Now(p.ctx)
		return err
	})
}

func (p *player) hasBegun() bool { return p.from != 0 }

// startCapture starts a new pipeline, which takes a snapshot of the tables that have rows.
func (p *player) startCapture() {
	p.step(func() error { return p.run.openCapture(p.ctx) })
	p.startSource()
}

func (p *player) endCapture() { p.step(p.run.closeCapture) }

// startSource goes on from the checkpoint.
func (p *player) startSource() {
	p.step(func() error {
		p.log("-- The source starts.")
		return p.run.capture.startSource(p.ctx)
	})
}

func (p *player) stopSource() {
	p.step(func() error {
		p.log("-- The source stops.")
		p.run.capture.stopSource()
		return nil
	})
}

// awaitSource lets the source read all that has happened so far.
func (p *player) awaitSource() {
	p.step(func() error {
		p.log("-- The source catches up.")
		return p.run.capture.awaitSource(p.ctx, p.prefix)
	})
}

// create makes a table, whose columns have Oracle's names for the types.
func (p *player) create(name, columns string) { p.define(definition{name: name, columns: columns}) }

func (p *player) define(t definition) {
	p.execEach(p.run.Database.create(t))
	// Or the rows that follow could come by the table's first snapshot, and prove nothing of the log.
	if p.run.site.snapshotsNewTables && p.run.capture != nil && p.run.capture.isRunning() {
		p.awaitSource()
	}
}

// compare ends the scenario unless the copy comes to hold what the tables do.
func (p *player) compare() {
	p.step(func() (err error) {
		p.expected, err = p.readTables()
		if err != nil {
			return err
		}
		p.log("-- The copy is compared with the tables.")
		c := p.run.capture
		if err := c.catchUp(p.ctx, p.prefix); err != nil {
			return err
		}
		p.resynced, err = c.resyncs(p.ctx, p.prefix)
		if err != nil {
			return err
		}
		if err := p.compareCopy(p.ctx, c); err != nil {
			return err
		}
		p.expected = nil
		return nil
	})
}

// text returns that many characters, which do not compress well, and have some that need care in SQL.
func (p *player) text(length int) string {
	alphabet := []rune("abcdefghijklmnopqrstuvwxyz0123456789 '\"\\;,\n")
	if p.run.site.isUnicode {
		alphabet = append(alphabet, 'é', '☃')
	}
	text := make([]rune, length)
	for i := range text {
		text[i] = alphabet[p.random.IntN(len(alphabet))]
	}
	return string(text)
}

func (p *player) bytes(length int) []byte {
	data := make([]byte, length)
	for i := range data {
		data[i] = byte(p.random.Uint32())
	}
	return data
}
