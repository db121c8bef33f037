package logminer

import (
	"regexp"
	"slices"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// LogMiner at times fails to double the apostrophes in a string of over 4000
// bytes. Such a value is fetched, but the rest of its row must still be read.

func mayBeExtended(t schema.Type) bool { return t.MayBeLarge() && isString(t) && !t.IsBinary() }

// maxReadings bounds the search for the ends of ambiguous strings.
const maxReadings = 256

// possibleEnd matches an apostrophe with which a new value could end.
var possibleEnd = regexp.MustCompile(`'(,|\);?$|;?$| where )`)

// An endSearch tries, over successive readings of a statement, each place where its extended strings could end.
type endSearch struct {
	// ends holds where each extended string was taken to end. The last moves on with each reading.
	ends []int
	// met counts the extended strings that this reading has reached.
	met int
	// exhausted is set if the last string has no further possible end.
	exhausted bool
}

// skipString moves the parser past the extended string at its cursor.
func (s *endSearch) skipString(p *redoParser) literal {
	s.met++
	if s.met > len(s.ends) {
		s.ends = append(s.ends, p.at+1)
	}
	if s.met == len(s.ends) {
		from := s.ends[s.met-1]
		found := possibleEnd.FindStringIndex(p.sql[from:])
		s.exhausted = found == nil
		if s.exhausted {
			p.fail("the end of a string")
			return literal{}
		}
		s.ends[s.met-1] = from + found[0] + 1
	}
	p.at = s.ends[s.met-1]
	return literal{form: formUnsupported}
}

// parse reads a row's statement. If that fails, it tries each place where an
// extended string could end, and accepts a reading if it is the only one.
func (d *decoder) parse(r *record, t *schema.Table) error {
	p := &d.parser
	failure := p.parse(r.op, r.sql)
	if failure == nil || !slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return mayBeExtended(c.Type) }) {
		return failure
	}

	var search endSearch
	p.guess = func(column string) (literal, bool) {
		i, err := d.locate(column, r, t)
		p.skipSpace()
		if err != nil || i < 0 || !mayBeExtended(t.Columns[i].Type) || p.at == len(p.sql) || p.sql[p.at] != '\'' {
			return literal{}, false
		}
		return search.skipString(p), true
	}
	defer func() { p.guess = nil }()

	var set, where []assignment
	for range maxReadings {
		search.met, search.exhausted = 0, false
		if p.parse(r.op, r.sql) == nil && (r.op == opInsert || len(p.where) > 0) {
			if set != nil {
				return source.Unclear(failure)
			}
			set, where = slices.Clone(p.set), slices.Clone(p.where)
		}
		if search.exhausted {
			search.ends = search.ends[:len(search.ends)-1]
		}
		if len(search.ends) > 0 {
			continue
		}
		if set == nil {
			break
		}
		p.set, p.where = set, where
		return nil
	}
	return failure
}

func (p *redoParser) newValue(column string) literal {
	if p.guess != nil {
		if v, ok := p.guess(column); ok {
			return v
		}
	}
	return p.value()
}
