//go:build xstream

package xstream

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

// A handle points to memory that only the library reads.
type handle uintptr

// A library holds the functions of libclntsh, each in the field of its name.
// purego keeps a pointer argument alive and in place for the length of a call,
// and the library keeps none beyond that.
type library struct {
	OCIEnvNlsCreate func(env *handle, mode uint32, context, malloc, realloc, free, extra, extraOut uintptr, charset, ncharset uint16) int32
	OCIHandleAlloc  func(env handle, made *handle, kind uint32, extra, extraOut uintptr) int32
	OCIHandleFree   func(h handle, kind uint32) int32
	OCIErrorGet     func(errs handle, record uint32, state uintptr, code *int32, text *byte, size, kind uint32) int32
	OCIAttrSet      func(target handle, kind uint32, value unsafe.Pointer, size, attribute uint32, errs handle) int32
	OCIServerAttach func(server, errs handle, connect *byte, length int32, mode uint32) int32
	OCIServerDetach func(server, errs handle, mode uint32) int32
	OCISessionBegin func(service, errs, session handle, credentials, mode uint32) int32
	OCISessionEnd   func(service, errs, session handle, mode uint32) int32

	OCIXStreamOutAttach func(service, errs handle, server *byte, serverLength uint16,
		position *byte, length uint16, mode uint32) int32
	OCIXStreamOutLCRReceive func(service, errs handle, lcr *handle, kind *uint8,
		flags *uint64, low *byte, length *uint16, mode uint32) int32
	OCIXStreamOutProcessedLWMSet func(service, errs handle, position *byte, length uint16, mode uint32) int32
	OCIXStreamOutDetach          func(service, errs handle, mode uint32) int32
	OCIXStreamOutChunkReceive    func(service, errs handle, name **byte, nameLength, code *uint16, flags *uint64, charset *uint16,
		size *uint32, data **byte, rowFlags *uint64, mode uint32) int32

	OCILCRHeaderGet func(service, errs handle, database **byte, databaseLength *uint16, command **byte, commandLength *uint16,
		owner **byte, ownerLength *uint16, object **byte, objectLength *uint16, tag **byte, tagLength *uint16, id **byte, idLength *uint16,
		at *byte, olds, news *uint16, position **byte, positionLength *uint16, flags *uint64, lcr handle, mode uint32) int32
	OCILCRRowColumnInfoGet func(service, errs handle, side uint16, count *uint16, names **byte, nameLengths, codes *uint16, values **byte,
		indicators *int16, lengths *uint16, forms *uint8, flags *uint64, charsets *uint16, lcr handle, capacity uint16, mode uint32) int32
	OCILCRAttributesGet func(service, errs handle, count *uint16, names **byte, nameLengths, codes *uint16, values **byte,
		indicators *int16, lengths *uint16, lcr handle, capacity uint16, mode uint32) int32
	OCILCRDDLInfoGet func(service, errs handle, kind **byte, kindLength *uint16, text **byte, textLength *uint32,
		user **byte, userLength *uint16,
		schema **byte, schemaLength *uint16, baseOwner **byte, baseOwnerLength *uint16, base **byte, baseLength *uint16,
		flags *uint64, lcr handle, mode uint32) int32
	OCILCRLobInfoGet func(service, errs handle, name **byte, nameLength, code *uint16,
		flags *uint64, offset, size *uint32, lcr handle, mode uint32) int32
	OCILCRSCNsFromPosition func(service, errs handle, position *byte, length uint16, scn, commit *byte, mode uint32) int32
	OCILCRSCNToPosition2   func(service, errs handle, position *byte, length *uint16, scn *byte, version uint8, mode uint32) int32

	OCINumberFromInt             func(errs handle, value *int64, size, signed uint32, number *byte) int32
	OCIDateTimeGetDate           func(env, errs handle, at *byte, year *int16, month, day *uint8) int32
	OCIDateTimeGetTime           func(env, errs handle, at *byte, hour, minute, second *uint8, nanos *uint32) int32
	OCIDateTimeGetTimeZoneOffset func(env, errs handle, at *byte, hours, minutes *int8) int32
	OCIIntervalGetYearMonth      func(env, errs handle, years, months *int32, interval *byte) int32
	OCIIntervalGetDaySecond      func(env, errs handle, days, hours, minutes, seconds, nanos *int32, interval *byte) int32
	OCIRowidToChar               func(rowID *byte, text *byte, length *uint16, errs handle) int32
}

// loadLibrary never unloads it: Oracle's leaves threads and exit handlers behind.
func loadLibrary(a address) (attacher, error) {
	path := "libclntsh.so"
	if runtime.GOOS == "darwin" {
		path = "libclntsh.dylib"
	}
	path = cmp.Or(a.library, path)
	handlers, err := saveSignalHandlers()
	if err != nil {
		return nil, err
	}
	defer handlers.restore()
	loaded, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("load Oracle's client library: %w; install Instant Client Basic, and put its folder in "+
			"LD_LIBRARY_PATH or add library=/path/to/libclntsh.so to the URL", err)
	}
	lib := &library{}
	for field, function := range reflect.ValueOf(lib).Elem().Fields() {
		symbol, err := purego.Dlsym(loaded, field.Name)
		if err != nil {
			return nil, fmt.Errorf("%s lacks %s; install Oracle's client 12.2 or later", path, field.Name)
		}
		purego.RegisterFunc(function.Addr().Interface(), symbol)
	}
	return func(from origin) (attachment, error) {
		s := &session{library: lib, handlers: handlers}
		if err := s.open(a, from); err != nil {
			s.detach()
			return nil, err
		}
		return s, nil
	}, nil
}
