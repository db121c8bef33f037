// Package settings reads variables that begin with REDOLINE_ into a struct, and
// holds those of a Kafka cluster, which a kafka:// target's URL gives as well.
//
// Besides the tags env and envDefault, a field may have these:
//
//	choices:"a b"  the values that it takes, in any case
//	range:"1 64"   the bounds of a number
//	secret:"true"  it also has a _FILE form, which names a file with the value
//
// Every error is a usage error that names the setting, and none quotes a secret.
package settings

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/caarlos0/env/v11"

	"github.com/redoline/redoline/internal/usage"
)

// Prefix begins the name of every setting.
const Prefix = "REDOLINE_"

// Variables maps the names of settings, with their Prefix, to their values.
type Variables map[string]string

// Environment returns the variables of this process.
func Environment() Variables { return env.ToMap(os.Environ()) }

// A field is one setting of a struct.
type field struct{ reflect.StructField }

func fieldsOf[T any]() []field {
	var fields []field
	for _, f := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if f.Tag.Get("env") != "" {
			fields = append(fields, field{f})
		}
	}
	return fields
}

func (f field) variable() string { return Prefix + f.Tag.Get("env") }

func (f field) isSecret() bool { return f.Tag.Get("secret") != "" }

// Names returns the names of T's settings, with the _FILE forms.
func Names[T any]() []string {
	var names []string
	for _, f := range fieldsOf[T]() {
		names = append(names, f.variable())
		if f.isSecret() {
			names = append(names, f.variable()+"_FILE")
		}
	}
	return names
}

// Parse reads T's settings, and checks each against its tags.
func Parse[T any](given Variables) (*T, error) {
	fields := fieldsOf[T]()
	values := Variables{}
	for _, f := range fields {
		value, err := f.read(given)
		if err != nil {
			return nil, err
		}
		values[f.variable()] = value
	}
	parsed, err := env.ParseAsWithOptions[T](env.Options{Prefix: Prefix, Environment: values})
	if bad, ok := errors.AsType[env.ParseError](err); ok {
		f, _ := reflect.TypeFor[T]().FieldByName(bad.Name)
		return nil, field{f}.malformed(values)
	}
	if err != nil {
		return nil, usage.Wrap(err)
	}
	for _, f := range fields {
		if err := f.checkRange(reflect.ValueOf(parsed).FieldByIndex(f.Index)); err != nil {
			return nil, err
		}
	}
	return &parsed, nil
}

// read returns the field's text, from its variable or from the file that its _FILE form names.
func (f field) read(given Variables) (string, error) {
	name := f.variable()
	value := strings.TrimSpace(given[name])
	if choices := strings.Fields(f.Tag.Get("choices")); len(choices) > 0 && value != "" {
		if !slices.Contains(choices, strings.ToLower(value)) {
			return "", usage.Errorf("%s is %q; it must be one of %s", name, value, strings.Join(choices, ", "))
		}
		return strings.ToLower(value), nil
	}
	path := given[name+"_FILE"]
	if !f.isSecret() || path == "" {
		return value, nil
	}
	if value != "" {
		return "", usage.Errorf("both %s and %[1]s_FILE are set; keep one", name)
	}
	text, err := os.ReadFile(path)
	if err != nil { // the path is not quoted: it may be the secret itself, given by mistake
		return "", usage.Errorf("%s_FILE must name a file that can be read: %w", name, errors.Unwrap(err))
	}
	value = strings.TrimSpace(string(text))
	if value == "" { // or an empty CA would turn TLS off
		return "", usage.Errorf("%s_FILE names an empty file; fill it, or unset that", name)
	}
	return value, nil
}

func (f field) malformed(values Variables) error {
	wanted := "a whole number"
	if f.Type.Kind() == reflect.Bool {
		wanted = "true or false"
	}
	return usage.Errorf("%s is %q; it must be %s", f.variable(), values[f.variable()], wanted)
}

func (f field) checkRange(value reflect.Value) error {
	bounds := f.Tag.Get("range")
	if bounds == "" {
		return nil
	}
	var least, most int64
	if _, err := fmt.Sscan(bounds, &least, &most); err != nil {
		return fmt.Errorf("the range of %s: %w", f.variable(), err)
	}
	if n := value.Int(); n < least || n > most {
		return usage.Errorf("%s is %d; it must be from %d to %d", f.variable(), n, least, most)
	}
	return nil
}

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$`)

// IsName reports whether a text can be part of the name of a topic or a group.
func IsName(text string) bool { return validName.MatchString(text) }

// CheckName fails unless a setting's value can be part of the name of a topic, and leaves room for the rest.
func CheckName(setting, value string) error {
	if !IsName(value) || len(value) > 100 {
		return usage.Errorf("%s is %q; it must be up to 100 letters, digits, hyphens and underscores, with dots between them",
			setting, value)
	}
	return nil
}
