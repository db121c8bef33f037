package orasim

import "slices"

// This file holds the tables that are partitioned by reference. Each has a
// segment for each of its parent's, and a row lies where its parent row does.

// partitioningKey returns the foreign key that the table takes its partitions from, or nil.
func (d *definition) partitioningKey() *foreignKey {
	if i := slices.IndexFunc(d.foreignKeys, isPartitioning); i >= 0 {
		return &d.foreignKeys[i]
	}
	return nil
}

func (c *Container) partitionByReference(d *ddl, constraint string) error {
	i := slices.IndexFunc(d.foreignKeys, func(fk foreignKey) bool { return fk.name == constraint && !fk.disabled })
	if i < 0 || slices.ContainsFunc(d.foreignKeys[i].columns, func(id int) bool { return d.nullable(*d.columnByID(id)) }) {
		return refuse(14652, "reference partitioning foreign key is not supported")
	}
	fk := &d.foreignKeys[i]
	if fk.parent.def.partitionBy == 0 {
		return refuse(14653, "parent table of a reference-partitioned table must be partitioned")
	}
	fk.partitions, d.partitionBy = true, fk.columns[0]
	c.copySegments(d, nil, fk.parent.def)
	return nil
}

// segmentByReference returns the position of the segment that holds the parent of a row.
func (d *definition) segmentByReference(fk *foreignKey, version cells) (int, error) {
	wanted := cells{}
	for i, id := range fk.columns {
		wanted[fk.parentColumns[i]] = d.columnByID(id).in(version)
	}
	for _, r := range fk.parent.rows {
		if fk.parent.def.matches(r.latest(), wanted) {
			return r.segment, nil
		}
	}
	return 0, refuse(2291, "integrity constraint (%s.%s) violated - parent key not found", d.owner, fk.name)
}

// copySegments gives a child the segments of its parent's next definition. It keeps
// those whose counterparts the parent keeps from was, its present ones.
func (c *Container) copySegments(child *ddl, was []segment, parent *definition) {
	old := child.segments
	child.segments = nil
	for _, theirs := range parent.segments {
		var ours segment
		switch i := slices.IndexFunc(was, func(s segment) bool { return s.id == theirs.id }); {
		case i < 0:
			ours.id = c.catalog.nextObject()
			ours.dataID = ours.id
		case was[i].dataID != theirs.dataID:
			ours = segment{id: old[i].id, dataID: c.catalog.nextObject()}
		default:
			ours = old[i]
		}
		ours.Partition = theirs.Partition
		child.segments = append(child.segments, ours)
	}
}

// withReferences runs a change of a table's partitions, and carries it to the tables that share them.
func (c *Container) withReferences(d *ddl, change func() (string, error)) (string, error) {
	children, err := c.involve(d, c.catalog.descendants(d.table, isPartitioning))
	if err != nil {
		return "", err
	}
	text, err := change()
	if err != nil {
		return "", err
	}
	next := map[*table]*definition{d.table: d.definition}
	for _, child := range children {
		parent := child.partitioningKey().parent
		c.copySegments(child, parent.def.segments, next[parent])
		child.keep(slices.DeleteFunc(child.table.rows, func(r *row) bool {
			return r.committed() == nil || errOf(child.segmentFor(r.committed())) != nil
		}))
		next[child.table] = child.definition
	}
	return text, nil
}

// hasReferencedRows reports whether a table that shares a partition has rows in it.
func (c *catalog) hasReferencedRows(parent *table, segment int) bool {
	return slices.ContainsFunc(c.children(parent, isPartitioning), func(child *table) bool {
		inside, _ := child.parted(segment)
		return len(inside) > 0
	})
}
