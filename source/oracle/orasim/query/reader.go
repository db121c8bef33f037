package query

import (
	"slices"
	"strings"
)

// A Reader takes a DDL apart, token by token. After its first error it sees
// only the end of the text, so a caller checks Err once, before it acts.
type Reader struct{ p parser }

// NewReader returns a reader whose constants may call the catalog's functions.
func NewReader(text string, catalog Catalog) *Reader {
	tokens, err := tokenize(text, true)
	return &Reader{parser{tokens: tokens, err: err, catalog: catalog}}
}

// Sees reports whether a phrase, of words and symbols between blanks, comes next.
func (r *Reader) Sees(phrase string) bool {
	defer func(at int) { r.p.at = at }(r.p.at)
	return r.Accept(phrase)
}

// SeesDotted reports whether names joined by dots come next, of which the last is that word.
func (r *Reader) SeesDotted(last string) bool {
	defer func(at int) { r.p.at = at }(r.p.at)
	for r.p.next(); r.p.accept("."); r.p.next() {
		if r.p.sees(last) {
			return true
		}
	}
	return false
}

// Accept reads a phrase if it comes next.
func (r *Reader) Accept(phrase string) bool {
	start := r.p.at
	for w := range strings.FieldsSeq(phrase) {
		if !r.p.accept(w) {
			r.p.at = start
			return false
		}
	}
	return true
}

// OneOf reads and returns the first of the phrases that comes next, or else "".
func (r *Reader) OneOf(phrases ...string) string {
	if i := slices.IndexFunc(phrases, r.Accept); i >= 0 {
		return phrases[i]
	}
	return ""
}

// Expect reads a phrase that must come next.
func (r *Reader) Expect(phrase string) { r.p.expect(strings.Fields(phrase)...) }

// Name reads a name, which needs quotes to be one of the reserved words.
func (r *Reader) Name(reserved []string) string {
	if t := r.p.peek(); !r.p.seesName() || t.kind == word && slices.Contains(reserved, t.text) {
		r.Fail(Errorf(904, "%s: invalid identifier", t.text))
	}
	return r.p.next().text
}

// Value reads and computes a constant.
func (r *Reader) Value() any { return r.p.value() }

// Next reads any token and returns its text, which is "" at the end.
func (r *Reader) Next() string { return r.p.next().text }

// Finish requires the end of the text, and returns Err.
func (r *Reader) Finish() error {
	r.p.finish()
	return r.p.err
}

// Fail records an error, unless it is nil or there is one already.
func (r *Reader) Fail(err error) { r.p.fail(err) }

// Err returns the first error.
func (r *Reader) Err() error { return r.p.err }
