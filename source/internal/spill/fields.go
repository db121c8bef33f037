package spill

import "encoding/binary"

// AppendNumbers adds numbers to an entry.
func AppendNumbers(entry []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		entry = binary.AppendUvarint(entry, uint64(n))
	}
	return entry
}

// AppendTexts adds texts to an entry.
func AppendTexts(entry []byte, texts ...string) []byte {
	for _, text := range texts {
		entry = append(binary.AppendUvarint(entry, uint64(len(text))), text...)
	}
	return entry
}

// Fields is the rest of an entry, from which numbers and texts are taken in
// the order in which they were added. The texts share its memory.
type Fields string

// Number takes a number.
func (f *Fields) Number() int64 {
	var n uint64
	for shift := 0; ; shift += 7 {
		b := (*f)[0]
		*f = (*f)[1:]
		n |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return int64(n)
		}
	}
}

// Text takes a text.
func (f *Fields) Text() string {
	n := f.Number()
	text := (*f)[:n]
	*f = (*f)[n:]
	return string(text)
}
