package sqltarget

import (
	"regexp"
	"strings"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// An Orderer is a dialect whose columns do not have the standard's types.
type Orderer interface {
	// Bound returns a literal with which a real column compares as the source's does,
	// but for rows that meet the exception, if there is one. The literal is empty if there is none.
	Bound(column, real string, t schema.Type, text string) (literal, exception string)
}

var (
	exactNumber = regexp.MustCompile(`(?i)^(numeric|decimal|number|(big|small)?int(eger)?)\b`)
	wallClock   = regexp.MustCompile(`(?i)^(date|datetime|timestamp)(\(\d\))?( without time zone)?$`)
)

func (p planner) bound(column, real string, t schema.Type, text string) (literal, exception string) {
	switch o := p.Traits().Orderer; {
	case o != nil:
		return o.Bound(column, real, t, text)
	case t.IsDecimal() && exactNumber.MatchString(real):
		return text, ""
	case !t.IsDecimal() && wallClock.MatchString(real) && text > "1583": // calendars differ before
		return "TIMESTAMP " + Literal(strings.Replace(text, "T", " ", 1)), ""
	}
	return "", ""
}

// remove returns the statement that deletes a span of rows. It can be run twice.
func (p planner) remove(c sink.Change) ([]string, error) {
	span, table := c.Remove, p.Table(c.After.Name)
	source := c.After.Columns[c.After.Index(span.Column)]
	real, err := p.catalog.Describe(c.After.Name)
	if err != nil {
		return nil, err
	}
	name := p.Column(source.Name)
	if real == nil || real.Column(name) == nil {
		return nil, sink.Refuse("table %s has no column %s", table, Quote(name))
	}
	if err := p.guard(c.After, true); err != nil {
		return nil, err
	}
	conditions := []string{}
	for i, text := range []string{span.From, span.Below} {
		if text == "" {
			continue
		}
		if canonical, err := source.Type.Parse(text); err != nil || canonical != text {
			return nil, sink.Refuse("%.40q is no bound of a %s", text, source.Type)
		}
		literal, exception := p.bound(Quote(name), real.Column(name).Type, source.Type, text)
		unfit := literal == ""
		if exception != "" {
			unfit, err = p.catalog.HasOddRow(c.After.Name, exception)
			if err != nil {
				return nil, err
			}
		}
		if unfit {
			return nil, sink.Refuse("column %s does not keep the source's order, so the rows of a partition cannot be found; "+
				"take a snapshot", Quote(name))
		}
		conditions = append(conditions, Quote(name)+[]string{" >= ", " < "}[i]+literal)
	}
	switch where := " WHERE " + strings.Join(conditions, " AND "); {
	case len(conditions) == 0:
		return []string{"DELETE FROM " + table}, nil
	case span.Below == "":
		return []string{"DELETE FROM " + table + where + " OR " + Quote(name) + " IS NULL"}, nil
	default:
		return []string{"DELETE FROM " + table + where}, nil
	}
}
