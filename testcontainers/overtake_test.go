package testcontainers

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/redoline/redoline/ops/pipeline"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

// A slowScanner lets something happen between its first read and that read's end.
type slowScanner struct {
	source.Scanner
	once      sync.Once
	meanwhile func() error
}

func (s *slowScanner) Scan(ctx context.Context, t *schema.Table, scn source.SCN, keys source.Range, visit func(schema.Row) error) error {
	err := s.Scanner.Scan(ctx, t, scn, keys, visit)
	if keys.Only == nil {
		s.once.Do(func() { err = errors.Join(err, s.meanwhile()) })
	}
	return err
}

func TestWhatHappensWhileRowsAreReadIsNotUndone(t *testing.T) {
	t.Parallel()
	change := func(s *simScene) error {
		tx := s.db.Begin()
		_, updated := tx.Update("APP.B", orasim.Values{"V": "new"}, orasim.Values{"ID": "1"})
		_, deleted := tx.Delete("APP.B", orasim.Values{"ID": "2"})
		_, moved := tx.Update("APP.B", orasim.Values{"ID": "99"}, orasim.Values{"ID": "3"})
		_, unread := tx.Update("APP.B", orasim.Values{"V": "new"}, orasim.Values{"ID": "20"})
		return errors.Join(updated, deleted, moved, unread, tx.Insert("APP.B", orasim.Values{"ID": "0"}), tx.Commit())
	}
	for name, meanwhile := range map[string]func(*simScene) error{
		"changes": change,
		"changes, and undo that is gone": func(s *simScene) error {
			return errors.Join(change(s), errors.New("ORA-01555: snapshot too old"))
		},
		"a new column": func(s *simScene) error { return s.db.Exec("APP", "alter table b add w number default 5") },
		"a TRUNCATE":   func(s *simScene) error { return s.db.Exec("APP", "truncate table b") },
	} {
		for _, key := range []string{"primary key", ""} {
			t.Run(name+"/key="+key, func(t *testing.T) {
				t.Parallel()
				s := newSimScene(t)
				s.must(nil, s.db.Exec("APP", "create table b (id number "+key+", v varchar2(9))"))
				s.must(s.db.SetLogging("APP.B", orasim.AllColumns))
				s.fill("APP.B", 20)
				happened := make(chan struct{})
				s.tune = func(p *pipeline.Pipeline) {
					p.Source.Scanner = &slowScanner{Scanner: p.Source.Scanner, meanwhile: func() error {
						defer close(happened)
						return meanwhile(s)
					}}
				}
				s.start(t, s.db)
				<-happened
				s.awaitSynced()
				s.awaitCopy()
			})
		}
	}
}
