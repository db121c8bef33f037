package schema

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

var errVector = errors.New("not a vector")

// sparseHead matches a sparse vector's dimensions and indexes, and the bracket before its values.
var sparseHead = regexp.MustCompile(`^\[(\d+,)?\[(\d+(,\d+)*)?\],\[`)

// parseVector respells each element as a BINARY_DOUBLE. Oracle writes enough
// digits for an element to read back exactly in its own format, and all are kept.
func parseVector(text string) (string, error) {
	text = strings.ReplaceAll(strings.TrimSpace(text), ", ", ",")
	head, tail := "[", "]"
	if sparse := sparseHead.FindString(text); sparse != "" {
		head, tail = sparse, "]]"
	}
	if !strings.HasPrefix(text, head) || !strings.HasSuffix(text, tail) {
		return "", errVector
	}
	body := text[len(head) : len(text)-len(tail)]
	if body == "" {
		return text, nil
	}
	elements := strings.Split(body, ",")
	for i, element := range elements {
		f, err := strconv.ParseFloat(element, 64)
		if err != nil {
			return "", errVector
		}
		elements[i] = Type{Kind: BinaryDouble}.FormatFloat(f)
	}
	return head + strings.Join(elements, ",") + tail, nil
}
