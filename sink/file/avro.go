package file

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/hamba/avro/v2"
	"github.com/hamba/avro/v2/ocf"

	"github.com/redoline/redoline/schema"
)

// decimalBytes hold 38 digits.
const decimalBytes = 16

var errInexact = errors.New("it does not fit the type")

// appendAvro encodes a row as an Avro record of optional fields. Avro's long is Go's varint.
func appendAvro(b []byte, fields []field, row schema.Row) (_ []byte, err error) {
	for i, v := range row {
		if v.State != schema.Known {
			b = binary.AppendVarint(b, 0)
		} else {
			b, err = fields[i].appendAvro(binary.AppendVarint(b, 1), v.Text)
			if err != nil {
				return nil, fields[i].misfit() // the parser's own error would quote the value
			}
		}
	}
	return b, nil
}

func (f *field) appendAvro(b []byte, text string) ([]byte, error) {
	switch f.wire {
	case wireLong:
		n, err := strconv.ParseInt(text, 10, 64)
		return binary.AppendVarint(b, n), err
	case wireDecimal:
		return f.appendDecimal(b, text)
	case wireFloat:
		x, err := strconv.ParseFloat(text, 32)
		return binary.LittleEndian.AppendUint32(b, math.Float32bits(float32(x))), err
	case wireDouble:
		x, err := strconv.ParseFloat(text, 64)
		return binary.LittleEndian.AppendUint64(b, math.Float64bits(x)), err
	case wireLocalTime, wireInstant:
		at, err := f.typ.ParseTime(text)
		if at.Nanosecond()%1000 != 0 {
			return nil, errInexact
		}
		return binary.AppendVarint(b, at.UnixMicro()), err
	case wireBytes:
		return hex.AppendDecode(binary.AppendVarint(b, int64(len(text)/2)), []byte(text))
	case wireBool:
		truth, err := strconv.ParseBool(text)
		if truth {
			return append(b, 1), err
		}
		return append(b, 0), err
	}
	return append(binary.AppendVarint(b, int64(len(text))), text...), nil
}

var decimalRange = new(big.Int).Lsh(big.NewInt(1), 8*decimalBytes)

// appendDecimal writes the scaled integer in two's complement, always as wide as Parquet has it.
func (f *field) appendDecimal(b []byte, text string) ([]byte, error) {
	whole, fraction, _ := strings.Cut(text, ".")
	if len(fraction) > f.scale || !f.typ.Holds(text) {
		return nil, errInexact
	}
	b = binary.AppendVarint(b, decimalBytes)
	digits := whole + fraction + strings.Repeat("0", f.scale-len(fraction))
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		b = binary.BigEndian.AppendUint64(b, uint64(n>>63)) // the sign
		return binary.BigEndian.AppendUint64(b, uint64(n)), nil
	}
	var n big.Int
	if _, ok := n.SetString(digits, 10); !ok {
		return nil, errInexact
	}
	if n.Sign() < 0 {
		n.Add(&n, decimalRange)
	}
	var raw [decimalBytes]byte
	return append(b, n.FillBytes(raw[:])...), nil
}

type object = map[string]any

func (f *field) avroType() any {
	switch f.wire {
	case wireDecimal:
		return object{"type": "bytes", "logicalType": "decimal", "precision": f.digits, "scale": f.scale}
	case wireLocalTime:
		return object{"type": "long", "logicalType": "local-timestamp-micros"}
	case wireInstant:
		return object{"type": "long", "logicalType": "timestamp-micros"}
	}
	return [...]string{
		wireString: "string", wireNames: "string", wireLong: "long",
		wireFloat: "float", wireDouble: "double", wireBytes: "bytes", wireBool: "boolean",
	}[f.wire]
}

func writeAvro(w io.Writer, fields []field, rows iter.Seq[[]byte]) error {
	var list []object
	for _, f := range fields {
		list = append(list, object{"name": f.name, "type": []any{"null", f.avroType()}, "default": nil})
	}
	text, err := json.Marshal(object{"type": "record", "name": "Change", "namespace": "redoline", "fields": list})
	if err != nil {
		return err
	}
	// Deflate is the one compression that every reader has.
	file, err := ocf.NewEncoder(string(text), w, ocf.WithCodec(ocf.Deflate), ocf.WithBlockLength(0), ocf.WithBlockSize(1<<20),
		ocf.WithEncoderSchemaCache(&avro.SchemaCache{}), ocf.WithSchemaMarshaler(ocf.FullSchemaMarshaler),
		ocf.WithMetadataKeyVal(formatKey, []byte(strconv.Itoa(logFormat))))
	if err != nil {
		return err
	}
	for row := range rows {
		if _, err := file.Write(row); err != nil {
			return err
		}
	}
	return file.Close()
}
