package sink_test

import (
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/interpret"
)

func (script) Dialect() source.Dialect { return interpret.Dialect() }
