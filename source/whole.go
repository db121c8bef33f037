package source

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/filter"
	"github.com/redoline/redoline/schema"
)

// A table without a key is read by one query. Its rows are published as they
// come, and then the changes that were committed after the query's SCN.

const (
	batchBytes = 1 << 20
	// batches is how many the query may read ahead.
	batches = 16
	// wholeBytes is what one such table is expected to take, as most are small.
	wholeBytes = batches * batchBytes / 2
)

// A wholeScan is the reading of a table without a key.
type wholeScan struct {
	job
	// scn is the query's. Its rows wait until the reader has passed it.
	scn      atomic.Int64
	estimate atomic.Int64
	rows     chan []schema.Row

	// The later changes wait in a file, which is made for the first.
	dir     string
	file    *os.File
	writer  *bufio.Writer
	encoder *gob.Encoder
}

// A laterChange is an entry of that file.
type laterChange struct {
	Commit SCN
	Change schema.RowChange
}

func (s *wholeScan) note(commit SCN, c schema.RowChange) (err error) {
	if s.file == nil {
		if s.dir != "" {
			err = os.MkdirAll(s.dir, 0o700)
		}
		if err == nil {
			s.file, err = os.CreateTemp(s.dir, "snapshot-")
		}
		if err == nil {
			err = os.Remove(s.file.Name()) // it lasts while it is open
			s.writer = bufio.NewWriter(s.file)
			s.encoder = gob.NewEncoder(s.writer)
		}
	}
	if err == nil {
		err = s.encoder.Encode(laterChange{commit, c})
	}
	if err != nil {
		return fmt.Errorf("its changes could not be kept during its snapshot (%w); make room in REDOLINE_DATA_DIR", err)
	}
	return nil
}

// replay visits the changes that the query has not seen.
func (s *wholeScan) replay(visit func(laterChange) error) error {
	if s.file == nil {
		return nil
	}
	if err := s.writer.Flush(); err != nil {
		return err
	}
	decoder := gob.NewDecoder(io.NewSectionReader(s.file, 0, 1<<62))
	for {
		var c laterChange
		err := decoder.Decode(&c)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && c.Commit > SCN(s.scn.Load()) {
			err = visit(c)
		}
		if err != nil {
			return err
		}
	}
}

func (s *wholeScan) close() {
	s.cancel()
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed any more
	}
}

func (f *feed) startWhole(ctx context.Context, t *table) error {
	if f.progress(t).Rows > 0 {
		if err := f.begin(ctx, t, t.restart()); err != nil || !t.streams() {
			return err
		}
	}
	c, def := &f.copier, t.readers
	rule := f.ruleOf(t)
	s := &wholeScan{rows: make(chan []schema.Row, batches), dir: c.Dir}
	c.reserved += wholeBytes
	t.copy.whole, t.copy.layout, t.copy.counted = s, t.layout, time.Now()
	c.run(ctx, &s.job, def.Version, func(ctx context.Context) error {
		err := c.withSession(ctx, func() error { return f.readWhole(ctx, s, def, rule) })
		until, late := f.clock(ctx)
		s.until = until
		return cmp.Or(err, late)
	})
	return nil
}

// readWhole runs in the background.
func (f *feed) readWhole(ctx context.Context, s *wholeScan, def *schema.Table, rule *filter.Binding) error {
	estimate, _ := f.Scanner.Estimate(ctx, def) // it is only shown
	s.estimate.Store(estimate)
	scanner := f.Scanner
	if p, ok := scanner.(Pinner); ok {
		var err error
		scanner, err = p.Pin(ctx)
		if err != nil {
			return err
		}
		defer scanner.Close()
	}
	var scn SCN
	err := persist(ctx, func() (err error) {
		scn, err = scanner.Now(ctx)
		return err
	})
	if err != nil {
		return err
	}
	s.scn.Store(int64(scn))
	var batch []schema.Row
	var flushed bool
	bytes, most := 0, min(f.copier.ChunkRows, cmp.Or(f.copier.RowsPerSecond, f.copier.ChunkRows))
	flush := func() error {
		select {
		case s.rows <- batch:
			batch, bytes, flushed = nil, 0, true
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	read := func(row schema.Row) error {
		batch, bytes = append(batch, row), bytes+sizeOf(row)
		if bytes < batchBytes && len(batch) < most {
			return nil
		}
		return flush()
	}
	var failure error
	err = persist(ctx, func() error {
		if !flushed { // rows that have been passed on cannot be taken back
			batch, bytes = nil, 0
			failure = UnderRule(scanner, rule).Scan(ctx, def, scn, Range{}, read)
		}
		return failure
	})
	if err != nil || batch == nil {
		return err
	}
	return flush()
}

// copyWhole publishes what has been read of a table without a key.
func (f *feed) copyWhole(ctx context.Context, t *table, through SCN) error {
	s := t.copy.whole
	if s == nil {
		if time.Now().Before(t.copy.notBefore) || f.copier.reserved >= copyBytes {
			return nil
		}
		return f.startWhole(ctx, t)
	}
	ripe, scn := s.ripe(through), SCN(s.scn.Load())
	switch {
	case ripe && s.err != nil:
		return f.failed(ctx, t, s.err)
	case scn == 0, scn > through:
		return nil
	}
	if err := f.compile(ctx, t); err != nil {
		return err
	}
	defer func(tx Transaction) { f.tx = tx }(f.tx)
	f.tx.SCN = scn
	for n := len(s.rows); n > 0 && time.Now().After(f.copier.notBefore); n-- {
		batch, failures := <-s.rows, t.copy.failures
		for _, row := range batch {
			if problem := f.send(t, scn, schema.RowChange{Op: event.Read, After: row}, true); problem != nil {
				return f.stop(ctx, t.def, scn, problem)
			}
		}
		f.copier.spend(len(batch))
		if err := f.advance(ctx, t, len(batch), nil, s.estimate.Load()); err != nil {
			return err
		}
		t.copy.failures = failures // a failure undoes these rows
	}
	if !ripe || len(s.rows) > 0 {
		return nil
	}

	var queueErr error
	problem := s.replay(func(c laterChange) error {
		f.tx.SCN = c.Commit
		if err := f.send(t, c.Commit, c.Change, true); err != nil || f.chunk.bytes < chunkBytes {
			return err
		}
		queueErr = f.advance(ctx, t, 1, nil, 0) // so that a restart begins anew
		return queueErr
	})
	switch {
	case queueErr != nil:
		return queueErr
	case problem != nil:
		return f.stop(ctx, t.def, 0, problem)
	}
	return f.finish(ctx, t, 0)
}
