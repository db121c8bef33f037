package orabytes

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

// AL16UTF16 is Oracle's name for big-endian UTF-16.
const AL16UTF16 = "AL16UTF16"

// A charset is one of Oracle's character sets, by way of its nearest standard.
type charset struct {
	encoding.Encoding
	// disputed are the characters that vendors' tables map differently.
	disputed string
}

const (
	disputedJIS  = "―—‖∥−－〜～¢￠£￡¬￢¦￤"
	disputedBig5 = "‧•﹑､¯‾～∼⊕♁⊙☉∕﹨￥¥￠¢￡£"
)

var charsets = map[string]charset{
	"WE8MSWIN1252": {Encoding: charmap.Windows1252}, "WE8ISO8859P1": {Encoding: charmap.ISO8859_1},
	"WE8ISO8859P15": {Encoding: charmap.ISO8859_15}, "WE8ISO8859P9": {Encoding: charmap.ISO8859_9},
	"WE8PC850": {Encoding: charmap.CodePage850}, "US8PC437": {Encoding: charmap.CodePage437},
	"EE8MSWIN1250": {Encoding: charmap.Windows1250}, "EE8ISO8859P2": {Encoding: charmap.ISO8859_2},
	"EE8PC852": {Encoding: charmap.CodePage852}, "NEE8ISO8859P4": {Encoding: charmap.ISO8859_4},
	"CL8MSWIN1251": {Encoding: charmap.Windows1251}, "CL8ISO8859P5": {Encoding: charmap.ISO8859_5},
	"CL8KOI8R": {Encoding: charmap.KOI8R}, "RU8PC866": {Encoding: charmap.CodePage866},
	"EL8MSWIN1253": {Encoding: charmap.Windows1253}, "TR8MSWIN1254": {Encoding: charmap.Windows1254},
	"IW8MSWIN1255": {Encoding: charmap.Windows1255}, "IW8ISO8859P8": {Encoding: charmap.ISO8859_8},
	"AR8MSWIN1256": {Encoding: charmap.Windows1256}, "AR8ISO8859P6": {Encoding: charmap.ISO8859_6},
	"BLT8MSWIN1257": {Encoding: charmap.Windows1257}, "BLT8ISO8859P13": {Encoding: charmap.ISO8859_13},
	"VN8MSWIN1258": {Encoding: charmap.Windows1258}, "TH8TISASCII": {Encoding: charmap.Windows874},

	"JA16SJIS": {japanese.ShiftJIS, disputedJIS}, "JA16SJISTILDE": {japanese.ShiftJIS, disputedJIS},
	"JA16EUC": {japanese.EUCJP, disputedJIS}, "JA16EUCTILDE": {japanese.EUCJP, disputedJIS},
	"ZHS16GBK": {Encoding: simplifiedchinese.GBK}, "ZHS32GB18030": {Encoding: simplifiedchinese.GB18030},
	"ZHT16BIG5": {traditionalchinese.Big5, disputedBig5}, "ZHT16MSWIN950": {Encoding: traditionalchinese.Big5},
	"KO16MSWIN949": {Encoding: korean.EUCKR}, "KO16KSC5601": {Encoding: korean.EUCKR},
}

// singleByte matches the names of character sets of 7 or 8 bits, such as WE8MSWIN1252.
var singleByte = regexp.MustCompile(`^[A-Z]+[78][A-Z]`)

// IsSingleByte reports whether a character set has one byte for each character.
func IsSingleByte(name string) bool { return name != "" && singleByte.MatchString(name) }

// Knows reports whether Text decodes more than ASCII in a character set.
func Knows(name string) bool { return name == "UTF8" || charsets[name].Encoding != nil }

// Text decodes bytes in one of Oracle's character sets, or for "" in AL32UTF8.
// Of a set that it does not know, it decodes ASCII.
func Text(b []byte, name string) (string, error) {
	switch {
	case name == AL16UTF16:
		return UTF16(b)
	case strings.Contains(name, "EBCDIC"), name != "US7ASCII" && IsSingleByte(name) && !strings.Contains(name, "8"):
		return "", fmt.Errorf("its bytes are in the character set %s, which is not decoded", name)
	case !slices.ContainsFunc(b, func(c byte) bool { return c >= utf8.RuneSelf }):
		return string(b), nil
	case name == "" || name == "UTF8":
		text := string(b)
		if name == "UTF8" {
			text = JoinSurrogates(text)
		}
		if !utf8.ValidString(text) {
			return "", errors.New("the text is not valid UTF-8")
		}
		return text, nil
	}
	if set := charsets[name]; set.Encoding != nil {
		// The decoder replaces what it does not know, which then does not encode back.
		text, _ := set.NewDecoder().Bytes(b)
		back, err := set.NewEncoder().Bytes(text)
		if err == nil && bytes.Equal(back, b) && !bytes.ContainsAny(text, set.disputed) &&
			(set.Encoding != traditionalchinese.Big5 || !hasUserDefinedBig5(b)) {
			return string(text), nil
		}
	}
	return "", fmt.Errorf("its bytes have no certain meaning in the character set %s", name)
}

// hasUserDefinedBig5 looks for the codes that are left to users, where the decoder has Hong Kong's characters.
func hasUserDefinedBig5(b []byte) bool {
	for i := 0; i+1 < len(b); i++ {
		if code := int(b[i])<<8 | int(b[i+1]); b[i] >= utf8.RuneSelf {
			if code < 0xa140 || code >= 0xc6a1 && code <= 0xc8fe || code > 0xf9fe {
				return true
			}
			i++
		}
	}
	return false
}

// Size returns how many bytes a text takes in a character set other than a Unicode one.
func Size(text, name string) int {
	if set := charsets[name]; set.Encoding != nil {
		if stored, err := set.NewEncoder().String(text); err == nil {
			return len(stored)
		}
	}
	return utf8.RuneCountInString(text)
}

// SplitSurrogates spells text as Oracle's character set UTF8 has it, where each
// half of a character beyond U+FFFF takes three bytes.
func SplitSurrogates(text string) string {
	out := make([]byte, 0, len(text))
	for _, unit := range utf16.Encode([]rune(text)) {
		if utf16.IsSurrogate(rune(unit)) {
			out = append(out, 0xed, 0x80|byte(unit>>6)&0x3f, 0x80|byte(unit)&0x3f)
		} else {
			out = utf8.AppendRune(out, rune(unit))
		}
	}
	return string(out)
}

// JoinSurrogates turns CESU-8, which Oracle calls UTF8, into UTF-8. The former
// spells a character beyond U+FFFF as two surrogates of three bytes each.
func JoinSurrogates(text string) string {
	surrogate := func(s string) rune {
		if len(s) < 3 || s[0] != 0xed || s[1]&0xe0 != 0xa0 || s[2]&0xc0 != 0x80 {
			return 0
		}
		return 0xd000 | rune(s[1]&0x3f)<<6 | rune(s[2]&0x3f)
	}
	if utf8.ValidString(text) {
		return text
	}
	out := make([]byte, 0, len(text))
	for text != "" {
		if r := utf16.DecodeRune(surrogate(text), surrogate(text[min(3, len(text)):])); r != utf8.RuneError {
			out, text = utf8.AppendRune(out, r), text[6:]
		} else {
			out, text = append(out, text[0]), text[1:]
		}
	}
	return string(out)
}
