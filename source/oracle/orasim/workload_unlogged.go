package orasim

import (
	"cmp"
	"slices"
	"strconv"
)

// An Unlogged is a kind of DDL that redo alone cannot replicate.
type Unlogged int

// The kinds of Unlogged.
const (
	// GeneratedDefaults adds a column whose default is no constant.
	GeneratedDefaults Unlogged = iota
	// PartitionDDL drops, truncates, exchanges, splits and merges partitions.
	PartitionDDL
	// Copies runs CREATE TABLE AS SELECT, then adds the key and the logging.
	Copies
	// Redefinitions and SilentRedefinitions swap in a table, and drop the old one.
	Redefinitions
	SilentRedefinitions
	// Arrivals fills a staging table, and renames it.
	Arrivals
	// LateLogging creates a table without supplemental logging, which it gets some steps later.
	LateLogging
	// Drift adds or drops a column with no redo at all.
	Drift
	// Cascades truncates tables and partitions through foreign keys, and drops reference partitions.
	Cascades
	// Holders truncates and drops clusters, and drops tablespaces, with their tables.
	Holders
	// UnsaidDetails drops a NOT NULL by its name, and declares lengths in a session that counts characters.
	UnsaidDetails
	// SpecialTables makes temporary and external tables, and Oracle's own.
	SpecialTables
)

// StagingPrefix starts the name of each table that a Load fills before it puts
// the rows to use. No such table outlasts a Step. Exclude them to leave them uncaptured.
const StagingPrefix = "STAGING_"

var unloggedAlterations = [][]alteration{
	GeneratedDefaults: {(*Load).addGenerated},
	PartitionDDL: {
		(*Load).dropPartition, (*Load).truncatePartition, (*Load).exchangePartition, (*Load).splitPartition, (*Load).mergePartitions,
	},
	Copies:              {(*Load).copyTable},
	Redefinitions:       {func(w *Load, s *subject, d *definition) error { return w.redefine(s, d, false) }},
	SilentRedefinitions: {func(w *Load, s *subject, d *definition) error { return w.redefine(s, d, true) }},
	Arrivals:            {(*Load).arrive},
	LateLogging:         {(*Load).logLate},
	Drift:               {(*Load).drift},
	Cascades:            {(*Load).truncateChain, (*Load).removeReferencePartition},
	Holders:             {(*Load).emptyCluster, (*Load).dropTablespace},
	UnsaidDetails:       {(*Load).dropNotNull, (*Load).countCharacters},
	SpecialTables:       {(*Load).makeSpecialTables},
}

// AllowUnlogged adds those kinds of DDL to the workload, or with no argument all of them.
func (w *Load) AllowUnlogged(kinds ...Unlogged) {
	var allowed []alteration
	for kind, some := range unloggedAlterations {
		if kinds == nil || slices.Contains(kinds, Unlogged(kind)) {
			allowed = append(allowed, some...)
		}
	}
	w.home().unlogged, w.deck = allowed, nil
}

// home is the container of the tables that are not noise.
func (w *Load) home() *catalog { return w.subjects[0].db.catalog }

func (w *Load) addGenerated(s *subject, d *definition) error {
	isUnusedLOB := func(c column) bool { return c.unused && c.Type.isLOB() }
	if len(d.keys) == 0 || len(d.columns) >= maxColumns || slices.ContainsFunc(d.columns, isUnusedLOB) {
		return errUnsuited
	}
	c, expression := Column{Name: w.freshColumn(), Type: Date, NotNull: w.dice.oneIn(2)}, "SYSDATE"
	switch w.dice.IntN(3) {
	case 0:
		c.Type, expression = Raw(16), "SYS_GUID()"
	case 1:
		sequence := s.owner + "." + w.fresh("SEQ_")
		c.Type, expression = Number(12, 0), sequence+".NEXTVAL"
		if err := s.Exec(s.owner, "CREATE SEQUENCE "+sequence); err != nil {
			return err
		}
	}
	return errOf(s.AddGenerated(s.String(), c, expression))
}

// somePartition picks one of at least so many partitions, and returns its index and range.
func (w *Load) somePartition(d *definition, atLeast int) (i, from, below int, err error) {
	if d.partitionBy == 0 || len(d.segments) < atLeast {
		return 0, 0, 0, errUnsuited
	}
	i = w.dice.IntN(len(d.segments) - atLeast + 1)
	if i > 0 {
		from = atoi(d.segments[i-1].Below)
	}
	return i, from, atoi(d.segments[i].Below), nil
}

func (w *Load) dropPartition(s *subject, d *definition) error {
	i, _, _, err := w.somePartition(d, 2)
	if err != nil {
		return err
	}
	return errOf(s.DropPartition(s.String(), d.segments[i+w.dice.IntN(2)].Name))
}

func (w *Load) truncatePartition(s *subject, d *definition) error {
	i, _, _, err := w.somePartition(d, 1)
	if err != nil {
		return err
	}
	return errOf(s.TruncatePartition(s.String(), d.segments[i].Name))
}

