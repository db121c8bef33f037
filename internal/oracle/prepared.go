package oracle

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
)

// A settingsConnector runs ALTER SESSION SET for each of its settings in each new session.
type settingsConnector struct {
	driver.Connector
	settings []string
}

func (p settingsConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := p.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	for _, setting := range p.settings {
		if err := alterSession(ctx, conn, setting); err != nil {
			_ = conn.Close() // err is the one to report
			return nil, err
		}
	}
	return conn, nil
}

func alterSession(ctx context.Context, conn driver.Conn, setting string) error {
	execer, ok := conn.(driver.ExecerContext)
	if !ok {
		return errors.New("the driver cannot run a statement")
	}
	if _, err := execer.ExecContext(ctx, "ALTER SESSION SET "+setting, nil); err != nil {
		return fmt.Errorf("set %s: %w", setting, err)
	}
	return nil
}
