package interpret

import (
	"errors"
	"regexp"
	"slices"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
)

// LogMiner names no table for the rows of a segment that has been dropped since. This file tells when such rows matter.

var (
	errUntraced = source.Unclear(errors.New("the statement dropped segments, " +
		"and earlier rows of unknown segments may have been theirs"))
	errUntracedBefore = source.Unclear(errors.New("the statement depends on its values, " +
		"and earlier rows of unknown segments may have been its own"))
)

var replacesSegments = regexp.MustCompile(`(?i)\b(SPLIT|MERGE|COALESCE|MODIFY)\b`)

// mayLackRows reports whether untraced segments could be t's. Object ids rise, so those are younger than t.
func (s statement) mayLackRows(t *schema.Table) bool {
	storage := t.Storage
	younger := func(id int64) bool { return len(storage.Objects) == 0 || id > storage.Objects[0] }
	return (storage.Partitioned || storage.IndexOrganized) && slices.ContainsFunc(s.log.Untraced, younger)
}

// restsOnValues reports whether a target can follow a change of definition only if its rows are the source's.
func restsOnValues(before, after *schema.Table) bool {
	diff := schema.Compare(before, after)
	return diff.KeyChanged || slices.ContainsFunc(diff.Changed, func(c schema.ColumnChange) bool {
		return c.Before.Type != c.After.Type || c.After.NotNull && !c.Before.NotNull
	})
}

// mayHaveLostRows reports whether the statement drops segments of t that could
// be among the untraced ones.
func (s statement) mayHaveLostRows(t *schema.Table) (bool, error) {
	switch {
	case !s.mayLackRows(t):
		return false, nil
	case s.Effect == ddl.Drop: // in the recycle bin, its segments can still be traced
		exists, err := s.refine(t.Clone())
		return !exists, err
	}
	return s.Effect == ddl.Reorganize && replacesSegments.MatchString(s.Text), nil
}
