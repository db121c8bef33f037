// Package sqltoken cuts Oracle SQL into tokens.
//
// Each token knows its place in the text, so a caller can replace a name or a
// password and leave everything else as it was typed.
package sqltoken

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Kind is a class of tokens.
type Kind int

// The kinds of token.
const (
	End     Kind = iota // the end of the text
	Word                // a keyword or an unquoted name
	Quoted              // a name in double quotes
	String              // '…', N'…', q'[…]'
	Number              // unsigned: 12, .5, 1e-3, 2.5f
	Symbol              // one character, or ||
	Comment             // -- … or /* … */, hints too
)

// A Token is the bytes from Pos up to End.
type Token struct {
	Kind Kind
	// Text is what the token means: a word in upper case, a quoted name or a
	// string without its quoting, and anything else as typed.
	Text     string
	Pos, End int
}

// Is reports whether the token is that keyword, in upper case, or that symbol.
func (t Token) Is(text string) bool { return t.Text == text && (t.Kind == Word || t.Kind == Symbol) }

// IsName reports whether the token could name something.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == Quoted }

// Next returns the first token at or after the offset from. A string, quoted
// name or comment that is never closed comes back with an error, and reaches
// to the end of the text.
func Next(text string, from int) (Token, error) {
	rest := strings.TrimLeftFunc(text[from:], isSpace)
	pos := len(text) - len(rest)
	kind, meaning, size := scan(rest)
	if size == unclosed {
		return Token{Kind: kind, Pos: pos, End: len(text)}, errUnclosed[kind]
	}
	return Token{Kind: kind, Text: meaning, Pos: pos, End: pos + size}, nil
}

// All returns the tokens of text, comments included, but not End. On an error
// the last token is the one that is never closed.
func All(text string) ([]Token, error) {
	var tokens []Token
	for at := 0; ; {
		t, err := Next(text, at)
		if t.Kind == End {
			return tokens, nil
		}
		tokens, at = append(tokens, t), t.End
		if err != nil {
			return tokens, err
		}
	}
}

// Names returns every word and quoted name of a text: all that it could refer to.
func Names(text string) map[string]bool {
	names := map[string]bool{}
	tokens, _ := All(text)
	for _, t := range tokens {
		if t.IsName() {
			names[t.Text] = true
		}
	}
	return names
}

// unclosed is the size of a token that has no end.
const unclosed = -1

var errUnclosed = map[Kind]error{
	String:  errors.New("a string is never closed"),
	Quoted:  errors.New("a quoted name is never closed"),
	Comment: errors.New("a comment is never closed"),
}

// fullWidth is the East Asian punctuation that Oracle takes for its ASCII twin.
var fullWidth = map[rune]string{'（': "(", '）': ")", '，': ","}

func scan(s string) (kind Kind, text string, size int) {
	r, width := utf8.DecodeRuneInString(s)
	switch {
	case s == "":
		return End, "", 0
	case strings.HasPrefix(s, "--"):
		line, _, _ := strings.Cut(s, "\n")
		return Comment, line, len(line)
	case strings.HasPrefix(s, "/*"):
		body, size := between(s, 2, "*/")
		return Comment, "/*" + body + "*/", size
	case strings.HasPrefix(s, "||"):
		return Symbol, "||", 2
	case r == '"':
		text, size = between(s, 1, `"`)
		return Quoted, text, size
	case r == '\'':
		text, size = plainString(s, 1)
		return String, text, size
	case digitAt(s, 0), r == '.' && digitAt(s, 1):
		size = numberSize(s)
		return Number, s[:size], size
	case isNamePart(r):
		return wordOrString(s)
	case fullWidth[r] != "":
		return Symbol, fullWidth[r], width
	}
	return Symbol, s[:width], width
}

// wordOrString reads a word, unless it turns out to be a string's prefix.
func wordOrString(s string) (kind Kind, text string, size int) {
	size = len(s) - len(strings.TrimLeftFunc(s, isNamePart))
	word := strings.ToUpper(s[:size])
	if strings.HasPrefix(s[size:], "'") {
		switch word {
		case "N":
			text, size = plainString(s, size+1)
			return String, text, size
		case "Q", "NQ":
			text, size = qString(s, size+1)
			return String, text, size
		}
	}
	return Word, word, size
}

func between(s string, start int, closer string) (body string, size int) {
	body, _, ok := strings.Cut(s[start:], closer)
	if !ok {
		return "", unclosed
	}
	return body, start + len(body) + len(closer)
}

func plainString(s string, start int) (body string, size int) {
	for at := start; ; at = size + 1 {
		_, size = between(s, at, "'")
		if size == unclosed {
			return "", unclosed
		}
		if !strings.HasPrefix(s[size:], "'") {
			return strings.ReplaceAll(s[start:size-1], "''", "'"), size
		}
	}
}

func qString(s string, start int) (body string, size int) {
	opener, width := utf8.DecodeRuneInString(s[start:])
	closer := s[start : start+width]
	if i := strings.IndexRune("([{<", opener); i >= 0 {
		closer = ")]}>"[i : i+1]
	}
	return between(s, start+width, closer+"'")
}

func numberSize(s string) int {
	n := skipDigits(s, 0)
	if oneOfAt(s, n, ".") {
		n = skipDigits(s, n+1)
	}
	if oneOfAt(s, n, "eE") {
		exponent := n + 1
		if oneOfAt(s, exponent, "+-") {
			exponent++
		}
		if digitAt(s, exponent) {
			n = skipDigits(s, exponent)
		}
	}
	if oneOfAt(s, n, "fFdD") {
		if r, width := utf8.DecodeRuneInString(s[n+1:]); width == 0 || !isNamePart(r) {
			n++
		}
	}
	return n
}

func skipDigits(s string, i int) int {
	for digitAt(s, i) {
		i++
	}
	return i
}

func digitAt(s string, i int) bool { return oneOfAt(s, i, "0123456789") }

func oneOfAt(s string, i int, set string) bool {
	return i < len(s) && strings.IndexByte(set, s[i]) >= 0
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\uFEFF' }

func isNamePart(r rune) bool {
	if r >= utf8.RuneSelf {
		return !isSpace(r) && fullWidth[r] == ""
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '$' || r == '#'
}
