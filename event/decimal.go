package event

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/big"
	"strconv"
	"strings"
)

// maxDecimalBytes holds the widest decimal that we declare, of 127 digits.
const maxDecimalBytes = 64

// maxScale is the largest that Oracle allows.
const maxScale = 127

// appendDecimal writes canonical decimal text, with at most scale fractional
// digits, as Avro does: the scaled integer in big-endian two's complement.
func appendDecimal(b []byte, text string, scale int) ([]byte, error) {
	whole, fraction, _ := strings.Cut(text, ".")
	var buf [64]byte
	digits := append(append(buf[:0], whole...), fraction...)
	for range scale - len(fraction) {
		digits = append(digits, '0')
	}

	var raw []byte
	if len(digits) <= 18 {
		n, err := strconv.ParseInt(string(digits), 10, 64)
		if err != nil {
			return nil, err
		}
		raw = binary.BigEndian.AppendUint64(buf[:0], uint64(n))
	} else {
		n, ok := new(big.Int).SetString(string(digits), 10)
		if !ok {
			return nil, strconv.ErrSyntax
		}
		size := n.BitLen()/8 + 1
		if n.Sign() < 0 {
			n.Add(n, modulus(size))
		}
		raw = n.FillBytes(make([]byte, size))
	}
	for len(raw) > 1 && int8(raw[0]) == int8(raw[1])>>7 { // a byte that only repeats the sign
		raw = raw[1:]
	}
	return appendString(b, raw), nil
}

func modulus(size int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*size)) }

// appendDecimalText is the reverse of appendDecimal.
func appendDecimalText(b, raw []byte, scale int) ([]byte, error) {
	var buf [24]byte
	var digits []byte
	switch {
	case len(raw) == 0, len(raw) > maxDecimalBytes:
		return nil, errors.New("a decimal has an impossible length")
	case len(raw) <= 8:
		n := int64(int8(raw[0]))
		for _, next := range raw[1:] {
			n = n<<8 | int64(next)
		}
		digits = strconv.AppendInt(buf[:0], n, 10)
	default:
		n := new(big.Int).SetBytes(raw)
		if int8(raw[0]) < 0 {
			n.Sub(n, modulus(len(raw)))
		}
		digits = n.Append(nil, 10)
	}

	if digits[0] == '-' {
		b = append(b, '-')
		digits = digits[1:]
	}
	point := max(0, len(digits)-scale)
	b = append(b, digits[:point]...)
	if point == 0 {
		b = append(b, '0')
	}
	fraction := bytes.TrimRight(digits[point:], "0")
	if len(fraction) == 0 {
		return b, nil
	}
	b = append(b, '.')
	for range scale - len(digits) {
		b = append(b, '0')
	}
	return append(b, fraction...), nil
}
