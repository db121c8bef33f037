package orasim

// The most bytes that a string can be declared with and still be stored in its
// row, and the most that a character takes.
const maxPlainString, maxCharBytes, nationalCharBytes = 4000, 4, 2

// isExtended reports whether the type is a 32K string, which is stored as a LOB.
// That depends on its length in bytes, however it was declared.
func (t Type) isExtended() bool {
	switch t.family {
	case varchar2:
		return t.size*when(t.inChars, maxCharBytes, 1) > maxPlainString
	case nvarchar2:
		return t.size*nationalCharBytes > maxPlainString
	}
	return false
}
