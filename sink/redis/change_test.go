package redis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
	"github.com/redoline/redoline/sink/redis/redistest"
	"github.com/redoline/redoline/testcontainers"
)

// A scene is a server with one table of some pages, whose row n has the id n and n+1 in v.
type scene struct {
	*testing.T
	url   string
	table *schema.Table
}

const sceneRows = 2*pageRows + 7

func newScene(t *testing.T, url string) *scene {
	s := &scene{T: t, url: url}
	first := s.open()
	s.must(first.client.FlushAll(t.Context()).Err())
	s.table = s.after("create table t (id number(9) primary key, v number(9), w date)")
	b := sink.Batch{Table: s.table, Revision: 1}
	for n := range sceneRows {
		row := schema.Row{schema.Text(fmt.Sprint(n)), schema.Text(fmt.Sprint(n + 1)), {}}
		b.Changes = append(b.Changes, schema.RowChange{Op: schema.Insert, After: row})
	}
	s.must(first.Alter(t.Context(), sink.Change{After: s.table}, sink.TableState{Revision: 1}))
	s.must(first.Write(t.Context(), []sink.Batch{b}, nil))
	return s
}

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) open() *target {
	opened, err := Open(s.Context(), s.url, "test")
	s.must(err)
	s.Cleanup(func() { s.must(opened.Close()) })
	return opened.(*target)
}

func (s *scene) after(statements ...string) *schema.Table {
	t := s.table
	for _, text := range statements {
		statement, err := ddl.Parse(text, "APP")
		s.must(err)
		t, err = statement.Apply(t)
		s.must(err)
	}
	return t
}

// A fuse lets some commands through, and then none, as if its task had died.
type fuse struct{ left int }

var errDead = errors.New("the task is dead")

func (f *fuse) DialHook(next redis.DialHook) redis.DialHook { return next }

func (f *fuse) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (f *fuse) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		f.left--
		if f.left < 0 {
			return errDead
		}
		return next(ctx, cmd)
	}
}

// TestAChangeOutlivesItsTask moves every row to the next one's key, and lets the task die at each command in turn.
func TestAChangeOutlivesItsTask(t *testing.T) {
	url := testcontainers.Redis(t)
	for commands, err := 0, errDead; err != nil; commands++ {
		s := newScene(t, url)
		c := sink.Change{Before: s.table, After: s.after("alter table t drop primary key", "alter table t add primary key (v)",
			"alter table t rename column id to was", "alter table t drop column w", "alter table t add id number(1) default 7")}
		dying, heir := s.open(), s.open()
		dying.client.AddHook(&fuse{commands})
		err = dying.Alter(t.Context(), c, sink.TableState{Revision: 2})
		if err != nil && !errors.Is(err, errDead) {
			t.Fatal(err)
		}
		for range 2 { // the first may only finish what it finds, or be refused as a repeat
			if err := heir.Alter(t.Context(), c, sink.TableState{Revision: 2}); !errors.Is(err, sink.ErrFenced) {
				s.must(err)
			}
		}
		columns, rows, err := redistest.Read(t.Context(), url, c.After)
		wrong := slices.IndexFunc(rows, func(r schema.Row) bool {
			var was int
			_, err := fmt.Sscan(r[0].Text, &was)
			return err != nil || r[1].Text != fmt.Sprint(was+1) || r[2].Text != "7"
		})
		if err != nil || strings.Join(columns, " ") != "was v id" || len(rows) != sceneRows || wrong >= 0 {
			t.Fatalf("after %d commands: the columns %q, %d rows, of which %d is wrong, and the error %v",
				commands, columns, len(rows), wrong, err)
		}
	}
}

func TestWhatWasLost(t *testing.T) {
	url := testcontainers.Redis(t)
	for want, command := range map[string][]any{
		"does not exist": {"DEL", "_redoline:table:app:t"},
		"app:t:300":      {"SET", "app:t:300", "no hash"},
	} {
		s := newScene(t, url)
		task := s.open()
		s.must(task.client.Do(t.Context(), command...).Err())
		c := sink.Change{Before: s.table, After: s.after("alter table t drop column v")}
		if err := task.Alter(t.Context(), c, sink.TableState{Revision: 2}); !isRefusal(err) || !strings.Contains(err.Error(), want) {
			t.Fatalf("after %q, got the error %v, want a refusal with %q", command, err, want)
		}
		if v := task.client.HGet(t.Context(), "app:t:1", "v").Val(); v != "2" {
			t.Errorf("after %q, the refused change left the value %q", command, v)
		}
		c.Truncate = true // as a snapshot begins
		s.must(task.Alter(t.Context(), c, sink.TableState{Revision: 2}))
	}
}

func TestAServerThatEvictsIsRefused(t *testing.T) {
	_, err := Open(t.Context(), testcontainers.Redis(t, "--maxmemory", "1gb", "--maxmemory-policy", "allkeys-lru"), "test")
	if err == nil || !strings.Contains(err.Error(), "noeviction") {
		t.Errorf("got the error %v", err)
	}
}
