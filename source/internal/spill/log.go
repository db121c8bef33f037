package spill

import (
	"bufio"
	"encoding/binary"
	"io"
	"math/bits"
	"slices"
)

// A Log is a string of bytes that grows and shrinks at its end.
type Log struct {
	store *Store
	// The first spilled bytes are in blocks of the file. The rest are in
	// chunks, each of blockBytes but for the last.
	blocks  []int64
	spilled int64
	chunks  [][]byte
	size    int64
}

// Log returns an empty log. It needs a Truncate(0) to give its room back.
func (s *Store) Log() *Log { return &Log{store: s} }

// Size returns the number of bytes.
func (l *Log) Size() int64 { return l.size }

// Append adds all of the parts, or none.
func (l *Log) Append(parts ...[]byte) error {
	s, n := l.store, 0
	for _, p := range parts {
		n += len(p)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A log that has spilled once is a large one, and leaves the budget to others.
	if l.spilled > 0 && len(l.chunks) > 4 {
		if err := l.flush(); err != nil {
			return err
		}
	}
	if err := s.makeRoom(n); err != nil {
		return err
	}
	for _, p := range parts {
		for len(p) > 0 {
			switch last := len(l.chunks) - 1; {
			case last < 0 && l.spilled >= blockBytes:
				l.chunks, s.resident[l] = append(l.chunks, s.chunk()), struct{}{}
			case last < 0: // most logs stay small
				l.chunks, s.resident[l] = append(l.chunks, nil), struct{}{}
			case len(l.chunks[last]) == blockBytes:
				l.chunks = append(l.chunks, s.chunk())
			default:
				fits := min(len(p), blockBytes-len(l.chunks[last]))
				l.chunks[last], p = append(l.chunks[last], p[:fits]...), p[fits:]
			}
		}
	}
	l.size += int64(n)
	s.inMemory += int64(n)
	return nil
}

// flush moves the chunks to the file. After an error they are all still in memory.
func (l *Log) flush() error {
	s, at := l.store, l.spilled
	if err := s.open(); err != nil {
		return s.failed(err)
	}
	for _, chunk := range l.chunks {
		for len(chunk) > 0 {
			if at/blockBytes == int64(len(l.blocks)) {
				l.blocks = append(l.blocks, s.allocate())
			}
			place, room := l.locate(at)
			n, err := s.file.WriteAt(chunk[:min(room, len(chunk))], place)
			if err != nil {
				return s.failed(err)
			}
			chunk, at = chunk[n:], at+int64(n)
		}
	}
	s.inMemory, s.onDisk = s.inMemory-(at-l.spilled), s.onDisk+(at-l.spilled)
	for _, chunk := range l.chunks {
		if cap(chunk) == blockBytes && int64(len(s.spare))*blockBytes < s.budget/4 {
			s.spare = append(s.spare, chunk[:0])
		}
	}
	l.spilled, l.chunks = at, nil
	delete(s.resident, l)
	return nil
}

// locate returns where in the file an offset lies, and how much of its block is left.
func (l *Log) locate(at int64) (place int64, room int) {
	return l.blocks[at/blockBytes]*blockBytes + at%blockBytes, int(blockBytes - at%blockBytes)
}

// ReadAt implements io.ReaderAt.
func (l *Log) ReadAt(p []byte, at int64) (int, error) {
	s := l.store
	s.mu.Lock()
	defer s.mu.Unlock()
	for done := 0; done < len(p); {
		var n int
		switch rest := p[done:]; {
		case at >= l.size:
			return done, io.EOF
		case at >= l.spilled:
			n = copy(rest, l.chunks[(at-l.spilled)/blockBytes][(at-l.spilled)%blockBytes:])
		default:
			place, room := l.locate(at)
			n = int(min(int64(min(room, len(rest))), l.spilled-at))
			if _, err := s.file.ReadAt(rest[:n], place); err != nil {
				return done, s.failed(err)
			}
		}
		done, at = done+n, at+int64(n)
	}
	return len(p), nil
}

// Truncate keeps the first size bytes.
func (l *Log) Truncate(size int64) {
	s := l.store
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := max(size-l.spilled, 0) // in memory
	s.inMemory -= l.size - l.spilled - kept
	l.size = size
	if kept > 0 {
		last := (kept - 1) / blockBytes
		clear(l.chunks[last+1:])
		l.chunks = append(l.chunks[:last], l.chunks[last][:kept-last*blockBytes])
		return
	}
	delete(s.resident, l)
	blocks := (size + blockBytes - 1) / blockBytes
	s.release(l.blocks[blocks:])
	s.onDisk -= l.spilled - size
	l.blocks, l.spilled, l.chunks = l.blocks[:blocks], size, nil
}

// Add appends an entry: its length, and then its bytes.
func (l *Log) Add(entry []byte) error {
	var length [binary.MaxVarintLen64]byte
	return l.Append(binary.AppendUvarint(length[:0], uint64(len(entry))), entry)
}

// A Reader reads the entries of a log in order.
type Reader struct {
	in    *bufio.Reader
	entry []byte
	at    int64
}

// Offset returns where the next entry begins.
func (r *Reader) Offset() int64 { return r.at }

// Entry returns the entry at an offset.
func (l *Log) Entry(at int64) ([]byte, error) {
	const typicalBytes = 512
	r := Reader{in: bufio.NewReaderSize(io.NewSectionReader(l, at, l.size-at), typicalBytes)}
	return r.Next()
}

// Entries reads the entries that lie between two offsets.
func (l *Log) Entries(from, to int64) *Reader {
	return &Reader{at: from, in: bufio.NewReaderSize(io.NewSectionReader(l, from, to-from), int(min(to-from, blockBytes/2)))}
}

// Next returns an entry, which lasts until the next call, or io.EOF.
func (r *Reader) Next() ([]byte, error) {
	n, err := binary.ReadUvarint(r.in)
	if err != nil {
		return nil, err
	}
	r.entry = slices.Grow(r.entry[:0], int(n))[:n]
	r.at += int64(n) + int64(bits.Len64(n|1)+6)/7
	_, err = io.ReadFull(r.in, r.entry)
	return r.entry, err
}
