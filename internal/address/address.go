// Package address tells whether a URL's password could be taken for its host, path or options, which messages quote.
package address

import (
	"errors"
	"regexp"
	"strings"
)

// ErrStrayAt quotes nothing, as any part of such a URL may be secret.
var ErrStrayAt = errors.New("it has an @ that does not end its user and password; " +
	"in those, and in names and options, write @ as %40, / as %2F, ? as %3F and # as %23")

var (
	// optionWithAt matches what follows the host of a URL whose every @ is in the value of an option.
	// Without a path, that value must not go on as an address does.
	optionWithAt = regexp.MustCompile(`^(/[^@?#]*\?[^@=&#]+=[^&#]*(&[^@=&#]+=[^&#]*)*|\?[^@=&#]+=[^&#/:]*(&[^@=&#]+=[^&#/:]*)*)$`)
	// passwordOption matches a password that is given as an option.
	passwordOption = regexp.MustCompile(`[?&](ssl)?password=`)
)

// Check fails if a URL has an @ beyond the one that its driver takes for the end of the password. A text that is no URL passes.
func Check(url string) error {
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok || !strings.Contains(rest, "@") {
		return nil
	}
	_, tail := split(rest, "/?#") // package url ends the password at the last @ before the tail
	if strings.HasPrefix(strings.ToLower(scheme), "postgres") {
		if login, after := split(rest, "@/"); strings.HasPrefix(after, "@") { // but its driver at the first
			var host string
			host, tail = split(after[1:], "/?")
			if strings.Contains(host, "@") || passwordOption.MatchString(login) {
				return ErrStrayAt
			}
		}
	}
	if strings.Contains(tail, "@") && !optionWithAt.MatchString(tail) {
		return ErrStrayAt
	}
	return nil
}

// split cuts a text before the first of some characters.
func split(text, characters string) (before, from string) {
	if i := strings.IndexAny(text, characters); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}
