package event

import (
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/hamba/avro/v2"
)

// A binding reads a value of one of our own schemas into a Go value that is still zero.
type binding func(*reader, reflect.Value)

// bind pairs a schema with the Go type that holds it, once, so that reading looks nothing up.
func bind(s avro.Schema, t reflect.Type) binding {
	switch s := s.(type) {
	case *avro.RefSchema:
		return bind(s.Schema(), t)
	case *avro.UnionSchema:
		return bindOptional(s.Types()[1], t)
	case *avro.RecordSchema:
		return bindFields(s.Fields(), t)
	case *avro.ArraySchema:
		return bindArray(s.Items(), t)
	}
	switch s.Type() {
	case avro.Boolean:
		return func(r *reader, v reflect.Value) { v.SetBool(r.boolean()) }
	case avro.String:
		return func(r *reader, v reflect.Value) { v.SetString(validText(r.bytes())) }
	default:
		return func(r *reader, v reflect.Value) { v.SetInt(r.long()) }
	}
}

// validText replaces each byte that is not UTF-8, as package json does in the definitions that sinks store and compare.
func validText(b []byte) string {
	if utf8.Valid(b) {
		return string(b)
	}
	return string([]rune(string(b)))
}

func bindOptional(s avro.Schema, pointer reflect.Type) binding {
	read := bind(s, pointer.Elem())
	return func(r *reader, v reflect.Value) {
		if r.present() {
			v.Set(reflect.New(pointer.Elem()))
			read(r, v.Elem())
		}
	}
}

func bindArray(items avro.Schema, slice reflect.Type) binding {
	const trustedCount = 64 // room for more is made only as they are read
	read := bind(items, slice.Elem())
	return func(r *reader, v reflect.Value) {
		for n := r.count(); n > 0; n = r.count() {
			for ; n > 0 && r.err == nil; n-- {
				last := v.Len()
				if last == v.Cap() {
					v.Grow(min(n, trustedCount))
				}
				v.SetLen(last + 1)
				read(r, v.Index(last))
			}
		}
		if !v.IsNil() { // definitions are shared, so an append must never write in place
			v.SetCap(v.Len())
		}
	}
}

func bindFields(fields []*avro.Field, t reflect.Type) binding {
	places := make([]int, len(fields))
	reads := make([]binding, len(fields))
	for i, f := range fields {
		places[i] = placeOfField(t, f.Name())
		reads[i] = bind(f.Type(), t.Field(places[i]).Type)
	}
	return func(r *reader, v reflect.Value) {
		for i, read := range reads {
			read(r, v.Field(places[i]))
		}
	}
}

// placeOfField finds a struct's field by its JSON name, by which it is written too.
func placeOfField(t reflect.Type, name string) int {
	for i := range t.NumField() {
		tagged, _, _ := strings.Cut(t.Field(i).Tag.Get("json"), ",")
		if tagged == name {
			return i
		}
	}
	panic(fmt.Sprintf("%s lacks the field %s of its Avro schema", t, name))
}
