package oracle

import (
	"strconv"
	"strings"
)

// needsDoubles reports whether a vector has an element that no FLOAT32 is written as.
// A column without a format would round it, as Oracle reads text as FLOAT32 there.
func needsDoubles(vector string) bool {
	const float32Digits = 9
	values := strings.TrimRight(vector[strings.LastIndexByte(vector, '[')+1:], "]")
	for element := range strings.SplitSeq(values, ",") {
		exact, _ := strconv.ParseFloat(element, 64) // it is canonical
		written, _ := strconv.ParseFloat(strconv.FormatFloat(float64(float32(exact)), 'e', float32Digits-1, 64), 64)
		if written != exact {
			return true
		}
	}
	return false
}

// vectorOfDoubles returns the expression that reads an operand as FLOAT64. A
// column's vectors are all dense or all sparse, so one of them tells which.
func vectorOfDoubles(operand, sample string) string {
	if strings.HasSuffix(sample, "]]") {
		return "TO_VECTOR(" + operand + ", *, FLOAT64, SPARSE)"
	}
	return "TO_VECTOR(" + operand + ", *, FLOAT64)"
}
