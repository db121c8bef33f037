package spill

import (
	"bytes"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"slices"
)

// maxRunBytes is how much a Sorter sorts in memory at a time.
const maxRunBytes = 4 << 20

// A Sorter orders entries by their bytes, of which each has at least 8.
type Sorter struct {
	log  *Log
	ends []int64 // of the sorted runs in the log

	arena []byte
	spans []span
}

// A span is an entry in the arena. Its first bytes decide most comparisons.
type span struct {
	prefix     uint64
	start, end int
}

// Sorter returns an empty sorter, which must be closed.
func (s *Store) Sorter() *Sorter { return &Sorter{log: s.Log()} }

// Close gives the sorter's room back.
func (s *Sorter) Close() { s.log.Truncate(0) }

// Add copies an entry.
func (s *Sorter) Add(entry []byte) error {
	s.spans = append(s.spans, span{binary.BigEndian.Uint64(entry), len(s.arena), len(s.arena) + len(entry)})
	s.arena = append(s.arena, entry...)
	if int64(len(s.arena)) < min(maxRunBytes, s.log.store.budget) {
		return nil
	}
	return s.endRun()
}

func (s *Sorter) endRun() error {
	slices.SortFunc(s.spans, func(a, b span) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return bytes.Compare(s.arena[a.start:a.end], s.arena[b.start:b.end])
	})
	for _, e := range s.spans {
		if err := s.log.Add(s.arena[e.start:e.end]); err != nil {
			return err
		}
	}
	s.ends, s.arena, s.spans = append(s.ends, s.log.Size()), s.arena[:0], s.spans[:0]
	return nil
}

// Sorted yields the entries in order. Each lasts until the next is drawn.
func (s *Sorter) Sorted() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		err := s.endRun()
		s.arena, s.spans = nil, nil
		var runs merger
		for i, start := 0, int64(0); i < len(s.ends) && err == nil; i++ {
			if run := s.log.Entries(start, s.ends[i]); start < s.ends[i] {
				_, err = run.Next()
				runs, start = append(runs, run), s.ends[i]
			}
		}
		for heap.Init(&runs); err == nil && len(runs) > 0; {
			if !yield(runs[0].entry, nil) {
				return
			}
			_, err = runs[0].Next()
			if errors.Is(err, io.EOF) {
				heap.Pop(&runs)
				err = nil
			} else {
				heap.Fix(&runs, 0)
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// A merger is a heap of runs, by their present entries.
type merger []*Reader

func (m *merger) Len() int           { return len(*m) }
func (m *merger) Less(i, j int) bool { return bytes.Compare((*m)[i].entry, (*m)[j].entry) < 0 }
func (m *merger) Swap(i, j int)      { (*m)[i], (*m)[j] = (*m)[j], (*m)[i] }
func (m *merger) Push(run any)       { *m = append(*m, run.(*Reader)) }
func (m *merger) Pop() any {
	*m = (*m)[:len(*m)-1]
	return nil
}
