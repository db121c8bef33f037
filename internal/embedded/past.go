package embedded

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hamba/avro/v2"
)

// A subjectPast sums up a subject's versions by their fields. A schema reads them all if it reads
// each type that each of its fields has had, so only a few versions need to be tried.
type subjectPast struct {
	// versions are those that have been added, in order.
	versions []int
	places   map[string]*placePast
	// irregular is set once one of them has had no outline.
	irregular bool
}

// A placePast is what has been at one place of the outlines.
type placePast struct {
	count int
	// lastWith holds the last version with each type.
	lastWith map[string]int
}

func (p *subjectPast) add(version int, schema avro.Schema) {
	p.versions = append(p.versions, version)
	places, regular := outlineOf(schema)
	p.irregular = p.irregular || !regular
	if p.places == nil {
		p.places = map[string]*placePast{}
	}
	for path, at := range places {
		if p.places[path] == nil {
			p.places[path] = &placePast{lastWith: map[string]int{}}
		}
		p.places[path].count++
		p.places[path].lastWith[at.holds] = version
	}
}

func (p *subjectPast) count(path string) int {
	if past := p.places[path]; past != nil {
		return past.count
	}
	return 0
}

// standIns returns some versions, of which a schema fails to read one if it fails to read any.
func (p *subjectPast) standIns(reader avro.Schema) []int {
	places, regular := outlineOf(reader)
	if !regular || p.irregular {
		return p.versions
	}
	chosen := map[int]bool{}
	for path, at := range places {
		if at.required && p.count(path) < p.count(at.record) {
			return p.versions
		}
		if past := p.places[path]; past != nil {
			for _, version := range past.lastWith {
				chosen[version] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(chosen))
}

// An outline holds the places of a schema by their paths: its root, its records, and their fields.
type outline struct {
	places    map[string]place
	open      map[*avro.RecordSchema]bool
	irregular bool
}

type place struct {
	// holds is the type, without the fields of its records.
	holds string
	// required is set for a field without a default, and record is the path of a field's.
	required bool
	record   string
}

// outlineOf reports false if paths do not tell what reads what: with aliases, recursion, or two records of one name in a union.
func outlineOf(schema avro.Schema) (places map[string]place, regular bool) {
	o := outline{places: map[string]place{}, open: map[*avro.RecordSchema]bool{}}
	o.places[""] = place{holds: o.describe("", schema)}
	return o.places, !o.irregular
}

// describe returns a type as a place holds it, and adds the places of its records.
func (o *outline) describe(path string, schema avro.Schema) string {
	switch s := dereference(schema).(type) {
	case *avro.RecordSchema:
		o.addRecord(path+"/"+s.Name(), s)
		return "record " + s.FullName()
	case *avro.ArraySchema:
		return "array of " + o.describe(path+"[]", s.Items())
	case *avro.MapSchema:
		return "map of " + o.describe(path+"{}", s.Values())
	case *avro.UnionSchema:
		var branches []string
		for _, branch := range s.Types() {
			branches = append(branches, o.describe(path, branch))
		}
		return fmt.Sprintf("%q", branches)
	default:
		return s.String() + " with " + meaning(s)
	}
}

func (o *outline) addRecord(path string, record *avro.RecordSchema) {
	const maxPlaces = 1 << 16 // records that are used again and again have very many
	_, taken := o.places[path]
	if taken || o.open[record] || len(record.Aliases()) > 0 || len(o.places) > maxPlaces {
		o.irregular = true
		return
	}
	o.open[record] = true
	defer delete(o.open, record)
	o.places[path] = place{}
	for _, f := range record.Fields() {
		o.irregular = o.irregular || len(f.Aliases()) > 0
		at := path + "." + f.Name()
		o.places[at] = place{holds: o.describe(at, f.Type()), required: !f.HasDefault(), record: path}
	}
}
