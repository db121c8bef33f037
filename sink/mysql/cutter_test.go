package mysql_test

import (
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// A moment is when, in the course of a statement, its client dies.
type moment string

const (
	before moment = "before" // the server never gets it
	during moment = "during" // the server gets it, and the client does not wait
	after  moment = "after"  // the server answers, and nobody hears
)

// A cutter stands between a target and its server. At a chosen statement it
// drops the connection, which is all that a server sees of a crash.
type cutter struct {
	address string

	mu     sync.Mutex
	left   int // the statements that change something, up to and including the chosen one
	moment moment
	cut    string
}

func newCutter(t *testing.T, address string) *cutter {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	server := u.Host
	u.Host = listener.Addr().String()
	c := &cutter{address: u.String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go c.relay(client, server)
		}
	}()
	return c
}

// during runs work with a cut at its nth statement that changes something, and
// returns that statement, or nothing if there were fewer.
func (c *cutter) during(n int, m moment, work func()) string {
	c.mu.Lock()
	c.left, c.moment, c.cut = n, m, ""
	c.mu.Unlock()
	work()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.left = 0
	return c.cut
}

func (c *cutter) verdict(statement string) moment {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch verb, _, _ := strings.Cut(statement, " "); verb {
	case "SELECT", "SHOW", "SET", "START", "DO":
		return ""
	}
	c.left--
	if c.left != 0 {
		return ""
	}
	c.cut = statement
	return c.moment
}

func (c *cutter) relay(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	var deaf atomic.Bool
	go func() {
		defer client.Close()
		for answer := make([]byte, 1<<16); ; {
			n, err := server.Read(answer)
			if err != nil || deaf.Load() {
				return
			}
			_, _ = client.Write(answer[:n])
		}
	}()
	for {
		const headerBytes, query = 4, 3
		packet := make([]byte, headerBytes)
		if _, err := io.ReadFull(client, packet); err != nil {
			return
		}
		packet = append(packet, make([]byte, int(packet[0])|int(packet[1])<<8|int(packet[2])<<16)...)
		if _, err := io.ReadFull(client, packet[headerBytes:]); err != nil {
			return
		}
		var m moment
		if first := packet[3] == 0; first && packet[headerBytes] == query {
			m = c.verdict(string(packet[headerBytes+1:]))
		}
		if m == before {
			return
		}
		deaf.Store(m != "")
		if _, err := server.Write(packet); err != nil || m == during {
			return
		}
	}
}
