package event

import (
	"regexp"
	"strconv"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func TestForbiddenCharactersAreEscaped(t *testing.T) {
	for name, want := range map[string]string{
		"ORDER_LINES2": "ORDER_LINES2", "order_update": "order_update", "V$A#": "V_u0024A_u0023", "a b.c": "a_u0020b_u002Ec",
		"1st": "_u0031st", "名": "_u540D", "😀": "_uD83D_uDE00", "V_u0024": "V_u005Fu0024",
	} {
		if got := Escape(name); got != want {
			t.Errorf("Escape(%q) = %q, want %q", name, got, want)
		}
	}
}

// What can be undone has no collisions.
func TestEscapingCanBeUndone(t *testing.T) {
	legal, unit := regexp.MustCompile(`^[A-Za-z_]\w*$`), regexp.MustCompile(`_u[0-9A-F]{4}|.`)
	names := rapid.OneOf(rapid.StringN(1, 20, -1), rapid.StringMatching(`(_|u|_u|00|24|5F|_u0024|\$|\.){1,8}`))
	checkSeeded(t, func(t *rapid.T) {
		name := names.Draw(t, "name")
		var units []uint16
		for _, text := range unit.FindAllString(Escape(name), -1) {
			n := uint64(text[0])
			if len(text) > 1 {
				n, _ = strconv.ParseUint(text[2:], 16, 16)
			}
			units = append(units, uint16(n))
		}
		if back := string(utf16.Decode(units)); back != name || !legal.MatchString(Escape(name)) {
			t.Fatalf("%q becomes %q, which is illegal or reads as %q", name, Escape(name), back)
		}
	})
}
