package oracle

import "github.com/redoline/redoline/schema"

// ExactNumber is the format of an expression that selects a number as text, with all its digits.
const ExactNumber = "TO_CHAR(%s, 'TM9')"

// MayBeTiny reports whether a type has positive numbers below 1e-128, which the driver reads as 0.
func MayBeTiny(t schema.Type) bool {
	return t.Kind == schema.Float || t.Kind == schema.Number && t.Precision == 0
}
