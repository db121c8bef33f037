package file

import (
	"encoding/binary"
	"io"
	"iter"
	"math"
	"strconv"

	"github.com/parquet-go/parquet-go"
)

// rowGroupBytes bounds the rows that are held in memory while a file is written.
const rowGroupBytes = 64 << 20

// rowsAtOnce is how many the library is given together, as it visits each column for each call.
const rowsAtOnce = 64

// inOrder is a group whose fields are not sorted by name.
type inOrder struct {
	parquet.Group
	fields []parquet.Field
}

func (g inOrder) Fields() []parquet.Field { return g.fields }

func (f *field) parquetType() parquet.Node {
	switch f.wire {
	case wireLong:
		return parquet.Int(64)
	case wireDecimal:
		return parquet.Decimal(f.scale, f.digits, parquet.FixedLenByteArrayType(decimalBytes))
	case wireFloat:
		return parquet.Leaf(parquet.FloatType)
	case wireDouble:
		return parquet.Leaf(parquet.DoubleType)
	case wireLocalTime, wireInstant:
		return parquet.TimestampAdjusted(parquet.Microsecond, f.wire == wireInstant)
	case wireBytes:
		return parquet.Leaf(parquet.ByteArrayType)
	case wireBool:
		return parquet.Leaf(parquet.BooleanType)
	}
	return parquet.String()
}

// writeParquet takes rows in Avro's encoding. It keeps to the page format,
// encoding and compression that the oldest readers have.
func writeParquet(w io.Writer, fields []field, rows iter.Seq[[]byte]) error {
	root := inOrder{Group: parquet.Group{}}
	options := []parquet.WriterOption{
		parquet.DataPageVersion(1), parquet.DefaultEncoding(&parquet.Plain), parquet.Compression(&parquet.Snappy),
		parquet.PageBufferSize(64 << 10), parquet.KeyValueMetadata(formatKey, strconv.Itoa(logFormat)),
	}
	for _, f := range fields {
		node := parquet.Optional(f.parquetType())
		root.Group[f.name] = node
		root.fields = append(root.fields, parquet.Group{f.name: node}.Fields()...)
		if f.typ.IsLarge() { // its least and greatest value would be copied whole
			options = append(options, parquet.SkipPageBounds(f.name), parquet.SkipPageStatistics(f.name))
		}
	}
	file := parquet.NewWriter(w, append(options, parquet.NewSchema("change", root))...)
	var waiting []parquet.Row
	values, held := make([]parquet.Value, rowsAtOnce*len(fields)), 0
	for row := range rows {
		held += len(row)
		next := values[len(waiting)*len(fields):][:len(fields)]
		cutRow(next, fields, row)
		waiting = append(waiting, next)
		if len(waiting) < rowsAtOnce && held < rowGroupBytes {
			continue
		}
		_, err := file.WriteRows(waiting)
		waiting = waiting[:0]
		if err == nil && held >= rowGroupBytes {
			held, err = 0, file.Flush()
		}
		if err != nil {
			return err
		}
	}
	if _, err := file.WriteRows(waiting); err != nil {
		return err
	}
	return file.Close()
}

// cutRow fills values from a row in Avro's encoding, whose bytes they share.
func cutRow(values parquet.Row, fields []field, row []byte) {
	for i := range fields {
		present := int(row[0] >> 1)
		var v parquet.Value
		row = row[1:]
		if present == 1 {
			v, row = fields[i].cutValue(row)
		}
		values[i] = v.Level(0, present, i)
	}
}

// cutValue is the reverse of appendAvro.
func (f *field) cutValue(b []byte) (_ parquet.Value, rest []byte) {
	switch f.wire {
	case wireBool:
		return parquet.BooleanValue(b[0] == 1), b[1:]
	case wireFloat:
		return parquet.FloatValue(math.Float32frombits(binary.LittleEndian.Uint32(b))), b[4:]
	case wireDouble:
		return parquet.DoubleValue(math.Float64frombits(binary.LittleEndian.Uint64(b))), b[8:]
	}
	n, size := binary.Varint(b)
	b = b[size:]
	switch f.wire {
	case wireLong, wireLocalTime, wireInstant:
		return parquet.Int64Value(n), b
	case wireDecimal:
		return parquet.FixedLenByteArrayValue(b[:n]), b[n:]
	}
	return parquet.ByteArrayValue(b[:n]), b[n:]
}
