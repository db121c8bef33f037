package check

import "github.com/redoline/redoline/source"

// Dialect has no interpreter, as the reader passes no statements.
func (found) Dialect() source.Dialect { return source.Dialect{} }
