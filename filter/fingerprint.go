package filter

import (
	"crypto/sha256"
	"fmt"
	"io"
)

// Fingerprint returns a short text that changes when the rule's WHERE is edited. It is empty without one.
func (b *Binding) Fingerprint() string {
	if b.where == nil {
		return ""
	}
	sum := sha256.New()
	for _, rule := range b.restrictions {
		if rule.where != nil {
			rule.where.spell(sum)
		}
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

func (c *condition) spell(w io.Writer) {
	_, _ = fmt.Fprintf(w, "%q %q %q %q %d\n", c.op, c.column, c.special, c.value, len(c.terms))
	for _, term := range c.terms {
		term.spell(w)
	}
}

// SkipsUsers reports whether the rules pass over the changes of named users, or those of all applications.
func (b *Binding) SkipsUsers() bool {
	return !b.rule.takes(false) || len(b.rules.excludedUsers) > 0 && !b.rule.takes(true)
}
