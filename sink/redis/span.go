package redis

import (
	"math/big"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// A span is a schema.Span of a field.
type span struct {
	Column column `json:"column"`
	From   string `json:"from"`
	Below  string `json:"below"`
}

func (j *job) remove(c sink.Change) error {
	if c.Remove == nil {
		return nil
	}
	source := c.After.Columns[c.After.Index(c.Remove.Column)]
	s := &span{column{fieldName(source), source.Type}, c.Remove.From, c.Remove.Below}
	var conditions []string
	for i, bound := range []string{s.From, s.Below} {
		if bound == "" {
			continue
		}
		if _, err := s.compare(bound, bound); err != nil {
			return err
		}
		conditions = append(conditions, []string{" from ", " below "}[i]+bound)
	}
	j.Remove = s
	if s.Below == "" {
		conditions = append(conditions, " or none")
	}
	j.say("delete every %s:* that has a value of %q%s", j.From, s.Column.Name, strings.Join(conditions, ""))
	return nil
}

func (s *span) has(r row) (bool, error) {
	value, ok := r[s.Column.Name]
	if !ok {
		return s.Below == "", nil
	}
	if s.From != "" {
		if order, err := s.compare(value, s.From); err != nil || order < 0 {
			return false, err
		}
	}
	if s.Below == "" {
		return true, nil
	}
	order, err := s.compare(value, s.Below)
	return order < 0, err
}

// compare orders two values as the source does.
func (s *span) compare(a, b string) (int, error) {
	t := s.Column.Type
	_, errA := t.Parse(a)
	_, errB := t.Parse(b)
	switch {
	case errA != nil || errB != nil:
	case t.IsDecimal():
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		return x.Cmp(y), nil
	case t.Kind == schema.Date || t.Kind == schema.Timestamp:
		x, _ := t.ParseTime(a)
		y, _ := t.ParseTime(b)
		return x.Compare(y), nil
	}
	return 0, refuse("the values of %q cannot be put in the source's order, "+
		"so the rows of a partition cannot be found; take a snapshot", s.Column.Name)
}
