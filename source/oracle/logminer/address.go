package logminer

import (
	"fmt"
	"strconv"
	"strings"
)

// An address is a place in one thread's redo, as RS_ID gives it. Rows do not come in
// its order, but redo that is written later has a greater one, whatever its SCN.
type address struct {
	sequence      uint32 // of the log
	block, offset uint32
}

func parseAddress(text string) (address, error) {
	var fields [3]uint32
	rest := strings.TrimPrefix(strings.TrimSpace(text), "0x")
	for i := range fields {
		var field string
		field, rest, _ = strings.Cut(rest, ".")
		n, err := strconv.ParseUint(field, 16, 32)
		if err != nil {
			return address{}, fmt.Errorf("%q is not a redo address", text)
		}
		fields[i] = uint32(n)
	}
	return address{fields[0], fields[1], fields[2]}, nil
}

func (a address) String() string {
	return fmt.Sprintf("0x%06x.%08x.%04x", a.sequence, a.block, a.offset)
}

func (a address) before(b address) bool {
	if a.sequence != b.sequence {
		return a.sequence < b.sequence
	}
	return a.block < b.block || a.block == b.block && a.offset < b.offset
}

func (a address) max(b address) address {
	if a.before(b) {
		return b
	}
	return a
}

func (a address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

func (a *address) UnmarshalText(text []byte) (err error) {
	*a, err = parseAddress(string(text))
	return err
}
