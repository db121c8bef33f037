package xstream

import (
	"strings"
	"testing"

	"github.com/redoline/redoline/source/oracle/orasim"
)

// beheaded flags every record as that of a transaction which was open at the server's start.
type beheaded struct{ attachment }

func (b beheaded) next() (*lcr, error) {
	l, err := b.attachment.next()
	if l != nil {
		l.flags |= inFlight
	}
	return l, err
}

func TestATransactionThatMayLackItsBeginningReSyncsTheTables(t *testing.T) {
	w := newWorld(t, orasim.Options{})
	r := w.reader(0)
	c := newClient(t, w, r)
	c.read()
	attach := r.attach
	r.attach = func(from origin) (attachment, error) {
		a, err := attach(from)
		return beheaded{a}, err
	}
	w.insert(1)
	h, err := c.until(func(tx passed) bool { return len(tx.changes) > 0 })
	check(t, err)
	if got := h.String(); !strings.Contains(got, "T: transaction") || !strings.Contains(got, "began before") {
		t.Errorf("the reader gave %q", got)
	}
}
