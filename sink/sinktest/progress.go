package sinktest

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/redoline/redoline/sink"
)

const (
	keyed   = "id number(9) primary key, v varchar2(10)"
	keyless = "id number(9), v varchar2(10)"
)

func testProgress(d *database) {
	testSharing(d)
	d.test("a state is stored as it is", func(k *task) {
		for i, data := range []string{"", hostile, strings.Repeat("Жук😀", 20_000)} {
			state := sink.TableState{ID: math.MaxInt64, Revision: int64(i + 1), Data: data}
			k.must(k.target.Alter(k.Context(), sink.Change{}, state))
			if got := k.twin().load().Tables; !slices.Equal(got, []sink.TableState{state}) {
				k.Fatalf("got %.200v, want %.200v", got, state)
			}
		}
	})
	d.test("each partition has its offset", func(k *task) {
		want := map[sink.Partition]int64{
			{Topic: "a"}: 1, {Topic: "A"}: 2, {Topic: "a", Index: 1}: math.MaxInt64, {Topic: strings.Repeat("t", 249)}: 4,
		}
		var moves []sink.Move
		for p, offset := range want {
			moves = append(moves, sink.Move{Partition: p, To: offset})
		}
		k.must(k.target.Write(k.Context(), nil, moves))
		if got := k.twin().load().Offsets; !maps.Equal(got, want) {
			k.Fatalf("got %v, want %v", got, want)
		}
	})
	d.test("each sink has its progress", func(k *task) {
		k.create(keyed, "1,a")
		other := d.open(k.T, strings.ToUpper(k.owner))
		other.wantProgress()
		other.create(keyed, "1,a")
		other.must(other.store())
		other.wantProgress()
		k.wantProgress()
	})
	d.test("a write that is repeated is fenced", func(k *task) {
		t := k.create(keyless, "")
		for _, want := range []string{"1,a", "1,a; 1,a"} { // a partition's first move, and a later one
			unaware := k.twin()
			k.must(k.write(t, "+1,a"))
			k.wantFenced(unaware.write(t, "+1,a"))
			k.want(t, want)
			k.wantProgress()
		}
	})
	d.test("a change that is repeated is fenced", func(k *task) {
		t := k.define(keyed)
		for _, c := range []sink.Change{{After: t}, {Before: t, After: t, Truncate: true}} {
			unaware := k.twin()
			k.must(k.alter(c))
			k.must(k.write(t, "+1,a"))
			k.wantFenced(unaware.alter(c))
			k.want(t, "1,a")
			k.wantProgress()
		}
	})
	d.test("one wrong move fences the whole write", func(k *task) {
		t := k.create(keyed, "1,a")
		other := sink.Partition{Topic: "other"}
		for _, wrong := range []sink.Move{
			{Partition: partition, To: 9},
			{Partition: partition, From: 2, To: 9},
			{Partition: sink.Partition{Topic: "new"}, From: 1, To: 9},
		} {
			moves := []sink.Move{{Partition: other, To: 1}, wrong}
			k.wantFenced(k.target.Write(k.Context(), []sink.Batch{k.batch(t, changes("+2,b")...)}, moves))
		}
		if offsets := k.load().Offsets; len(offsets) != 1 {
			k.Errorf("got the offsets %v, want one", offsets)
		}
		k.want(t, "1,a")
		k.wantProgress()
	})
	d.test("one wrong revision fences the whole write", func(k *task) {
		t := k.create(keyed, "1,a")
		k.must(k.alter(sink.Change{Before: t, After: t}))
		for _, wrong := range []sink.Batch{{Table: t, Revision: 1}, {Table: t, Revision: 3}, {Table: k.define(keyed), Revision: 1}} {
			right := k.batch(t, changes("+3,c")...)
			wrong.Changes, wrong.Origins = right.Changes, right.Origins
			k.wantFenced(k.store(k.batch(t, changes("+2,b")...), wrong))
		}
		k.want(t, "1,a")
		k.wantProgress()
	})
	d.test("a change cannot skip a revision", func(k *task) {
		t, fresh := k.create(keyed, "1,a"), k.define(keyed)
		k.wantFenced(k.target.Alter(k.Context(), sink.Change{Before: t}, sink.TableState{ID: t.ID, Revision: 3}))
		k.wantFenced(k.target.Alter(k.Context(), sink.Change{}, sink.TableState{ID: t.ID, Revision: 3}))
		k.wantFenced(k.target.Alter(k.Context(), sink.Change{After: fresh}, sink.TableState{ID: fresh.ID, Revision: 2}))
		k.want(t, "1,a")
		k.wantNone(fresh)
		k.wantProgress()
	})
	d.test("a refused batch takes the whole write with it", func(k *task) {
		a, b := k.create(keyed, "1,a"), k.create(keyed, "")
		k.wantRefusal(k.store(k.batch(a, changes("-1,a; +2,b")...), k.batch(b, changes("+1,a; 2,?>2,?")...)))
		k.want(a, "1,a")
		k.want(b, "")
		k.must(k.write(b, "+3,c"))
		k.want(b, "3,c")
	})
	d.test("of rival tasks one wins", func(k *task) {
		t := k.define(keyless)
		wider := k.altered(t, "add w number(9) default 7")
		k.race(func(k *task) error { return k.alter(sink.Change{After: t}) })
		k.race(func(k *task) error { return k.write(t, "+1,a") })
		k.race(func(k *task) error { return k.write(t, "+1,a") })
		k.race(func(k *task) error { return k.alter(sink.Change{Before: t, After: wider}) })
		k.want(wider, "1,a,7; 1,a,7")
	})
}

// race makes one call from several tasks at once, and goes on from the winner's progress.
func (k *task) race(call func(*task) error) {
	k.Helper()
	rivals := []*task{k.twin(), k.twin(), k.twin()}
	errs := make([]error, len(rivals))
	var all sync.WaitGroup
	for i, rival := range rivals {
		all.Go(func() { errs[i] = call(rival) })
	}
	all.Wait()
	winner := slices.Index(errs, nil)
	for i, err := range errs {
		if winner < 0 || i != winner && !errors.Is(err, sink.ErrFenced) {
			k.Fatalf("got %v, want one success and otherwise ErrFenced", errs)
		}
	}
	k.revisions, k.offset = rivals[winner].revisions, rivals[winner].offset
	k.wantProgress()
}
