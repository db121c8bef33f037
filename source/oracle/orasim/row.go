package orasim

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// cells is one version of a row, by column id. It lacks the columns that were
// added later, and nil means that the row does not exist. It never changes.
type cells map[int]string

func (c column) in(version cells) string {
	if value, stored := version[c.id]; stored {
		return value
	}
	return c.backfill
}

type row struct {
	number  int
	segment int // an index into the table's segments
	// versions holds the committed version, then each that holder has written.
	versions []cells
	holder   *Tx
	locker   *Tx    // has selected it FOR UPDATE
	stamp    *stamp // of the committed version
}

func (r *row) committed() cells { return r.versions[0] }
func (r *row) latest() cells    { return r.versions[len(r.versions)-1] }
func (r *row) isGone() bool     { return r.holder == nil && r.committed() == nil }

func (r *row) barredTo(tx *Tx) bool {
	return r.holder != nil && r.holder != tx || r.locker != nil && r.locker != tx
}

func (r *row) seenBy(tx *Tx) cells {
	if r.holder == tx {
		return r.latest()
	}
	return r.committed()
}

// release unlocks a row, and forgets deleted ones once they are the majority.
func (t *table) release(r *row) {
	r.holder = nil
	if r.isGone() {
		t.gone++
	}
	if t.gone > len(t.rows)/2 {
		t.rows, t.gone = slices.DeleteFunc(t.rows, (*row).isGone), 0
	}
}

// committed returns the committed version of every row that has one.
func (t *table) committed() []cells {
	var versions []cells
	for _, r := range t.rows {
		if r.committed() != nil {
			versions = append(versions, r.committed())
		}
	}
	return versions
}

const placeholderRowID = "AAAAAAAAAAAAAAAAAA"

func (s segment) rowID(number int) string {
	const file, firstBlock, rowsPerBlock = 12, 130, 60
	return base64Digits(s.dataID, 6) + base64Digits(file, 3) +
		base64Digits(firstBlock+number/rowsPerBlock, 6) + base64Digits(number%rowsPerBlock, 3)
}

func base64Digits(n, width int) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	digits := make([]byte, width)
	for i := width - 1; i >= 0; i-- {
		digits[i], n = alphabet[n%64], n/64
	}
	return string(digits)
}

// entry returns what a row puts in a key's index, or "" if it puts nothing.
func (d *definition) entry(k key, version cells) string {
	if version == nil {
		return ""
	}
	values := make([]string, len(k.columns))
	for i, id := range k.columns {
		values[i] = d.columnByID(id).in(version)
	}
	if strings.Join(values, "") == "" {
		return ""
	}
	return fmt.Sprintf("%s%q", k.name, values)
}

func (t *table) index(r *row) {
	for _, k := range t.def.keys {
		if entry := t.def.entry(k, r.latest()); entry != "" && !slices.Contains(t.byKey[entry], r) {
			t.byKey[entry] = append(t.byKey[entry], r)
		}
	}
}

func (t *table) reindex() {
	t.byKey = map[string][]*row{}
	for _, r := range t.rows {
		t.index(r)
	}
}

// segmentFor returns the index of the segment in which a row belongs.
func (d *definition) segmentFor(version cells) (int, error) {
	if d.partitionBy == 0 {
		return 0, nil
	}
	if fk := d.partitioningKey(); fk != nil {
		return d.segmentByReference(fk, version)
	}
	value := d.columnByID(d.partitionBy).in(version)
	for i, s := range d.segments {
		if s.Below == "" || value != "" && compareDecimals(value, s.Below) < 0 {
			return i, nil
		}
	}
	return 0, refuse(14400, "inserted partition key does not map to any partition")
}

func compareDecimals(a, b string) int {
	x, _ := new(big.Rat).SetString(a)
	y, _ := new(big.Rat).SetString(b)
	return x.Cmp(y)
}
