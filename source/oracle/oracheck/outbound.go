package oracheck

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"

	"github.com/redoline/redoline/internal/report"
)

func (c *checker) checkOutbound() {
	const name = "outbound server"
	servers, err := c.root.All(`SELECT CONNECT_USER, CAPTURE_NAME, STATUS FROM DBA_XSTREAM_OUTBOUND WHERE SERVER_NAME = :1`, c.Outbound)
	if c.failed(name, err) {
		return
	}
	if len(servers) == 0 {
		c.Add(report.Failed, name, "there is none called "+c.Outbound+"; docs/xstream.md shows how to make one"+c.administratorsGrant())
		return
	}
	server := servers[0]
	captures, err := c.root.All(`SELECT STATUS, ERROR_MESSAGE FROM DBA_CAPTURE WHERE CAPTURE_NAME = :1 OR CLIENT_NAME = :2`,
		server[1], c.Outbound)
	switch {
	case c.failed(name, err):
	case server[0] != c.user:
		c.Add(report.Failed, name, fmt.Sprintf("only %s may attach to %s", server[0], c.Outbound),
			c.inRoot("EXEC DBMS_XSTREAM_ADM.ALTER_OUTBOUND(server_name => '%s', connect_user => '%s')", c.Outbound, c.grantee()))
	case len(captures) == 0:
		c.Add(report.Failed, name, c.Outbound+" has no capture process in this database; "+
			"make it with CREATE_OUTBOUND, as docs/xstream.md shows")
	case captures[0][0] == "ABORTED":
		c.Add(report.Failed, name, "its capture process has aborted: "+cmp.Or(captures[0][1], "see DBA_CAPTURE"))
	case server[2] == "ATTACHED":
		c.Add(report.Warning, name, "a client is attached to "+c.Outbound+" already, and it takes only one")
	default:
		c.Add(report.OK, name, fmt.Sprintf("%s, whose capture process is %s", c.Outbound, captures[0][0]))
	}
}

var release = regexp.MustCompile(`Release (\d+)\.`)

// administratorsGrant says what this release wants of the user who makes an outbound server, if it can tell.
func (c *checker) administratorsGrant() string {
	banner, err := c.root.One(`SELECT BANNER FROM V$VERSION`)
	if err != nil {
		return ""
	}
	found := release.FindStringSubmatch(banner[0])
	if found == nil {
		return ""
	}
	major, _ := strconv.Atoi(found[1])
	return ". On this release its administrator needs " + c.captureGrant(major)
}

// captureGrant makes an XStream administrator. From 23ai on, the package for that is disabled.
func (s site) captureGrant(release int) string {
	switch {
	case release >= 23 && s.cdb:
		return "GRANT XSTREAM_CAPTURE TO c##xsadmin CONTAINER = ALL;"
	case release >= 23:
		return "GRANT XSTREAM_CAPTURE TO xsadmin;"
	case s.cdb:
		return "EXEC DBMS_XSTREAM_AUTH.GRANT_ADMIN_PRIVILEGE('c##xsadmin', privilege_type => 'CAPTURE', " +
			"grant_select_privileges => TRUE, container => 'ALL')"
	}
	return "EXEC DBMS_XSTREAM_AUTH.GRANT_ADMIN_PRIVILEGE('xsadmin', privilege_type => 'CAPTURE', grant_select_privileges => TRUE)"
}
