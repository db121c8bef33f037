//go:build !xstream

package xstream

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/orasim"
)

func TestWithoutTheTagNewSaysHowToBuild(t *testing.T) {
	_, err := New(Config{URL: "oracle+xstream://u:p@127.0.0.1/s?server=OUT"})
	wantError(t, err, "go build -tags xstream")
}

// attacherOf reaches a simulated server directly. With the tag xstream, the same tests go through the binding.
func attacherOf(_ *testing.T, db *orasim.DB, a address) attacher {
	return func(from origin) (attachment, error) {
		if from.position == nil && from.scn != 0 {
			from.position = orasim.OutboundPosition(int64(from.scn))
		}
		attached, err := db.AttachOutbound(a.server, from.position)
		return direct{attached}, err
	}
}

type direct struct{ *orasim.Attachment }

func (d direct) acknowledge(id lcrID) error { return d.Acknowledge(id) }
func (d direct) detach()                    { d.Detach() }

func (d direct) next() (*lcr, error) {
	sent, low, err := d.Receive()
	if err != nil {
		return nil, err
	}
	l := &lcr{position: low}
	if sent == nil {
		time.Sleep(idleTimeout)
	} else {
		l = received(sent)
	}
	l.commit, l.scn = source.SCN(binary.BigEndian.Uint64(l.position)), source.SCN(binary.BigEndian.Uint64(l.position[16:]))
	return l, nil
}

func received(sent *orasim.LCR) *lcr {
	columns := func(from []orasim.LCRColumn) (list []column) {
		for _, c := range from {
			list = append(list, column{
				name: c.Name, code: c.Type, charset: c.Charset, flags: c.Flags, null: c.Null, data: c.Data, fields: c.Fields,
			})
		}
		return list
	}
	f := dateFields(sent.Time)
	l := &lcr{
		command: sent.Command, position: sent.Position, database: sent.Database, transaction: sent.Transaction,
		name: schema.Name{Owner: sent.Owner, Table: sent.Object}, old: columns(sent.Old), new: columns(sent.New),
		at:        time.Date(int(f[0]), time.Month(f[1]), int(f[2]), int(f[3]), int(f[4]), int(f[5]), 0, time.UTC),
		statement: sent.Statement, schema: sent.User, lob: sent.LOB, offset: int64(sent.Offset), amount: int64(sent.Amount),
	}
	if sent.DDL {
		l.command = cmdDDL
	}
	for _, c := range columns(sent.Chunks) {
		l.addChunk(c)
	}
	for _, c := range sent.Attributes {
		*map[string]*string{"USERNAME": &l.user, "ROW_ID": &l.rowID}[c.Name] = string(c.Data)
	}
	return l
}
