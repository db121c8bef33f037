package oracle

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// listen serves one connection on loopback. The channel is closed when serve has returned.
func listen(t *testing.T, serve func(net.Conn)) (*net.TCPAddr, <-chan struct{}) {
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	done := make(chan struct{})
	go func() {
		defer close(done)
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			serve(conn)
		}
	}()
	return listener.Addr().(*net.TCPAddr), done
}

// keepSilent reads until the client hangs up.
func keepSilent(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

// refuse reads a request up to a text, and answers as a listener that does not know the service.
func refuse(t *testing.T, conn net.Conn, text string) {
	var request []byte
	for !bytes.Contains(request, []byte(text)) {
		var more [1024]byte
		n, err := conn.Read(more[:])
		if err != nil {
			t.Errorf("the request %q lacks %s: %v", request, text, err)
			return
		}
		request = append(request, more[:n]...)
	}
	const reason = "(DESCRIPTION=(ERR=12514)(ERROR_STACK=(ERROR=(CODE=12514))))"
	const refusal = 4
	_, _ = conn.Write(append([]byte{0, byte(12 + len(reason)), 0, 0, refusal, 0, 0, 0, 0, 0, 0, byte(len(reason))}, reason...))
	keepSilent(conn)
}

func connectError(ctx context.Context, t *testing.T, rest string) error {
	t.Helper()
	c, pdb, err := Connector(login + rest)
	if err != nil {
		t.Fatal(err)
	}
	s, err := Open(ctx, c, pdb)
	if err == nil {
		s.Close()
		t.Fatal("there is a session")
	}
	if strings.Contains(err.Error(), "hush") {
		t.Errorf("%v quotes the password", err)
	}
	return err
}

func TestConnectionTimeoutEndsALogOnThatIsNotAnswered(t *testing.T) {
	at, hungUp := listen(t, keepSilent)
	err := connectError(t.Context(), t, at.String()+"/ORCL?CONNECTION TIMEOUT=1")
	if want := at.String() + " has not let us log on within 1s"; !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
	<-hungUp
}

func TestTheContextEndsALogOn(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	at, hungUp := listen(t, func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 1))
		cancel()
		keepSilent(conn)
	})
	_ = connectError(ctx, t, at.String()+"/ORCL?connection timeout=0")
	<-hungUp
}

func TestEachAddressOfADescriptorIsTried(t *testing.T) {
	var addresses string
	var served []<-chan struct{}
	for range 2 {
		at, done := listen(t, func(conn net.Conn) { refuse(t, conn, "(SERVICE_NAME=sales.example)") })
		addresses += fmt.Sprintf("(ADDRESS=(PROTOCOL=TCP)(HOST=127.0.0.1)(PORT=%d))", at.Port)
		served = append(served, done)
	}
	if err := connectError(t.Context(), t, "/?pdb=sales&connStr="+descriptor(addresses)); Code(err) != 12514 {
		t.Fatalf("got %v", err)
	}
	for _, done := range served {
		<-done
	}
}

func TestACertificateIsVerifiedUnlessTheURLSaysNo(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // for its certificate, which no authority has signed
	donor.Close()
	config := &tls.Config{Certificates: donor.TLS.Certificates}

	at, done := listen(t, func(conn net.Conn) { keepSilent(tls.Server(conn, config)) })
	err := connectError(t.Context(), t, at.String()+"/ORCL?ssl=yes&ssl verify=yes")
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); !ok {
		t.Errorf("with verification, got %v", err)
	}
	<-done

	at, done = listen(t, func(conn net.Conn) { refuse(t, tls.Server(conn, config), "(PROTOCOL=tcps)") })
	if err := connectError(t.Context(), t, at.String()+"/ORCL?ssl=yes&ssl verify=no"); Code(err) != 12514 {
		t.Errorf("without it, got %v", err)
	}
	<-done
}

func TestATraceIsForItsOwnerAlone(t *testing.T) {
	for _, option := range []string{"trace file", "trace dir"} {
		path := filepath.Join(t.TempDir(), "trace")
		at, done := listen(t, func(conn net.Conn) { refuse(t, conn, "(SERVICE_NAME=ORCL)") })
		_ = connectError(t.Context(), t, at.String()+"/ORCL?"+option+"="+path)
		<-done
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: got %v, %v", option, info, err)
		}
	}
}
