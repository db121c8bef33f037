package event

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// A reader is the only way in which this package reads Avro. The library's own
// decoders trust the counts and lengths in their input (GO-2026-5046, -5047
// and -5048). This one bounds each count, length and union index by what the
// record can really hold. After an error it reads only zeros.
type reader struct {
	unread []byte
	// budget is at least the number of unread bytes. Each byte of a string and
	// each item of an array uses one, which bounds what a record can allocate.
	budget int64
	err    error
}

// open starts on a value in the Confluent wire format, and returns its schema id.
func (r *reader) open(data []byte) (int, error) {
	if len(data) < 5 || data[0] != 0 {
		return 0, errors.New("the record is not in the Confluent wire format")
	}
	*r = reader{unread: data[5:], budget: int64(len(data))}
	return int(binary.BigEndian.Uint32(data[1:])), nil
}

// close reports the first error since open, or bytes left unread.
func (r *reader) close() error {
	if r.err != nil {
		return fmt.Errorf("the record is not valid Avro for its schema: %w", r.err)
	}
	if len(r.unread) > 0 {
		return errors.New("the record is longer than its schema allows")
	}
	return nil
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.unread = nil
}

func (r *reader) long() int64 {
	n, size := binary.Varint(r.unread)
	if size <= 0 {
		r.fail(errors.New("a number is cut short or too long"))
		return 0
	}
	r.unread = r.unread[size:]
	return n
}

// fixed returns the next n bytes, which are the record's own, or zeros if there are fewer.
func (r *reader) fixed(n int) []byte {
	if n > len(r.unread) {
		r.fail(io.ErrUnexpectedEOF)
		return make([]byte, n)
	}
	next := r.unread[:n]
	r.unread = r.unread[n:]
	return next
}

func (r *reader) float() float32 { return math.Float32frombits(binary.LittleEndian.Uint32(r.fixed(4))) }

func (r *reader) double() float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(r.fixed(8)))
}

func (r *reader) boolean() bool {
	b := r.fixed(1)[0]
	if b > 1 {
		r.fail(errors.New("a boolean is neither true nor false"))
	}
	return b == 1
}

// count reads the length of a string or of an array's block.
func (r *reader) count() int {
	n := r.long()
	if n < 0 || n > r.budget {
		r.fail(errors.New("a length exceeds the record"))
		return 0
	}
	r.budget -= n
	return int(n)
}

// present reads the index of a ["null", type] union.
func (r *reader) present() bool {
	index := r.long()
	if index != 0 && index != 1 {
		r.fail(errors.New("a union index is out of range"))
	}
	return index == 1
}

// bytes reads a string or bytes. The result is part of the record.
func (r *reader) bytes() []byte { return r.fixed(r.count()) }
