package ddl

import (
	"slices"

	"github.com/redoline/redoline/schema"
)

// The bounds of partitions are followed only for ranges of one column. They
// only serve to avoid a re-sync, so a clause that is not understood here makes
// them unknown, and never fails its statement.

// maxRanges bounds what each of a table's events must carry.
const maxRanges = 1000

// A partition is a partition as a statement declares it. Its bound is empty if the statement gives none.
type partition struct{ name, bound string }

// Ranges returns the partitions with those names and expressions for their
// upper bounds, lowest first, or nil if they cannot be followed.
func Ranges(t *schema.Table, column string, names, bounds []string) *schema.Ranges {
	i := t.IndexOfName(column)
	if i < 0 {
		return nil
	}
	var parts []partition
	for j, name := range names {
		parts = append(parts, partition{name, bounds[j]})
	}
	return splice(t, &schema.Ranges{Column: t.Columns[i].ID}, 0, 0, parts)
}

// splice returns r with other partitions in place of those from i up to j, or nil.
func splice(t *schema.Table, r *schema.Ranges, i, j int, parts []partition) *schema.Ranges {
	at := t.Index(r.Column)
	if at < 0 || len(r.Partitions)+len(parts) > maxRanges {
		return nil
	}
	typ := t.Columns[at].Type
	if typ.Kind != schema.Number && typ.Kind != schema.Date && typ.Kind != schema.Timestamp {
		return nil
	}
	var added []schema.Partition
	for _, p := range parts {
		var below schema.Value
		switch probe := newParser(p.bound, ""); {
		case p.bound == "" && j > i: // the last of a split, or a merge
			below.Text = r.Partitions[j-1].Below
		case probe.accept("MAXVALUE") && probe.done():
		default:
			below = Constant(p.bound, typ)
			if below.State != schema.Known {
				return nil
			}
		}
		added = append(added, schema.Partition{Name: p.name, Below: below.Text})
	}
	return &schema.Ranges{Column: r.Column, Partitions: slices.Concat(r.Partitions[:i], added, r.Partitions[j:])}
}

// group returns the text inside the parentheses at the cursor.
func (p *parser) group() string {
	from := p.peek(0).Pos + 1
	p.expectGroup()
	if p.err != nil {
		return ""
	}
	return p.text[from:p.peek(-1).Pos]
}

// partition reads PARTITION name [VALUES LESS THAN (bound)], and the clauses up to the next one.
func (p *parser) partition() partition {
	p.expect("PARTITION")
	if p.at("VALUES LESS THAN", ",", ")", "TABLESPACE") {
		p.expected("a name")
	}
	part := partition{name: p.name()}
	if p.accept("VALUES LESS THAN") {
		part.bound = p.group()
	}
	for !p.done() && !p.at(",", ")") {
		p.skip()
	}
	return part
}

// partitionBy notes the ranges of a new table. The cursor follows PARTITION BY, and does not move.
func (p *parser) partitionBy() {
	if reference := *p; reference.accept("REFERENCE (") {
		constraint := reference.name()
		p.do(func(t *schema.Table) error {
			partitionByReference(t, constraint)
			return nil
		})
	}
	probe := *p
	var names, bounds []string
	probe.expect("RANGE")
	columns := probe.names()
	for !probe.done() && !probe.at("( PARTITION") {
		probe.skip()
	}
	probe.list(func() {
		part := probe.partition()
		names, bounds = append(names, part.name), append(bounds, part.bound)
	})
	p.do(func(t *schema.Table) error {
		t.Storage.Partitioned = true
		t.Storage.Ranges = nil
		t.Storage.Details.Tablespace = ""
		if probe.err == nil && len(columns) == 1 {
			t.Storage.Ranges = Ranges(t, columns[0], names, bounds)
		}
		return nil
	})
}

// changeRanges notes what a clause on partitions does to their bounds. The
// cursor follows its verb and noun, and does not move.
func (p *parser) changeRanges(verb string) {
	probe := *p
	var old []string
	var parts []partition
	for more := verb != "ADD"; more; more = probe.accept(",") {
		if probe.at("FOR") {
			probe.expected("a name")
		}
		old = append(old, probe.name())
	}
	switch {
	case verb == "ADD":
		probe.pos--
		for more := true; more; more = probe.accept(",") {
			parts = append(parts, probe.partition())
		}
	case verb == "SPLIT":
		var at string
		if probe.accept("AT") {
			at = probe.group()
		}
		probe.expect("INTO")
		probe.list(func() { parts = append(parts, probe.partition()) })
		if at != "" {
			parts[0].bound = at
		}
	case verb == "MERGE":
		probe.expect("INTO")
		parts = append(parts, probe.partition())
	case verb == "RENAME":
		probe.expect("TO")
		parts = append(parts, partition{name: probe.name()})
	case !probe.done() && probe.at("TO"):
		probe.expected("a list")
	}
	if (verb == "DROP" || verb == "TRUNCATE") && probe.err == nil {
		p.out.emptied = old
	}
	if verb == "TRUNCATE" {
		return
	}
	p.do(func(t *schema.Table) error {
		r := t.Storage.Ranges
		t.Storage.Ranges = nil
		if r == nil || probe.err != nil {
			return nil //nolint:nilerr // unknown bounds only cost a re-sync
		}
		if i, j, ok := places(r, old); ok {
			t.Storage.Ranges = splice(t, r, i, j, parts)
		}
		return nil
	})
}

// places returns where the named partitions lie, if they are neighbours. For no name that is the end.
func places(r *schema.Ranges, names []string) (i, j int, ok bool) {
	named := func(p schema.Partition) bool { return slices.Contains(names, p.Name) }
	if len(names) == 0 {
		return len(r.Partitions), len(r.Partitions), true
	}
	i = slices.IndexFunc(r.Partitions, named)
	j = i + len(names)
	if i < 0 || j > len(r.Partitions) {
		return i, j, false
	}
	hasOthers := slices.ContainsFunc(r.Partitions[i:j], func(p schema.Partition) bool { return !named(p) })
	return i, j, !hasOthers
}

// Removes returns the rows that DROP or TRUNCATE PARTITION takes from a table,
// or nil if the statement is another, or the bounds are not known.
func (s Statement) Removes(before *schema.Table) *schema.Span {
	r := before.Storage.Ranges
	if r == nil || s.emptied == nil || s.err != nil {
		return nil
	}
	i, j, ok := places(r, s.emptied)
	if !ok {
		return nil
	}
	span := &schema.Span{Column: r.Column, Below: r.Partitions[j-1].Below}
	if i > 0 {
		span.From = r.Partitions[i-1].Below
	}
	return span
}

func forgetRanges(t *schema.Table) error {
	t.Storage.Ranges = nil
	return nil
}
