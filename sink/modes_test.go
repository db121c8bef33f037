package sink_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoline/redoline/sink"
)

// A recorder notes what each Write holds, as "table op id".
type recorder struct {
	sink.Target
	writes []string
}

func (*recorder) Traits() sink.Traits { return sink.Traits{} }

func (r *recorder) Write(ctx context.Context, batches []sink.Batch, moves []sink.Move) error {
	err := r.Target.Write(ctx, batches, moves)
	var changes []string
	for _, b := range batches {
		for _, c := range b.Changes {
			changes = append(changes, fmt.Sprintf("%s %c %s", b.Table.Name.Table, c.Op, slices.Concat(c.After, c.Before)[0].Text))
		}
	}
	if err == nil && changes != nil {
		r.writes = append(r.writes, strings.Join(changes, ", "))
	}
	return err
}

const family = `CREATE TABLE parent (id NUMBER(9) PRIMARY KEY, v NUMBER(9))
	CREATE TABLE child (id NUMBER(9) PRIMARY KEY, parent NUMBER(9))
	= child id parent:
	`

func TestTransactionsAreAppliedWholeAndInOrder(t *testing.T) {
	t.Parallel()
	r := newRig(t, "postgres")
	r.tune = func(c *sink.Config) { c.Transactional = true }
	r.address += "&triggers=fire" // so that the foreign key is checked
	r.play(family + `hand ALTER TABLE {child} ADD FOREIGN KEY (parent) REFERENCES {parent} (id)
		+ parent 1 0 & + child 1 1 & ~ parent 1 0 > 1 1 & + parent 2 0 & + child 2 2 & - child 1 1 & - parent 1 1
		ALTER TABLE parent ADD w NUMBER(9)
		+ parent 3 0 0 & ~ child 2 2 > 2 3`)
	r.publish()
	target := &recorder{Target: r.open()}
	r.check(r.apply(target))
	want := []string{"PARENT c 1, CHILD c 1, PARENT u 1, PARENT c 2, CHILD c 2, CHILD d 1, PARENT d 1", "PARENT c 3, CHILD u 2"}
	if !slices.Equal(target.writes, want) {
		t.Errorf("the target's transactions are %q, want %q", target.writes, want)
	}

	// A refused row holds up its whole transaction, and all later ones.
	r.play(`+ parent 4 0 0 & + child 3 4 & + child 4 99 & + child 5 4
		+ parent 5 0 0
		= parent id v w: 2 0 -, 3 0 0
		? S.CHILD is paused .* ID="4" .* foreign key
		ask child skip-row
		= child id parent: 2 3, 3 4, 5 4
		= parent id v w: 2 0 -, 3 0 0, 4 0 0, 5 0 0`)
}

func TestAPauseCanHoldTheWholeSink(t *testing.T) {
	t.Parallel()
	r := newRig(t, "sqlite")
	r.tune = func(c *sink.Config) { c.PauseSink = true }
	r.play(family + `policy add=pause
		ALTER TABLE parent ADD w NUMBER(9)
		? S.PARENT is paused
		+ child 1 1
		ALTER TABLE child DROP COLUMN parent
		= child id parent:
		ask parent follow
		= child id: 1`)
}

func TestBadRowsAreSetAsideAndReplayed(t *testing.T) {
	t.Parallel()
	r := newRig(t, "postgres")
	r.tune = func(c *sink.Config) { c.DeadLetters = true }
	outcomes := func(letters []sink.DeadLetter, err error) string {
		r.check(err)
		var all []string
		for _, l := range letters {
			row, _, _ := strings.Cut(l.Row, ",")
			all = append(all, strings.TrimSpace(fmt.Sprint(l.Table.Table, " ", row, " ", l.Outcome)))
		}
		slices.Sort(all)
		return strings.Join(all, "; ")
	}
	replay := func(want string) {
		t.Helper()
		target := r.open()
		defer target.Close()
		if got := outcomes(sink.ReplayDeadLetters(t.Context(), r.config(), target)); got != want {
			t.Errorf("the replay gave %s\nwant %s", got, want)
		}
	}
	r.play(family + `CREATE TABLE emptied (id NUMBER(9) PRIMARY KEY)
		hand ALTER TABLE {parent} ADD CONSTRAINT small CHECK (v < 10); ALTER TABLE {parent} ADD CHECK (v < 99)
		hand ALTER TABLE {child} ADD CHECK (parent < 10); ALTER TABLE {emptied} ADD CHECK (id < 10)
		+ parent 1 50 & + parent 2 50 & + parent 3 50 & + parent 4 99 & + parent 5 1 & + child 1 50 & + emptied 50
		= parent id v: 5 1
		~ parent 2 50 > 2 7 & - parent 3 50
		ALTER TABLE child ADD w NUMBER(9)
		TRUNCATE TABLE emptied
		= parent id v: 2 7, 5 1
		hand ALTER TABLE {parent} DROP CONSTRAINT small`)
	replay(`CHILD  too old; EMPTIED ID="50" obsolete; ` +
		`PARENT ID="1" applied; PARENT ID="2" applied; PARENT ID="3" applied; PARENT ID="4" refused`)
	r.play("= parent id v: 1 50, 2 7, 5 1")
	replay(`PARENT ID="4" refused`)
}

func TestNULCanBeReplaced(t *testing.T) {
	t.Parallel()
	r := newRig(t, "postgres")
	r.tune = func(c *sink.Config) { c.NUL = "�" }
	r.play("CREATE TABLE t (v VARCHAR2(3))\n+ t a\x00b\n+ t c\x00d\n= t v: a�b, c�d\n- t a\x00b\n= t v: c�d")
}

func TestABookmarkTakesASinkBack(t *testing.T) {
	for _, kind := range targetKinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, kind)
			target := r.open()
			defer target.Close()
			r.play("CREATE TABLE t (n NUMBER(9))\n= t n:")
			bookmark, err := sink.ReadBookmark(t.Context(), target)
			r.check(err)
			r.play("+ t 1\nCREATE TABLE u (n NUMBER(9))\n+ u 2\n= u n: 2\nhand DELETE FROM {t}\nhand DROP TABLE {u}")

			stream, _, err := r.ops().Position(t.Context())
			r.check(err)
			if err := bookmark.Set(t.Context(), target, "another"); err == nil {
				t.Error("the bookmark was taken for other topics")
			}
			r.check(bookmark.Set(t.Context(), target, stream))
			r.play("= t n: 1\n= u n: 2")
		})
	}
}
