package sqlscript

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/redoline/redoline/internal/oracle/ddl"
	"github.com/redoline/redoline/internal/textfile"
)

// A Statement is a piece of a script, and the schema that owns what it leaves unqualified.
type Statement struct {
	ddl.Piece
	File  string
	Owner string
	// Opaque, if set, is why the script does not show all that it may do.
	Opaque string
}

const (
	// maxDepth is how deep SQL*Plus lets scripts include each other.
	maxDepth = 20
	// maxIncludes bounds the work for scripts that each include the next several times.
	maxIncludes = 100_000
)

// Read returns a script's statements, with those of the files that it includes in their
// places. Of the client's commands it keeps those that run something. The statements
// belong to owner until the script sets its CURRENT_SCHEMA, or connects as another user.
func Read(path, owner string) ([]Statement, error) {
	r := reader{owner: owner}
	err := r.read(path)
	return r.statements, err
}

// A reader collects the statements of a script and the files that it includes.
type reader struct {
	owner      string
	statements []Statement
	// open holds the files that are being read, outermost first.
	open            []string
	bytes, includes int
}

var (
	currentSchema = regexp.MustCompile(`(?is)^\s*ALTER\s+SESSION\s+SET\s+CURRENT_SCHEMA\s*=\s*(?:"([^"]+)"|(\S+))`)
	connectsAs    = regexp.MustCompile(`^\w+\s+(?:"([^"&]+)"|(\w[\w$#]*))(?:[/@;\s]|$)`)
	includedFile  = regexp.MustCompile(`^(?:@@?|\w+)\s*(?:"([^"]+)"|'([^']+)'|([^\s;]+))`)
)

func (r *reader) read(path string) error {
	pieces, err := r.split(path)
	if err != nil {
		return err
	}
	r.open = append(r.open, filepath.Clean(path))
	for _, piece := range pieces {
		if err := r.take(Statement{Piece: piece, File: path, Owner: r.owner}); err != nil {
			return err
		}
	}
	r.open = r.open[:len(r.open)-1]
	return nil
}

func (r *reader) split(path string) ([]ddl.Piece, error) {
	text, err := textfile.Read(path, maxBytes)
	if err != nil {
		return nil, err
	}
	r.bytes += len(text)
	if r.bytes > maxBytes {
		return nil, fmt.Errorf("%s: the script is larger than %d MiB; keep only its DDL", path, maxBytes>>20)
	}
	if line := bytes.TrimSpace(text); bytes.Contains(line, []byte("\r")) && !bytes.Contains(line, []byte("\n")) {
		// A comment would swallow the rest of the script.
		return nil, fmt.Errorf("%s: %w", path, ErrBareCR)
	}
	pieces, err := ddl.SplitWithCommands(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return pieces, nil
}

func (r *reader) take(s Statement) error {
	switch s.Command {
	case "":
		if m := currentSchema.FindStringSubmatch(s.Text); m != nil {
			r.owner = m[1] + strings.ToUpper(m[2])
			return nil
		}
		s.Opaque = whyOpaque(s.Text)
	case "START", "@@":
		return r.include(s)
	case "EXECUTE":
		s.Opaque = whyOpaque(s.Text)
	case "CONNECT":
		r.owner = ""
		if m := connectsAs.FindStringSubmatch(s.Text); m != nil {
			r.owner = m[1] + strings.ToUpper(m[2])
		}
		return nil
	case "HOST", "COPY", "GET", "RUN", "CD", "DATAPUMP", "DP", "LB", "LIQUIBASE", "LOAD", "SCRIPT":
		s.Text = s.Command + " …" // the rest may hold a password
		s.Opaque = "the script does not show what this command does, which may include DDL"
	default:
		return nil
	}
	r.statements = append(r.statements, s)
	return nil
}

// include reads the file that a command names, or else keeps the command as an opaque one.
func (r *reader) include(s Statement) error {
	r.includes++
	if r.includes > maxIncludes {
		return fmt.Errorf("%s, line %d: files are included more than %d times; explain them one by one", s.File, s.Line, maxIncludes)
	}
	path, err := r.locate(s)
	if err == nil {
		return r.read(path)
	}
	s.Text = includedFile.FindString(s.Text) // its arguments may hold a password
	s.Opaque = "the file cannot be read here, and may hold DDL: " + err.Error()
	r.statements = append(r.statements, s)
	return nil
}

// locate finds an included file. SQL*Plus looks for that of @@ beside the script, and for any
// other in the working directory, which is often the folder of the first script.
func (r *reader) locate(s Statement) (string, error) {
	m := includedFile.FindStringSubmatch(s.Text)
	if m == nil {
		return "", errors.New("the command names none")
	}
	name := filepath.FromSlash(strings.ReplaceAll(m[1]+m[2]+m[3], `\`, "/"))
	if filepath.Ext(name) == "" {
		name += ".sql"
	}
	paths := []string{filepath.Clean(name), filepath.Join(filepath.Dir(r.open[0]), name)}
	if filepath.IsAbs(name) {
		paths = paths[:1]
	} else if s.Command == "@@" {
		paths = []string{filepath.Join(filepath.Dir(s.File), name)}
	}
	at := slices.IndexFunc(paths, isFile)
	switch {
	case at < 0:
		return "", fmt.Errorf("there is no file %s", paths[0])
	case slices.Contains(r.open, paths[at]), len(r.open) > maxDepth:
		return "", fmt.Errorf("%s includes itself, or lies more than %d files deep", paths[at], maxDepth)
	}
	return paths[at], nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
