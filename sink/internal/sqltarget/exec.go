package sqltarget

import "context"

// Exec is that of sink.Traits. The statement commits by itself.
func (t *Target) Exec(ctx context.Context, statement string) error {
	_, err := t.DB.ExecContext(ctx, statement)
	return t.refusal(err)
}

// Exec is that of sink.Traits. The statement commits by itself.
func (t *Stepwise) Exec(ctx context.Context, statement string) error {
	return t.plain().Exec(ctx, statement)
}
