// Package filetest replays the file target's logs into rows, for tests. It
// goes by docs/files.md alone, and shares no code with the target.
package filetest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/schema"
)

// A Loader returns a data file's rows as JSON Lines.
type Loader func(path string) ([]byte, error)

// Read returns the columns and rows that a table's log comes to.
func (load Loader) Read(_ context.Context, address string, t *schema.Table) (columns []string, rows []schema.Row, err error) {
	dir, _, _ := strings.Cut(strings.TrimPrefix(address, "file:"), "?")
	log := strings.ToLower(strings.TrimPrefix(event.Prefix("").Table(t.Name), "."))
	state, err := load.replay(dir, log, "")
	if err != nil {
		return nil, nil, err
	} else if state == nil {
		return nil, nil, fmt.Errorf("the log %s has no table", log)
	}
	for _, c := range state.Columns {
		columns = append(columns, c.Name)
	}
	for _, r := range state.rows {
		row := make(schema.Row, len(columns))
		for i, c := range state.Columns {
			row[i] = r[c.ID]
		}
		rows = append(rows, row)
	}
	return columns, rows, nil
}

// replay reads a log up to a file, or to its end. It returns nil where there is no table.
func (load Loader) replay(dir, log, until string) (state *table, err error) {
	files, err := os.ReadDir(filepath.Join(dir, log))
	if err != nil {
		return nil, err
	}
	for i, file := range files {
		name := log + "/" + file.Name()
		if name == until {
			return state, nil
		}
		if !strings.HasPrefix(file.Name(), fmt.Sprintf("%012d.", i+1)) {
			return nil, fmt.Errorf("%s is file %d of its log", name, i+1)
		}
		var text []byte
		if filepath.Ext(name) == ".json" {
			state, err = load.follow(dir, state, name)
		} else {
			text, err = load(filepath.Join(dir, name))
			if err == nil {
				err = state.applyLines(text)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if until != "" {
		return nil, fmt.Errorf("%s is not published", until)
	}
	return state, nil
}

func (load Loader) follow(dir string, was *table, name string) (*table, error) {
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	now := &table{seen: map[string]bool{}}
	err = json.Unmarshal(text, &now.note)
	if err == nil && now.From != "" {
		was, err = load.replay(dir, filepath.Dir(now.From), now.From)
	}
	if err != nil || now.Action == "drop" || now.Action == "move" {
		return nil, err
	}
	if now.Action == "alter" && !now.Truncate {
		err = now.inherit(was)
	}
	return now, err
}

func (t *table) applyLines(text []byte) error {
	for line := range bytes.Lines(text) {
		var fields map[string]any
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.UseNumber()
		if err := decoder.Decode(&fields); err != nil {
			return err
		}
		if err := t.apply(fields); err != nil {
			return fmt.Errorf("%w: %.300s", err, line)
		}
	}
	return nil
}
