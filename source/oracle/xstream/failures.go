package xstream

import (
	"fmt"

	"github.com/redoline/redoline/internal/oracle"
	"github.com/redoline/redoline/internal/retry"
)

const checkLogin = "check the user and password in REDOLINE_SOURCE, and the account's status"

// remedies are for the ORA- errors that waiting does not cure.
var remedies = map[int]string{
	1017: checkLogin, 28000: checkLogin, 28001: checkLogin,
	1031:  "make the user the server's connect_user, as docs/xstream.md shows",
	1045:  "grant the user CREATE SESSION",
	26701: "in a container database the URL must name the root's service; " + listServers,
	26827: "make the user the server's connect_user, as docs/xstream.md shows",
	26876: "its processed low watermark is ahead of this prefix's checkpoint; give each prefix an outbound server of its own",
}

// judge makes a session's error permanent, unless attaching again may help:
// after a lost connection, an interrupted call, or while the capture process is down.
func (p *pump) judge(err error) error {
	code := oracle.Code(err)
	if code == 26812 {
		p.busy++
	}
	switch remedy, fatal := remedies[code]; {
	case retry.IsPermanent(err), p.ctx.Err() != nil:
		return err
	case fatal:
		return retry.Permanent(fmt.Errorf("outbound server %s: %w; %s", p.server, err, remedy))
	case code == 21560:
		return retry.Permanent(p.gap(err))
	case code == 26812 && p.busy >= p.busyTries:
		return retry.Permanent(fmt.Errorf("outbound server %s: %w; "+
			"stop its other client, or give this prefix an outbound server of its own", p.server, err))
	}
	now, statusErr := p.admin.status()
	if statusErr != nil {
		return statusErr
	}
	p.send(delivery{status: &now, trouble: err})
	return fmt.Errorf("%w; %s", err, now.captureState())
}
