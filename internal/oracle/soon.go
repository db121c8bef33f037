package oracle

import (
	"context"
	"database/sql/driver"
	"fmt"
	"time"
)

// logOnTimeout is how long an interactive command waits to log on.
const logOnTimeout = 15 * time.Second

// OpenSoon is Open for a command that should fail rather than wait for a server that does not answer.
func OpenSoon(ctx context.Context, connector driver.Connector, container string) (*Session, error) {
	life, end := context.WithCancel(ctx)
	timer := time.AfterFunc(logOnTimeout, end)
	s, err := Open(life, connector, container)
	if !timer.Stop() {
		s.Close()
		return nil, fmt.Errorf("connect to Oracle: no answer in %v", logOnTimeout)
	}
	if err != nil {
		end()
		return nil, err
	}
	context.AfterFunc(s.life, end)
	return s, nil
}
