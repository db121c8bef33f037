//go:build xstream

package xstream

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"
	"unsafe"

	"github.com/sijms/go-ora/v2/network"

	"github.com/redoline/redoline/internal/retry"
)

// What a function returns.
const (
	success        = 0
	successAndInfo = 1
	failure        = -1
	stillExecuting = -3123
)

// The kinds of handle.
const (
	envHandle     = 1
	errorHandle   = 2
	serviceHandle = 3
	serverHandle  = 8
	sessionHandle = 9
)

// The attributes of a handle.
const (
	attrServer      = 6
	attrSession     = 7
	attrUser        = 22
	attrPassword    = 23
	attrAckInterval = 350
	attrIdleTimeout = 351
)

const (
	defaultMode         = 0
	threadedWithObjects = 1 | 2
	byPassword          = 1
	signedInteger       = 2
	maxPositionBytes    = 64
)

// A session is an attachment through the client library.
type session struct {
	*library
	handlers *signalHandlers

	env, errs, service, server, login handle

	connected, loggedIn, attached bool
	// inBatch is set while the library refuses to detach.
	inBatch bool
	// err is the first failure, after which the session is only good for detach.
	err error

	out outputs
}

// An oraError is an error of the library. oracle.Code finds its number.
type oraError struct {
	function, text string
	code           int
}

func (e oraError) Error() string { return e.function + ": " + e.text }
func (e oraError) Unwrap() error { return &network.OracleError{ErrCode: e.code, ErrMsg: e.text} }

// ok reports whether a call has succeeded, and keeps its error if not.
func (s *session) ok(function string, result int32) bool {
	if result == success || result == successAndInfo {
		return true
	}
	var code int32
	text := make([]byte, 3072)
	if result != failure || s.errs == 0 || s.OCIErrorGet(s.errs, 1, 0, &code, &text[0], uint32(len(text)), errorHandle) != success {
		s.err = retry.Permanent(fmt.Errorf("%s returned %d, without a message; "+
			"check the installation of Oracle's client", function, result))
		return false
	}
	text, _, _ = bytes.Cut(text, []byte{0})
	s.err = oraError{function, strings.TrimSpace(string(text)), int(code)}
	return false
}

func start[Text ~string | ~[]byte](text Text) *byte {
	if len(text) == 0 {
		return nil
	}
	return &[]byte(text)[0]
}

// setUp is ok for a call that may have taken over signals.
func (s *session) setUp(function string, result int32) bool {
	s.handlers.restore()
	return s.ok(function, result)
}

func (s *session) open(a address, from origin) error {
	s.connected = s.connect(a.connect)
	s.loggedIn = s.connected && s.logIn(a.user, a.password)
	s.attached = s.loggedIn && s.attach(a.server, from)
	return s.err
}

func (s *session) connect(to string) bool {
	allocate := func(made *handle, kind uint32) bool {
		return s.setUp("OCIHandleAlloc", s.OCIHandleAlloc(s.env, made, kind, 0, 0))
	}
	return s.setUp("OCIEnvNlsCreate", s.OCIEnvNlsCreate(&s.env, threadedWithObjects, 0, 0, 0, 0, 0, 0, al32UTF8, al32UTF8)) &&
		allocate(&s.errs, errorHandle) && allocate(&s.server, serverHandle) &&
		allocate(&s.service, serviceHandle) && allocate(&s.login, sessionHandle) &&
		s.setUp("OCIServerAttach", s.OCIServerAttach(s.server, s.errs, start(to), int32(len(to)), defaultMode))
}

func (s *session) logIn(user, password string) bool {
	return s.link(attrServer, &s.server) &&
		s.set(s.login, sessionHandle, attrUser, unsafe.Pointer(start(user)), len(user)) &&
		s.set(s.login, sessionHandle, attrPassword, unsafe.Pointer(start(password)), len(password)) &&
		s.setUp("OCISessionBegin", s.OCISessionBegin(s.service, s.errs, s.login, byPassword, defaultMode))
}

func (s *session) attach(outbound string, from origin) bool {
	// Short batches bring the fetch low position often, and let a session end soon.
	seconds := unsafe.Pointer(new(uint32(1)))
	return s.link(attrSession, &s.login) &&
		s.set(s.server, serverHandle, attrAckInterval, seconds, 0) &&
		s.set(s.server, serverHandle, attrIdleTimeout, seconds, 0) &&
		s.locate(&from) &&
		s.setUp("OCIXStreamOutAttach", s.OCIXStreamOutAttach(s.service, s.errs, start(outbound), uint16(len(outbound)),
			start(from.position), uint16(len(from.position)), defaultMode))
}

// set takes a size only for a text.
func (s *session) set(target handle, kind, attribute uint32, value unsafe.Pointer, size int) bool {
	return s.ok("OCIAttrSet", s.OCIAttrSet(target, kind, value, uint32(size), attribute, s.errs))
}

// link puts a handle into the service context.
func (s *session) link(attribute uint32, h *handle) bool {
	return s.set(s.service, serviceHandle, attribute, *(*unsafe.Pointer)(unsafe.Pointer(h)), 0)
}

// locate gives an origin the position of its SCN.
func (s *session) locate(from *origin) bool {
	if from.position != nil || from.scn == 0 {
		return true
	}
	number, position := make([]byte, numberBytes), make([]byte, maxPositionBytes)
	var length uint16
	ok := s.ok("OCINumberFromInt", s.OCINumberFromInt(s.errs, new(int64(from.scn)), 8, signedInteger, &number[0])) &&
		s.ok("OCILCRSCNToPosition2", s.OCILCRSCNToPosition2(s.service, s.errs, &position[0], &length, &number[0], uint8(from.version), 0))
	from.position = position[:min(length, maxPositionBytes)]
	return ok
}

func (s *session) acknowledge(id lcrID) error {
	s.ok("OCIXStreamOutProcessedLWMSet", s.OCIXStreamOutProcessedLWMSet(s.service, s.errs, start(id), uint16(len(id)), 0))
	return s.err
}

// drainTime is how long detach waits for the end of a batch, which a long transaction puts off.
const drainTime = 3 * time.Second

// detach ignores errors: once the connection is closed, the server tidies up by itself.
func (s *session) detach() {
	defer s.handlers.restore()
	for began := time.Now(); s.inBatch && s.err == nil && time.Since(began) < drainTime; {
		_, _ = s.next()
	}
	idle := s.err == nil && !s.inBatch
	if s.attached && idle {
		s.OCIXStreamOutDetach(s.service, s.errs, 0)
	}
	if s.loggedIn && (idle || !s.attached) {
		s.OCISessionEnd(s.service, s.errs, s.login, 0)
	}
	if s.connected {
		s.OCIServerDetach(s.server, s.errs, 0)
	}
	if s.env != 0 {
		s.OCIHandleFree(s.env, envHandle) // and with it every other
	}
	*s = session{handlers: s.handlers, err: errors.New("the session has ended")}
}
