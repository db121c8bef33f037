package sqltarget

import "github.com/redoline/redoline/sink"

// KeepsScale implements sink.ScaleKeeper, as the Dialect does.
func (t *Target) KeepsScale() bool {
	keeper, ok := t.Dialect.(sink.ScaleKeeper)
	return ok && keeper.KeepsScale()
}
