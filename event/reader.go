package event

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/hamba/avro/v2"
)

// A reader is the only way in which this package reads Avro. The library's own
// decoders trust the counts and lengths in their input (GO-2026-5046, -5047
// and -5048), so we call only its primitives, and bound each count, length and
// union index by what the record can really hold.
type reader struct {
	in *avro.Reader
	// budget is at least the number of unread bytes. Each byte of a string and
	// each item of an array uses one, which bounds what a record can allocate.
	budget int64
}

func newReader() reader { return reader{in: avro.NewReader(nil, 0)} }

// open starts on a value in the Confluent wire format, and returns its schema id.
func (r *reader) open(data []byte) (int, error) {
	if len(data) < 5 || data[0] != 0 {
		return 0, errors.New("the record is not in the Confluent wire format")
	}
	r.in.Reset(data[5:])
	r.in.Error = nil
	r.budget = int64(len(data))
	return int(binary.BigEndian.Uint32(data[1:])), nil
}

// close reports the first error since open, or bytes left unread.
func (r *reader) close() error {
	if r.in.Error != nil {
		return fmt.Errorf("the record is not valid Avro for its schema: %w", r.in.Error)
	}
	r.in.Peek()
	if r.in.Error == nil {
		return errors.New("the record is longer than its schema allows")
	}
	return nil
}

func (r *reader) fail(err error) {
	if r.in.Error == nil {
		r.in.Error = err
	}
}

// count reads the length of a string or of an array's block.
func (r *reader) count() int {
	n := r.in.ReadLong()
	if n < 0 || n > r.budget {
		r.fail(errors.New("a length exceeds the record"))
		return 0
	}
	r.budget -= n
	return int(n)
}

// present reads the index of a ["null", type] union.
func (r *reader) present() bool {
	index := r.in.ReadLong()
	if index != 0 && index != 1 {
		r.fail(errors.New("a union index is out of range"))
	}
	return index == 1
}

// appendBytes reads a string or bytes onto b.
func (r *reader) appendBytes(b []byte) []byte {
	n := r.count()
	b = slices.Grow(b, n)[:len(b)+n]
	r.in.Read(b[len(b)-n:])
	return b
}
