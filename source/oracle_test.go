package source_test

import (
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/internal/steps"
	"github.com/redoline/redoline/source/oracle/interpret"
)

// The tests' scripts are written in Oracle's SQL.
func init() {
	source.ScriptDialect = interpret.Dialect()
	source.NumberSteps = steps.ByTable
}
