package catalog

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// keptReshapes is how many changes of a table's columns are never superseded. A sink whose rules hide data needs them all.
const keptReshapes = 16

// Superseded returns the versions of the events that a history can do without. The others give the
// same Catalog, the same schemahistory.Tables, and the same to an Interpreter's Recall. They may be
// joined by later events, and passed here again. omitsColumns is true if any of those versions changes columns.
//
// An event is superseded if it is routine, if its table's next is routine too, and if nothing below needs it.
func Superseded(history []*event.DDL) (versions map[int64]bool, omitsColumns bool) {
	versions = map[int64]bool{}
	reshaping := map[int64]bool{}
	lives := map[int64]*tableLife{}
	lastOnDependent := map[dependent]int64{}
	for _, e := range history {
		l := lives[e.TableID]
		if l == nil {
			l = &tableLife{}
			lives[e.TableID] = l
		}
		routine := l.last != nil && isRoutine(l.last, e)
		if routine && l.lastMayGo && !isLandmark(l.last.Version, history[len(history)-1].Version) {
			versions[l.last.Version] = true
		}
		l.lastMayGo = routine
		if routine && changesColumns(l.last, e) {
			reshaping[e.Version] = true
			l.reshapes++
			l.lastMayGo = l.reshapes > keptReshapes
		}
		l.record(e)
		if e.After != nil && (e.ObjectType == "INDEX" || e.ObjectType == "TRIGGER") {
			lastOnDependent[dependent{e.ObjectType, e.Object}] = e.Version
		}
	}

	for _, l := range lives {
		delete(versions, l.table.Layout)
		delete(versions, l.beforeLayout)
		delete(versions, l.readAt)
	}
	for _, version := range lastOnDependent {
		delete(versions, version)
	}
	for version := range reshaping {
		omitsColumns = omitsColumns || versions[version]
	}
	return versions, omitsColumns
}

// A dependent is an index or a trigger. Its last event tells whose it is.
type dependent struct {
	kind string
	name schema.Name
}

// A tableLife is what Superseded knows of a table's events so far.
type tableLife struct {
	table     Table
	last      *event.DDL
	lastMayGo bool
	reshapes  int
	// beforeLayout is the version that the table's Layout is a change from, and readAt the one that has set its ReadAt.
	beforeLayout, readAt int64
}

func (l *tableLife) record(e *event.DDL) {
	previous, readAt := l.last, l.table.ReadAt
	l.last = e
	if e.Kind == event.Other {
		return
	}
	l.table.record(e)
	if previous != nil && l.table.Layout == e.Version {
		l.beforeLayout = previous.Version
	}
	if l.table.ReadAt != readAt {
		l.readAt = e.Version
	}
}

// isLandmark picks some versions, ever further apart the older they are. A sink
// that is behind reads on from one, and so reads at most four times what it lacks.
func isLandmark(version, newest int64) bool {
	powerOfTwo := version & -version
	return newest-version <= 2*powerOfTwo
}

var (
	routineKinds = []event.Kind{event.Altered, event.Truncated, event.Snapshotting, event.Synced}
	mayRename    = regexp.MustCompile(`(?i)RENAME`)
	mayDeclare   = regexp.MustCompile(`(?i)PRIMARY|UNIQUE|CONSTRAINT|DEFERRABLE`)
)

// isRoutine reports whether an event leaves its table's names, topic and objects as the previous one had them.
func isRoutine(previous, e *event.DDL) bool {
	switch {
	case e.Container != previous.Container || e.Name != previous.Name:
		return false
	case e.Kind == event.Other:
		return true
	case previous.After == nil || !slices.Contains(routineKinds, e.Kind) || mayRename.MatchString(e.Statement):
		return false
	case topicOf(e) != topicOf(previous), e.Encoding == nil && e.BeginsSnapshot():
		return false
	}
	was, is := cmp.Or(previous.Whole, previous.After).Storage, cmp.Or(e.Whole, e.After).Storage
	switch {
	case !slices.Equal(was.Objects, is.Objects), !slices.Equal(was.Details.Ancestors, is.Details.Ancestors):
		return false
	case was.Details.Complete && is.Details.Complete:
		return true
	}
	// Only the statements tell whether the keys of such a table are deferrable.
	sameKeys := reflect.DeepEqual(was.Constraints, is.Constraints) && !mayDeclare.MatchString(e.Statement)
	return sameKeys && was.Details.Complete == is.Details.Complete
}

func topicOf(e *event.DDL) string {
	if e.Encoding == nil {
		return ""
	}
	return e.Encoding.Topic
}

// changesColumns reports whether rules could take a table's published definition otherwise after a routine event.
func changesColumns(previous, e *event.DDL) bool {
	if e.Kind == event.Other {
		return false
	}
	was, is := previous.After, e.After
	sameNames := slices.Equal(was.Storage.Former, is.Storage.Former) && slices.Equal(was.Storage.Virtual, is.Storage.Virtual)
	return !sameNames || !slices.Equal(was.Columns, is.Columns) || !slices.Equal(was.Key, is.Key)
}