func (w *Load) splitPartition(s *subject, d *definition) error {
	i, from, below, err := w.somePartition(d, 1)
	if err != nil || below-from < 2 {
		return errUnsuited
	}
	name := d.segments[i].Name
	low := Partition{w.fresh("PART_"), strconv.Itoa((from + below) / 2)}
	return errOf(s.SplitPartition(s.String(), name, low, pick(w.dice, name, w.fresh("PART_"))))
}

func (w *Load) mergePartitions(s *subject, d *definition) error {
	i, _, _, err := w.somePartition(d, 2)
	if err != nil {
		return err
	}
	return errOf(s.MergePartitions(s.String(), d.segments[i].Name, d.segments[i+1].Name, w.fresh("PART_")))
}

func (w *Load) exchangePartition(s *subject, d *definition) error {
	i, from, below, err := w.somePartition(d, 1)
	if err != nil {
		return err
	}
	spec := d.spec()
	spec.PartitionBy, spec.Partitions = "", nil
	staging, err := w.stage(s, spec, func() Values {
		values := w.newRow(d)
		values[d.columnByID(d.partitionBy).Name] = strconv.Itoa(from + w.dice.IntN(below-from))
		return values
	})
	if err != nil {
		return err
	}
	return cmp.Or(
		unlessRefused(errOf(s.ExchangePartition(s.String(), d.segments[i].Name, staging.String())), 1),
		errOf(s.DropTable(staging.String(), true)))
}

// spec describes a table like this one, whose keys have no names.
func (d *definition) spec() Spec {
	spec := Spec{Logging: d.logging}
	for _, c := range d.visible() {
		c.NotNullName = ""
		spec.Columns = append(spec.Columns, c.Column)
	}
	for _, k := range d.keys {
		spec.Keys = append(spec.Keys, Key{Unique: !k.primary, Columns: d.names(k.columns)})
	}
	if d.partitionBy != 0 {
		spec.PartitionBy = d.columnByID(d.partitionBy).Name
		for _, s := range d.segments {
			spec.Partitions = append(spec.Partitions, s.Partition)
		}
	}
	return spec
}

func (s *subject) neighbour(name string) *subject {
	return &subject{Container: s.Container, owner: s.owner, name: name, noise: s.noise}
}

// stage creates a staging table beside s, and commits a few rows to it.
func (w *Load) stage(s *subject, spec Spec, newRow func() Values) (*subject, error) {
	staging := s.neighbour(w.fresh(StagingPrefix))
	err, tx := w.create(staging, spec), s.Begin()
	for n := 1 + w.dice.IntN(4); n > 0 && err == nil; n-- {
		err = unlessRefused(tx.Insert(staging.String(), newRow()), 1)
	}
	return staging, cmp.Or(err, tx.Commit())
}

func (w *Load) arrive(s *subject, d *definition) error {
	spec := d.spec()
	if spec.Logging == Minimal { // nothing would mend it later
		spec.Logging = AllColumns
	}
	staging, err := w.stage(s, spec, func() Values { return w.newRow(d) })
	if err != nil {
		return err
	}
	return cmp.Or(w.rename(staging, w.freshTable()), w.adopt(staging, s))
}

func (w *Load) copyTable(s *subject, d *definition) error {
	added := s.neighbour(w.freshTable())
	err := errOf(s.CreateTableAs(added.String(), s.String()))
	for _, k := range d.spec().Keys {
		err = cmp.Or(err, errOf(s.AddKey(added.String(), k)))
	}
	return cmp.Or(err, errOf(s.SetLogging(added.String(), AllColumns)), w.adopt(added, s))
}

func (w *Load) redefine(s *subject, d *definition, silent bool) error {
	r := Redefinition{Interim: w.fresh(StagingPrefix), Spec: d.spec(), Silent: silent}
	if spare := d.ordinary(); len(spare) > 1 && w.dice.oneIn(3) {
		dropped := pick(w.dice, spare...).Name
		r.Columns = slices.DeleteFunc(r.Columns, func(c Column) bool { return c.Name == dropped })
	}
	if w.dice.oneIn(2) {
		r.Columns = slices.Insert(r.Columns, w.dice.IntN(len(r.Columns)+1), w.defaulted())
	}
	return cmp.Or(errOf(s.Redefine(s.String(), r)), errOf(s.DropTable(s.owner+"."+r.Interim, w.dice.oneIn(2))))
}

func (w *Load) logLate(s *subject, _ *definition) error {
	added, spec := s.neighbour(w.freshTable()), blueprints()[0].Spec
	spec.Logging = Minimal
	if err := w.create(added, spec); err != nil {
		return err
	}
	var mend func() error
	mend = func() error {
		switch {
		case !slices.Contains(w.subjects, added):
			return nil
		case added.away:
			w.later = append(w.later, mend)
			return nil
		}
		return cmp.Or(w.settle(added), errOf(added.SetLogging(added.String(), AllColumns)))
	}
	w.later = append(w.later, mend)
	return w.adopt(added, s)
}

func (w *Load) drift(s *subject, d *definition) error {
	return s.WithoutRedo(func() error { return pick(w.dice, w.addColumn, w.dropColumn)(s, d) })
}
