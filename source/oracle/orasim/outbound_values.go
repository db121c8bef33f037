package orasim

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"time"
)

// An LCRColumn is a value, or a chunk of one.
type LCRColumn struct {
	Name          string
	Type, Charset uint16
	Flags         uint64
	Null          bool
	Data          []byte
	// Fields stand for an opaque descriptor: year, month, day, hour, minute, second,
	// nanoseconds and the zone's hours and minutes; or an interval's, each with its sign.
	Fields []int32
}

// OCI's codes of types, column flags and character sets.
const (
	lcrText, lcrNumber, lcrFloat, lcrDouble, lcrBytes, lcrPadded, lcrRowID, lcrDate = 1, 6, 21, 22, 23, 96, 104, 156
	lcrTimestamp, lcrTimestampTZ, lcrIntervalYM, lcrIntervalDS, lcrTimestampLTZ     = 187, 188, 189, 190, 232

	lcrLOB, lcrEmptyLOB, lcrLastChunk, lcrUTF16, lcrNCLOB, lcrUpdated = 0x1, 0x4, 0x8, 0x10, 0x20, 0x200

	lcrAL32UTF8, lcrAL16UTF16 = 873, 2000

	lcrBoolean = 252
)

// lcrColumn shows a value to a client whose character sets are AL32UTF8, and whose session is in that zone.
func (c column) lcrColumn(value string, zone *time.Location) LCRColumn {
	t, v := c.Type, LCRColumn{Name: c.Name}
	switch {
	case t.isDecimal():
		digits := numberBytes(readDecimal(value))
		v.Type, v.Data = lcrNumber, make([]byte, 22)
		v.Data[0] = byte(copy(v.Data[1:], digits))
	case t.family == binaryFloat:
		v.Type, v.Data = lcrFloat, binary.NativeEndian.AppendUint32(nil, math.Float32bits(float32(t.readFloat(value))))
	case t.family == binaryDouble:
		v.Type, v.Data = lcrDouble, binary.NativeEndian.AppendUint64(nil, math.Float64bits(t.readFloat(value)))
	case t.family == date:
		v.Type, v.Data = lcrDate, ociDate(readTime(value))
	case t.isTime():
		at := readTime(value)
		v.Type = when[uint16](t.family == timestamp, lcrTimestamp, lcrTimestampTZ)
		if t.family == timestampLTZ {
			v.Type = lcrTimestampLTZ
			if local := at.In(zone); local.Year() <= 9999 {
				at = local
			}
		}
		_, offset := at.Zone()
		v.Fields = lcrFields(1, oracleYear(at), int(at.Month()), at.Day(),
			at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), offset/3600, offset%3600/60)
	case t.family == intervalYM:
		i := readInterval(value)
		v.Type, v.Fields = lcrIntervalYM, lcrFields(when(i.negative, -1, 1), i.lead, i.months)
	case t.family == intervalDS:
		i := readInterval(value)
		v.Type, v.Fields = lcrIntervalDS, lcrFields(when(i.negative, -1, 1), i.lead, i.hours, i.minutes, i.seconds, i.nanos)
	case t.family == boolean:
		v.Type, v.Data = lcrBoolean, binary.NativeEndian.AppendUint32(nil, uint32(atoi(value)))
	case t.isBinary():
		v.Type = lcrBytes
		v.Data, _ = hex.DecodeString(value)
	default:
		v.Type, v.Charset, v.Data = when[uint16](t.isPadded(), lcrPadded, lcrText), lcrAL32UTF8, []byte(value)
	}
	if value == "" {
		v.Null, v.Data, v.Fields = true, nil, nil
	}
	return v
}

func lcrFields(sign int, values ...int) (fields []int32) {
	for _, v := range values {
		fields = append(fields, int32(sign*v))
	}
	return fields
}

func ociDate(at time.Time) []byte {
	b := binary.NativeEndian.AppendUint16(nil, uint16(oracleYear(at)))
	return append(b, byte(at.Month()), byte(at.Day()), byte(at.Hour()), byte(at.Minute()), byte(at.Second()), 0)
}

func (c column) lobBytes(value string) []byte {
	switch {
	case value == EmptyLOB, value == "":
		return nil
	case c.Type.isOpaque():
		return osonBytes(value)
	case c.Type.isBinary():
		b, _ := hex.DecodeString(value)
		return b
	}
	return utf16Bytes(value)
}

func (d dice) chunks(c column, value string) []LCRColumn {
	chunks := d.cut(c, c.lobBytes(value))
	if value == EmptyLOB {
		chunks[0].Flags |= lcrEmptyLOB
	}
	return chunks
}

// cut divides a LOB's bytes anywhere, even inside a character.
func (d dice) cut(c column, data []byte) (chunks []LCRColumn) {
	chunk := LCRColumn{Name: c.Name, Type: lcrBytes, Flags: lcrLOB}
	if !c.Type.isBinary() && !c.Type.isOpaque() {
		chunk.Charset, chunk.Flags = lcrAL16UTF16, when[uint64](c.Type.isNational(), lcrLOB|lcrUTF16|lcrNCLOB, lcrLOB|lcrUTF16)
	}
	for {
		n := min(len(data), 1+d.IntN(1+2*len(data)), 32<<10)
		chunk.Data, data = data[:n], data[n:]
		if len(data) == 0 {
			chunk.Flags |= lcrLastChunk
			return append(chunks, chunk)
		}
		chunks = append(chunks, chunk)
	}
}
