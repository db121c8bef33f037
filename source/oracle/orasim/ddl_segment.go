package orasim

import (
	"slices"
	"strings"
)

// A Partition holds the values from the previous partition's bound up to, but
// not including, Below. An empty Below is MAXVALUE.
type Partition struct{ Name, Below string }

// defineSegments gives a new table its storage, and returns its PARTITION BY
// clause if it has one.
func (c *Container) defineSegments(d *ddl, spec Spec) (string, error) {
	if spec.partitioningKey != "" {
		return "", c.partitionByReference(d, spec.partitioningKey)
	}
	if spec.PartitionBy == "" {
		d.segments = []segment{{id: d.table.id, dataID: d.table.id}}
		return "", nil
	}
	by, err := d.column(spec.PartitionBy)
	switch {
	case err != nil:
		return "", err
	case !by.Type.isDecimal():
		return "", notSimulated("partitioning by " + by.Type.String())
	case len(spec.Partitions) == 0:
		return "", refuse(14004, "missing PARTITION keyword")
	}
	d.partitionBy = by.id
	var clauses []string
	for _, p := range spec.Partitions {
		if err := c.addPartition(d, p); err != nil {
			return "", err
		}
		clauses = append(clauses, c.typist.partition(p))
	}
	return c.typist.sprintf(" PARTITION BY RANGE (%s) (%s)", c.typist.name(by.Name), strings.Join(clauses, ", ")), nil
}

// AddPartition adds a partition above the others, with an object id of its own.
func (c *Container) AddPartition(name string, p Partition) (string, error) {
	return c.alter(name, func(d *ddl) (string, error) {
		if d.partitionBy == 0 {
			return "", refuse(14501, "object is not partitioned")
		}
		return c.withReferences(d, func() (string, error) {
			return c.typist.alter(d.definition, "ADD %s", c.typist.partition(p)), c.addPartition(d, p)
		})
	})
}

func (c *Container) addPartition(d *ddl, p Partition) error {
	if _, err := AnyNumber.admit(p.Below); err != nil {
		return err
	}
	if slices.ContainsFunc(d.segments, func(s segment) bool { return s.Name == p.Name }) {
		return refuse(14013, "duplicate partition name %s", p.Name)
	}
	if n := len(d.segments); n > 0 {
		if last := d.segments[n-1].Below; last == "" || p.Below != "" && compareDecimals(p.Below, last) <= 0 {
			return refuse(14074, "partition bound must collate higher than that of the last partition")
		}
	}
	id := c.catalog.nextObject()
	d.segments = append(d.segments, segment{p, id, id})
	return checkName(p.Name)
}

// Move is ALTER TABLE MOVE within the tablespace, which changes every ROWID and nothing else.
func (c *Container) Move(name string) (string, error) {
	return c.alter(name, func(d *ddl) (string, error) {
		if d.partitionBy != 0 {
			return "", refuse(14511, "cannot perform operation on a partitioned object")
		}
		c.relocate(d)
		clause := c.typist.either("ONLINE", "TABLESPACE "+c.typist.name(d.tablespace)+" UPDATE INDEXES")
		return c.typist.alter(d.definition, "MOVE %s", clause), nil
	})
}

// relocate gives every segment a new DATA_OBJD#. Its DATA_OBJ# stays.
func (c *Container) relocate(d *ddl) {
	for i := range d.segments {
		d.segments[i].dataID = c.catalog.nextObject()
	}
}
