package orabytes

import (
	"encoding/hex"
	"testing"
)

func TestText(t *testing.T) {
	const refused = "refused"
	tests := []struct{ charset, bytes, want string }{
		{"", "61f09f9880", "a😀"},
		{"", "e9", refused},
		{"UTF8", "c3a9eda0bdedb880", "é😀"},
		{"UTF8", "eda0bd61", refused},
		{AL16UTF16, "0061d83dde00", "a😀"},
		{AL16UTF16, "d83d", refused},
		{"US7ASCII", "6e7574", "nut"},
		{"US7ASCII", "e9", refused},
		{"D7DEC", "5b", refused}, // where ASCII has a bracket, it has a letter
		{"WE8EBCDIC500", "4b", refused},
		{"WE8DEC", "6e7574", "nut"},
		{"WE8DEC", "e9", refused},
		{"WE8MSWIN1252", "80e9", "€é"},
		{"WE8MSWIN1252", "81", refused},
		{"WE8ISO8859P1", "a4", "¤"},
		{"WE8ISO8859P15", "a4", "€"},
		{"EE8MSWIN1250", "b3", "ł"},
		{"CL8MSWIN1251", "c6f3ea", "Жук"},
		{"JA16SJIS", "955cb1", "表ｱ"},
		{"JA16SJIS", "95", refused},
		{"JA16SJIS", "8160", refused}, // a wave dash or a tilde
		{"JA16EUC", "c9bd", "表"},
		{"ZHS16GBK", "d6d0", "中"},
		{"ZHS32GB18030", "9439fc36", "😀"},
		{"ZHT16BIG5", "a4a4", "中"},
		{"ZHT16MSWIN950", "a4a4", "中"},
		{"ZHT16MSWIN950", "8840", refused}, // user-defined, though Hong Kong's set has a stroke there
		{"KO16MSWIN949", "c7d1", "한"},
	}
	for _, tt := range tests {
		b, _ := hex.DecodeString(tt.bytes)
		got, err := Text(b, tt.charset)
		if err != nil {
			got = refused
		}
		if got != tt.want {
			t.Errorf("%s %s = %q (%v), want %q", tt.charset, tt.bytes, got, err, tt.want)
		}
	}
}
