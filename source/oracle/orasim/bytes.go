package orasim

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"time"
	"unicode/utf16"
)

// internalBytes returns a value as Oracle stores it, in a database whose
// character sets are AL32UTF8 and AL16UTF16.
func (t Type) internalBytes(text string, dbZone *time.Location) []byte {
	switch {
	case t.isDecimal():
		return numberBytes(readDecimal(text))
	case t.isIEEE():
		return t.floatBytes(t.readFloat(text))
	case t.isTime():
		return t.timeBytes(readTime(text), dbZone)
	case t.isInterval():
		return t.intervalBytes(readInterval(text))
	case t.isBinary():
		b, _ := hex.DecodeString(text)
		return b
	case t.family == boolean:
		return []byte{byte(atoi(text))}
	case t.isOpaque():
		return osonBytes(text)
	case t.isNational(), t.family == clob:
		return utf16Bytes(text)
	}
	return []byte(text)
}

// osonBytes stands for a binary format. Only its first bytes are those of OSON.
func osonBytes(text string) []byte { return append([]byte{0xff, 0x4a, 0x5a, 0x01}, text...) }

// numberBytes writes a power of 100, then digits in base 100. A negative
// number has both complemented, so that the bytes sort as the numbers do.
func numberBytes(d decimal) []byte {
	if d.digits == "" {
		return []byte{0x80}
	}
	digits, point := d.digits, d.point
	if point%2 != 0 {
		digits, point = "0"+digits, point+1
	}
	if len(digits)%2 != 0 {
		digits += "0"
	}
	b := []byte{byte(192 + point/2)}
	for i := 0; i < len(digits); i += 2 {
		b = append(b, byte(atoi(digits[i:i+2])+1))
	}
	if !d.negative {
		return b
	}
	b[0] = ^b[0]
	for i := 1; i < len(b); i++ {
		b[i] = 102 - b[i]
	}
	if len(b) <= 20 {
		b = append(b, 102)
	}
	return b
}

func (t Type) floatBytes(f float64) []byte {
	if math.IsNaN(f) {
		f = math.Float64frombits(0x7ff8 << 48)
	}
	b := binary.BigEndian.AppendUint64(nil, math.Float64bits(f))
	if t.family == binaryFloat {
		b = binary.BigEndian.AppendUint32(nil, math.Float32bits(float32(f)))
	}
	if b[0] < 0x80 {
		b[0] |= 0x80
		return b
	}
	for i := range b {
		b[i] = ^b[i]
	}
	return b
}

func (t Type) timeBytes(at time.Time, dbZone *time.Location) []byte {
	_, offset := at.Zone()
	at = at.UTC()
	if t.family == timestampLTZ {
		at = at.In(dbZone)
	}
	year := oracleYear(at)
	b := []byte{
		byte(100 + year/100), byte(100 + year%100), byte(at.Month()), byte(at.Day()),
		byte(at.Hour() + 1), byte(at.Minute() + 1), byte(at.Second() + 1),
	}
	if at.Nanosecond() != 0 || t.family == timestampTZ {
		b = binary.BigEndian.AppendUint32(b, uint32(at.Nanosecond()))
	}
	if t.family == timestampTZ {
		b = append(b, byte(20+offset/3600), byte(60+offset%3600/60))
	}
	return b
}

func (t Type) intervalBytes(v interval) []byte {
	sign := 1
	if v.negative {
		sign = -1
	}
	b := binary.BigEndian.AppendUint32(nil, uint32(sign*v.lead)+1<<31)
	if t.family == intervalYM {
		return append(b, byte(60+sign*v.months))
	}
	b = append(b, byte(60+sign*v.hours), byte(60+sign*v.minutes), byte(60+sign*v.seconds))
	return binary.BigEndian.AppendUint32(b, uint32(sign*v.nanos)+1<<31)
}

func utf16Bytes(text string) []byte {
	var b []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		b = binary.BigEndian.AppendUint16(b, unit)
	}
	return b
}
