package snapshot

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source/internal/scan"
)

// A backlog holds the changes to a table without a key while it is read. They wait in a file, which is made for the first.
type backlog struct {
	dir     string
	file    *os.File
	writer  *bufio.Writer
	encoder *gob.Encoder
}

type loggedChange struct {
	Commit scan.SCN
	Change schema.RowChange
}

// add keeps a change. Its error is the table's problem.
func (b *backlog) add(c loggedChange) (err error) {
	if b.file == nil {
		err = b.create()
	}
	if err == nil {
		err = b.encoder.Encode(c)
	}
	if err != nil {
		return fmt.Errorf("its changes could not be kept during its snapshot (%w); make room in REDOLINE_DATA_DIR", err)
	}
	return nil
}

func (b *backlog) create() error {
	if b.dir != "" {
		if err := os.MkdirAll(b.dir, 0o700); err != nil {
			return err
		}
	}
	file, err := os.CreateTemp(b.dir, "snapshot-")
	if err != nil {
		return err
	}
	b.file = file
	b.writer = bufio.NewWriter(file)
	b.encoder = gob.NewEncoder(b.writer)
	return os.Remove(file.Name()) // it lasts while it is open
}

// after yields the changes that were committed after an SCN. An error is the last that it yields.
func (b *backlog) after(scn scan.SCN) iter.Seq2[loggedChange, error] {
	return func(yield func(loggedChange, error) bool) {
		if b.file == nil {
			return
		}
		err := b.writer.Flush()
		decoder := gob.NewDecoder(io.NewSectionReader(b.file, 0, math.MaxInt64))
		for err == nil {
			var c loggedChange
			err = decoder.Decode(&c)
			if err == nil && c.Commit > scn && !yield(c, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(loggedChange{}, err)
		}
	}
}

func (b *backlog) close() {
	if b.file != nil {
		_ = b.file.Close() // nothing in it is needed any more
	}
}
