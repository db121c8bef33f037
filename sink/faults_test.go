package sink_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/internal/embedded"
	"github.com/redoline/redoline/internal/kafka"
	"github.com/redoline/redoline/sink"
)

// A flaky target fails a few calls, before or after they take effect.
type flaky struct {
	sink.Target
	random *rand.Rand
	left   int
}

func (*flaky) Traits() sink.Traits { return sink.Traits{} }

func (f *flaky) call(work func() error) error {
	if f.left == 0 || f.random.IntN(4) > 0 {
		return work()
	}
	f.left--
	if f.left%2 == 0 {
		return errors.New("the connection broke")
	}
	if err := work(); err != nil {
		return err
	}
	return errors.New("the acknowledgement was lost")
}

func (f *flaky) Write(ctx context.Context, batches []sink.Batch, moves []sink.Move) error {
	return f.call(func() error { return f.Target.Write(ctx, batches, moves) })
}

func (f *flaky) Alter(ctx context.Context, c sink.Change, next sink.TableState) error {
	return f.call(func() error { return f.Target.Alter(ctx, c, next) })
}

// A row that crossed a TRUNCATE either way would show in t, and one applied twice in bag.
func TestTasksShareTheWorkThroughFailures(t *testing.T) {
	for _, kind := range targetKinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, kind)
			r.play("CREATE TABLE t (id NUMBER(9) PRIMARY KEY)\nCREATE TABLE bag (n NUMBER(9))\n= bag n:")
			const rounds = 8
			for round := range rounds {
				r.play(fmt.Sprintf("TRUNCATE TABLE t\n+ bag 1\n"+
					"ALTER TABLE bag RENAME COLUMN n TO n%d\nALTER TABLE bag RENAME COLUMN n%[1]d TO n", round))
				for i := range 9 {
					r.play(fmt.Sprintf("+ t %d%d", round+1, i))
				}
			}
			r.publish()
			var tasks sync.WaitGroup
			var targets []*flaky
			for seed := range uint64(3) {
				target := &flaky{r.open(), rand.New(rand.NewPCG(seed, 0)), 4}
				targets = append(targets, target)
				tasks.Go(func() {
					if err := r.apply(target); err != nil {
						t.Error(err)
					}
				})
			}
			tasks.Wait()
			r.play("= t id: 80, 81, 82, 83, 84, 85, 86, 87, 88\n= bag n: 1" + strings.Repeat(", 1", rounds-1))
			if left := targets[0].left + targets[1].left + targets[2].left; left > 10 {
				t.Errorf("only %d calls failed", 12-left)
			}
		})
	}
}

const twoTables = `CREATE TABLE t (n NUMBER(9))
	CREATE TABLE other (n NUMBER(9))
	+ t 1
	= t n: 1`

func (r *rig) client() *kgo.Client {
	client, err := kafka.At(r.servers.Brokers).Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	r.check(err)
	r.Cleanup(client.Close)
	return client
}

func TestAForeignRecordPausesItsTable(t *testing.T) {
	ours := []kgo.RecordHeader{
		{Key: "redoline.format", Value: []byte("1")},
		{Key: "redoline.table", Value: []byte("1")},
		{Key: "redoline.version", Value: []byte("1")},
	}
	for name, headers := range map[string][]kgo.RecordHeader{"without our headers": nil, "with our headers": ours} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "sqlite")
			r.play(twoTables)
			r.check(r.client().ProduceSync(t.Context(), &kgo.Record{Topic: "p.S.T", Value: []byte("junk"), Headers: headers}).FirstErr())
			r.play(`+ t 2
				+ other 1
				= other n: 1
				= t n: 1
				? S.T is paused .* p.S.T, partition 0, offset 2 is refused
				ask t skip-row
				= t n: 1, 2`)
		})
	}
}

func TestAnOffsetLostToRetentionIsNeverReset(t *testing.T) {
	for name, before := range map[string]string{"a sink that lags": twoTables, "a new sink": strings.TrimSuffix(twoTables, "= t n: 1")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "sqlite")
			r.play(before + "\n+ t 2\n+ other 1")
			r.publish()
			admin := kadm.NewClient(r.client())
			ends, err := admin.ListEndOffsets(t.Context(), "p.S.T")
			r.check(err)
			_, err = admin.DeleteRecords(t.Context(), ends.Offsets())
			r.check(err)
			r.play("+ t 3\n= other n: 1\n? S.T is paused .* no longer has offset")
			if got := r.contents("t"); strings.Contains(got, "3") {
				t.Errorf("the sink went on past the gap: %s", got)
			}
		})
	}
}

func TestATargetOfOtherTopicsIsRefused(t *testing.T) {
	r := newRig(t, "sqlite")
	r.play(twoTables)
	other, err := embedded.Open(t.Context(), embedded.Options{Dir: t.TempDir(), Broker: true, Registry: true})
	r.check(err)
	r.check(r.servers.Close())
	r.servers, r.published = other, 0
	r.publish()
	if err := r.apply(r.open()); err == nil || !strings.Contains(err.Error(), "filled from other topics") {
		t.Errorf("Run = %v, want a refusal", err)
	}
}
