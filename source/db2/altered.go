package db2

import (
	"errors"

	"github.com/redoline/redoline/schema"
)

// That a table has the definition that it had does not show that its changes were all
// captured. ALTER TABLE can turn capture or logging off and on, attach a partition, or
// drop a key and add it again. Only the catalog's ALTER_TIME is left of that.

var errAlteredUnseen = errors.New("it has been altered in a way that its definition does not show, " +
	"and may have had changes that were not captured")

// alterTimes hold, by a table's quoted name, the ALTER_TIME up to which it is accounted for.
type alterTimes map[string]word

// moved reports whether a table has been altered since its time was noted.
func (a alterTimes) moved(r *registration) bool {
	noted, known := a[qualified(r.source.name)]
	return known && noted != r.source.altered
}

// alterTimesOf returns the times of those tables that are registered.
func alterTimesOf(tables []*schema.Table, registered map[schema.Name]*registration) alterTimes {
	times := alterTimes{}
	for _, t := range tables {
		if r := registered[t.Name]; r != nil {
			times[qualified(t.Name)] = r.source.altered
		}
	}
	return times
}
