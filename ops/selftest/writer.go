package selftest

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// A writer is one of a scenario's sessions. Different ones may run at once.
type writer struct {
	player  *player
	number  int
	session *session
}

func (p *player) connect() *writer {
	w := &writer{player: p, number: len(p.writers) + 1, session: p.run.Database.connect()}
	p.writers = append(p.writers, w)
	return w
}

func (p *player) closeSessions() {
	for _, w := range p.writers {
		w.session.close()
	}
}

// do runs each line of a script.
func (w *writer) do(script string) {
	w.execEach(strings.Split(strings.TrimSpace(script), "\n"))
}

func (w *writer) execEach(statements []string) {
	for _, statement := range statements {
		w.exec(strings.TrimSpace(statement))
	}
}

// exec runs one statement, with a string or bytes for each question mark.
func (w *writer) exec(statement string, values ...any) {
	w.player.step(func() error {
		err := w.try(statement, values)
		switch excuse := w.player.run.Database.excuse(err); {
		case err == nil:
			return nil
		case excuse != "":
			return skip{fmt.Sprintf("%s (%s: %v)", excuse, opening(statement), err)}
		case errors.Is(err, errors.ErrUnsupported):
			return skip{err.Error()}
		}
		return fmt.Errorf("the scenario cannot be played, as %s failed: %w", opening(statement), err)
	})
}

// refused runs a statement that must fail.
func (w *writer) refused(statement string) {
	w.player.step(func() error {
		if w.try(statement, nil) == nil {
			return fmt.Errorf("the scenario cannot be played, as the database has accepted %s", opening(statement))
		}
		return nil
	})
}

var ownName = regexp.MustCompile(`\{([a-z_]+)\}`)

func (w *writer) try(statement string, values []any) error {
	p := w.player
	statement = ownName.ReplaceAllString(statement, p.prefix+"$1")
	if len(values) > 0 {
		statement, values = p.run.Database.bind(statement, values)
	}
	p.log("/* session %d */ %s;", w.number, statement)
	return w.session.exec(p.ctx, statement, values...)
}

// opening returns a statement's first two words.
func opening(statement string) string {
	words := strings.Fields(statement)
	return strings.Join(words[:min(len(words), 2)], " ")
}
