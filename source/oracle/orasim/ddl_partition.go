package orasim

import (
	"cmp"
	"slices"
)

// This file holds the DDL that moves or removes a partition's rows, with no redo for any.

// alterPartition runs a DDL on the partition at some index among a table's segments.
func (c *Container) alterPartition(name, partition string, change func(d *ddl, i int) (string, error)) (string, error) {
	return c.alter(name, func(d *ddl) (string, error) {
		i := d.partition(partition)
		switch {
		case d.partitionBy == 0:
			return "", refuse(14501, "object is not partitioned")
		case i < 0:
			return "", errNoPartition()
		case d.partitioningKey() != nil:
			return "", notSimulated("DDL on a partition of a table that is partitioned by reference")
		}
		return c.withReferences(d, func() (string, error) { return change(d, i) })
	})
}

func errNoPartition() error { return refuse(2149, "Specified partition does not exist") }

func (d *definition) partition(name string) int {
	return slices.IndexFunc(d.segments, func(s segment) bool { return s.Name == name })
}

// hasSegment reports whether the catalog still traces an object id to the table.
func (d *definition) hasSegment(id int) bool {
	return slices.ContainsFunc(d.segments, func(s segment) bool { return s.id == id })
}

// parted returns the committed rows of one segment, and those of the others.
func (t *table) parted(segment int) (inside, outside []*row) {
	for _, r := range t.rows {
		switch {
		case r.committed() == nil:
		case r.segment == segment:
			inside = append(inside, r)
		default:
			outside = append(outside, r)
		}
	}
	return inside, outside
}

// keep makes these the table's rows, each in the segment where it belongs by now.
func (d *ddl) keep(rows []*row) {
	t := d.table
	t.rows, t.gone = slices.DeleteFunc(rows, (*row).isGone), 0
	for _, r := range t.rows {
		r.segment, _ = d.segmentFor(r.committed()) // the caller has seen to it that there is one
		if r.number == 0 {
			t.lastRow++
			r.number = t.lastRow
		}
	}
}

// DropPartition removes a partition and its rows. The next one takes over its range.
func (c *Container) DropPartition(name, partition string) (string, error) {
	return c.alterPartition(name, partition, func(d *ddl, i int) (string, error) {
		if len(d.segments) == 1 {
			return "", refuse(14083, "cannot drop the only partition of a partitioned table")
		}
		_, others := d.table.parted(i)
		d.segments = slices.Delete(d.segments, i, i+1)
		d.keep(others)
		return c.typist.alter(d.definition, "DROP PARTITION %s UPDATE INDEXES", c.typist.name(partition)), nil
	})
}

// TruncatePartition removes a partition's rows. Its object id stays.
func (c *Container) TruncatePartition(name, partition string) (string, error) {
	return c.truncatePartition(name, partition, false)
}

func (c *Container) truncatePartition(name, partition string, cascade bool) (string, error) {
	return c.alterPartition(name, partition, func(d *ddl, i int) (string, error) {
		if !cascade && c.catalog.hasReferencedRows(d.table, i) {
			return "", refuse(2266, "unique/primary keys in table referenced by enabled foreign keys")
		}
		_, others := d.table.parted(i)
		d.segments[i].dataID = c.catalog.nextObject()
		d.keep(others)
		return c.typist.alter(d.definition, "TRUNCATE PARTITION %s UPDATE INDEXES", c.typist.name(partition)), nil
	})
}

