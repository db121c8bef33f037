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

// parse reads a row's statement. If that fails, it tries each place where an
// extended string could end, and accepts a reading if it is the only one.
func (d *decoder) parse(r *record, t *schema.Table) error {
	p := &d.parser
	failure := p.parse(r.op, r.sql)
	if failure == nil || !slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return mayBeExtended(c.Type) }) {
		return failure
	}

	// ends holds where each extended string was taken to end. The last moves on with each reading.
	var ends []int
	var met int
	var exhausted bool
	p.guess = func(column string) (literal, bool) {
		i, err := d.locate(column, r, t)
		p.skipSpace()
		if err != nil || i < 0 || !mayBeExtended(t.Columns[i].Type) || p.at == len(p.sql) || p.sql[p.at] != '\'' {
			return literal{}, false
		}
		met++
		if met > len(ends) {
			ends = append(ends, p.at+1)
		}
		if met == len(ends) {
			from := ends[met-1]
			found := possibleEnd.FindStringIndex(p.sql[from:])
			exhausted = found == nil
			if exhausted {
				p.fail("the end of a string")
				return literal{}, true
			}
			ends[met-1] = from + found[0] + 1
		}
		p.at = ends[met-1]
		return literal{form: formUnsupported}, true
	}
	defer func() { p.guess = nil }()

	var set, where []assignment
	for range maxReadings {
		met, exhausted = 0, false
		if p.parse(r.op, r.sql) == nil && (r.op == opInsert || len(p.where) > 0) {
			if set != nil {
				return source.Unclear(failure)
			}
			set, where = slices.Clone(p.set), slices.Clone(p.where)
		}
		if exhausted {
			ends = ends[:len(ends)-1]
		}
		if len(ends) == 0 && set != nil {
			p.set, p.where = set, where
			return nil
		} else if len(ends) == 0 {
			break
		}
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
