package explain

import (
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/interpret"
)

// Dialect is Oracle's, as the statements to explain are.
func (*reader) Dialect() source.Dialect { return interpret.Dialect() }
