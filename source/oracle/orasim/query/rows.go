package query

import (
	"database/sql/driver"
	"errors"
	"io"
	"slices"
)

// A plan is a compiled SELECT, good for one run.
type plan struct {
	view         View
	names        []string
	items        []expr
	where        expr
	whereIsCheap bool
	aggregates   []func(*frame)
	order        []sortKey
	forUpdate    bool
	// equal holds what WHERE requires of single columns, unless it has an OR or a NOT.
	equal    map[string]any
	branches bool
	boxes    []Box

	offset, limit int64
	limited       bool
}

type sortKey struct {
	value      expr
	column     string // if the value is just that
	descending bool
}

type rows struct {
	*plan
	frame
	scan     Scan
	gathered bool
	results  [][]any // of a sort or an aggregate: the items, then the sort keys
}

func (p *plan) start() *rows {
	r := &rows{plan: p, frame: frame{rownum: 1}}
	if p.view.Narrow != nil && !p.branches {
		p.view.Narrow(p.equal)
	}
	if p.view.Seek != nil && p.view.Seek(p.boxes, p.sortColumns()) {
		p.order = nil
	}
	r.scan = p.view.Open(func(row Row) bool { return !p.whereIsCheap || r.matches(row) })
	return r
}

// each visits the rows that pass WHERE, until the frame has an error.
func (p *plan) each(visit func(*frame)) error {
	for r := p.start(); ; r.rownum++ {
		if err := r.advance(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		visit(&r.frame)
	}
}

func (r *rows) Columns() []string { return r.names }
func (r *rows) Close() error      { return nil }

// Next hands over numbers as decimal strings, as go-ora does.
func (r *rows) Next(dest []driver.Value) error {
	if r.limited && r.limit == 0 {
		return io.EOF
	}
	result, err := r.result()
	for ; r.offset > 0 && err == nil; r.offset-- {
		result, err = r.result()
	}
	if err != nil {
		return err
	}
	r.limit--
	for i := range r.items {
		dest[i] = result[i]
		if _, opaque := result[i].(Opaque); opaque || isNumber(result[i]) {
			dest[i] = Text(result[i])
		}
	}
	return nil
}

func (r *rows) result() ([]any, error) {
	if len(r.aggregates) == 0 && len(r.order) == 0 {
		if err := r.advance(); err != nil {
			return nil, err
		}
		return r.project(), r.err
	}
	if !r.gathered {
		r.gathered = true
		r.gather()
	}
	if r.err != nil {
		return nil, r.err
	}
	if len(r.results) == 0 {
		return nil, io.EOF
	}
	result := r.results[0]
	r.results = r.results[1:]
	return result, nil
}

func (r *rows) matches(row Row) bool {
	r.row = row
	if r.where == nil {
		return true
	}
	truth, _ := r.where(&r.frame).(bool)
	return truth
}

// advance moves to the next row that passes WHERE.
func (r *rows) advance() error {
	for {
		row, err := r.scan()
		if r.err != nil {
			return r.err
		}
		if err != nil || r.matches(row) {
			return err
		}
	}
}

func (r *rows) project() []any {
	result := make([]any, 0, len(r.items)+len(r.order))
	for _, item := range r.items {
		result = append(result, item(&r.frame))
	}
	for _, key := range r.order {
		result = append(result, key.value(&r.frame))
	}
	r.rownum++
	return result
}

func (r *rows) gather() {
	err := r.advance()
	for ; err == nil; err = r.advance() {
		if len(r.aggregates) == 0 {
			r.results = append(r.results, r.project())
			continue
		}
		for _, accumulate := range r.aggregates {
			accumulate(&r.frame)
		}
		r.rownum++
	}
	if !errors.Is(err, io.EOF) {
		r.check(err)
	}
	if len(r.aggregates) > 0 {
		r.order = nil
		r.results = [][]any{r.project()}
	}
	slices.SortStableFunc(r.results, r.compareResults)
}

// compareResults sorts NULL above every value.
func (r *rows) compareResults(a, b []any) int {
	for i, key := range r.order {
		x, y := a[len(r.items)+i], b[len(r.items)+i]
		if key.descending {
			x, y = y, x
		}
		switch {
		case x == nil && y == nil:
		case x == nil:
			return 1
		case y == nil:
			return -1
		case r.compare(x, y) != 0:
			return r.compare(x, y)
		}
	}
	return 0
}
