package postgres

import (
	"slices"
	"strconv"
)

// An array builds the literal of one. Unlike the driver's encoder, it allocates nothing for an element.
type array struct{ text []byte }

// next begins an element of about so many bytes.
func (a *array) next(bytes int) {
	const punctuation = len(`,""}`)
	if cap(a.text)-len(a.text) < bytes+punctuation {
		a.text = slices.Grow(a.text, len(a.text)+bytes+punctuation) // where append would add only a quarter
	}
	if len(a.text) == 0 {
		a.text = append(a.text, '{')
	} else {
		a.text = append(a.text, ',')
	}
}

func (a *array) addNull() {
	a.next(len("NULL"))
	a.text = append(a.text, "NULL"...)
}

func (a *array) addInt(n int64) {
	a.next(1)
	a.text = strconv.AppendInt(a.text, n, 10)
}

var arrayEscapes = escapes{'"': '"', '\\': '\\'}

func (a *array) add(element string) {
	a.next(len(element))
	a.text = append(a.text, '"')
	a.text = arrayEscapes.append(a.text, element)
	a.text = append(a.text, '"')
}

// literal returns the array as it is sent. Nothing may be added after that.
func (a *array) literal() []byte {
	if len(a.text) == 0 {
		return []byte("{}")
	}
	return append(a.text, '}')
}

// escapes holds, for each byte that cannot stand for itself, what follows a backslash in its place.
type escapes [256]byte

func (e *escapes) append(data []byte, text string) []byte {
	plain := 0
	for i := range len(text) {
		if escape := e[text[i]]; escape != 0 {
			data = append(data, text[plain:i]...)
			data = append(data, '\\', escape)
			plain = i + 1
		}
	}
	return append(data, text[plain:]...)
}