// SplitPartition replaces a partition by two with new object ids: low, and the rest under the name high.
func (c *Container) SplitPartition(name, partition string, low Partition, high string) (string, error) {
	return c.alterPartition(name, partition, func(d *ddl, i int) (string, error) {
		top := d.segments[i].Below
		if _, err := AnyNumber.admit(low.Below); err != nil {
			return "", err
		}
		if low.Below == "" ||
			top != "" && compareDecimals(low.Below, top) >= 0 ||
			i > 0 && compareDecimals(low.Below, d.segments[i-1].Below) <= 0 {
			return "", refuse(14080, "partition cannot be split along the specified high bound")
		}
		ty := c.typist
		return ty.alter(d.definition, "SPLIT PARTITION %s AT (%s) INTO (PARTITION %s, PARTITION %s) UPDATE INDEXES",
			ty.name(partition), low.Below, ty.name(low.Name), ty.name(high)), c.repartition(d, i, i+1, low, Partition{high, top})
	})
}

// MergePartitions replaces two neighbours by one partition with a new object id.
func (c *Container) MergePartitions(name, low, high, into string) (string, error) {
	return c.alterPartition(name, low, func(d *ddl, i int) (string, error) {
		if j := d.partition(high); j < 0 {
			return "", errNoPartition()
		} else if j != i+1 {
			return "", refuse(14274, "partitions being merged are not adjacent")
		}
		ty := c.typist
		text := ty.alter(d.definition, "MERGE PARTITIONS %s, %s INTO PARTITION %s UPDATE INDEXES",
			ty.name(low), ty.name(high), ty.name(into))
		return text, c.repartition(d, i, i+2, Partition{into, d.segments[i+1].Below})
	})
}

// repartition puts new partitions in the place of some that cover the same values.
func (c *Container) repartition(d *ddl, from, to int, partitions ...Partition) error {
	d.segments = slices.Delete(d.segments, from, to)
	for i, p := range partitions {
		if d.partition(p.Name) >= 0 {
			return refuse(14012, "resulting partition name %s conflicts with that of an existing partition", p.Name)
		}
		if err := checkName(p.Name); err != nil {
			return err
		}
		id := c.catalog.nextObject()
		d.segments = slices.Insert(d.segments, from+i, segment{p, id, id})
	}
	d.keep(d.table.rows)
	return nil
}

// ExchangePartition swaps the rows of a partition, which gets a new object id,
// with those of a table whose columns have the same types.
func (c *Container) ExchangePartition(name, partition, with string) (string, error) {
	return c.alterPartition(name, partition, func(d *ddl, i int) (string, error) {
		t, err := c.catalog.find(with)
		if err != nil {
			return "", err
		}
		other := &ddl{table: t, definition: t.def.clone()}
		ours, theirs := d.visible(), other.visible()
		switch {
		case d.partner != nil:
			return "", notSimulated("exchanging a partition that other tables share")
		case c.db.isBusy(t):
			return "", errBusy()
		case other.partitionBy != 0:
			return "", refuse(14095, "ALTER TABLE EXCHANGE requires a non-partitioned, non-clustered table")
		case !slices.EqualFunc(ours, theirs, func(a, b column) bool { return a.Type == b.Type && d.nullable(a) == other.nullable(b) }):
			return "", refuse(14097, "column type or size mismatch in ALTER TABLE EXCHANGE PARTITION")
		}
		inside, outside := d.table.parted(i)
		leaving, arriving := copyRows(inside, ours, theirs), copyRows(t.rows, theirs, ours)
		for _, r := range arriving {
			if at, err := d.segmentFor(r.committed()); err != nil || at != i {
				return "", refuse(14099, "all rows in table do not qualify for specified partition")
			}
		}
		if err := cmp.Or(d.admitRows(slices.Concat(outside, arriving)), other.admitRows(leaving)); err != nil {
			return "", err
		}

		here, there := &d.segments[i], &other.segments[0]
		here.id, here.dataID, there.dataID = c.catalog.nextObject(), there.dataID, here.dataID
		d.keep(slices.Concat(outside, arriving))
		other.keep(leaving)
		d.partner = other
		ty := c.typist
		return ty.alter(d.definition, "EXCHANGE PARTITION %s WITH TABLE %s.%s UPDATE GLOBAL INDEXES",
			ty.name(partition), ty.name(other.owner), ty.name(other.name)), nil
	})
}
