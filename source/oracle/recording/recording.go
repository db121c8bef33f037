// Package recording saves a range of a database's redo in the files that a
// replay reads. They appear whole or not at all, only their owner can read
// them, and they never take the place of others.
package recording

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/redoline/redoline/source"
	"github.com/redoline/redoline/source/oracle/logminer"
	"github.com/redoline/redoline/source/oracle/sqlscript"
)

// Files are where a recording goes.
type Files struct{ CSV, Schema string }

// At puts the schema beside the CSV: redo.csv gets redo.schema.sql.
func At(path string) Files {
	return Files{path, strings.TrimSuffix(path, ".csv") + ".schema.sql"}
}

// Vacant fails if either file exists.
func (f Files) Vacant() error {
	for _, path := range []string{f.CSV, f.Schema} {
		if _, err := os.Lstat(path); err == nil {
			return errExists(path)
		}
	}
	return nil
}

func errExists(path string) error {
	return fmt.Errorf("%s exists, and is never overwritten; remove it, or name another file with -o", path)
}

// Save records a range, and returns a Replay of it. That has no SchemaPath if no table is older than the range.
func (f Files) Save(ctx context.Context, live *logminer.Live, r *logminer.Recording) (*logminer.Replay, error) {
	csv, err := draft(f.CSV, func(file *os.File) error { return live.Record(ctx, r, file) })
	if err != nil {
		return nil, err
	}
	defer os.Remove(csv)
	replay := &logminer.Replay{Path: f.CSV, Tables: live.Tables, SpillDir: live.SpillDir, MemoryBytes: live.MemoryBytes}
	if len(r.Tables) > 0 {
		script, err := draft(f.Schema, func(file *os.File) error { return writeSchema(file, r) })
		if err != nil {
			return nil, err
		}
		defer os.Remove(script)
		if err := place(script, f.Schema); err != nil {
			return nil, err
		}
		replay.SchemaPath = f.Schema
	}
	err = place(csv, f.CSV)
	if err != nil && replay.SchemaPath != "" {
		err = errors.Join(err, os.Remove(f.Schema))
	}
	return replay, err
}

// draft writes a file beside path, under another name, which it returns.
func draft(path string, write func(*os.File) error) (string, error) {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return "", fmt.Errorf("write %s: %w; name another file with -o", path, errors.Unwrap(err))
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// place links, because a rename would replace a file that has appeared meanwhile.
func place(draft, path string) error {
	switch err := os.Link(draft, path); {
	case errors.Is(err, fs.ErrExist):
		return errExists(path)
	case err != nil:
		return fmt.Errorf("write %s: %w; name a file on a local disk with -o", path, errors.Unwrap(err))
	}
	return nil
}

func writeSchema(file *os.File, r *logminer.Recording) error {
	_, err := fmt.Fprintf(file, "-- The tables at SCN %d, for REDOLINE_REPLAY_SCHEMA. Some statements only serve\n"+
		"-- to put each column where the redo has it. This is not for Oracle to run.\n", r.From)
	for _, t := range r.Tables {
		var script string
		if err == nil {
			script, err = sqlscript.Define(t)
		}
		if err == nil {
			_, err = file.WriteString("\n" + script)
		}
	}
	return err
}

// Rehearse replays the files into nothing, and returns why any table would stop.
func Rehearse(ctx context.Context, c source.Config, replay logminer.Replay) (stops []string, err error) {
	c.Scanner, c.Log = nil, slog.New(slog.DiscardHandler)
	replay.Log = c.Log
	rehearsal, err := source.Rehearse(ctx, c, nil, &replay)
	stopped := map[int64]bool{}
	for _, e := range rehearsal.Events {
		if e.Stopped != "" && !stopped[e.TableID] {
			cause, _, _ := strings.Cut(e.Stopped, " This source takes no snapshots")
			stops, stopped[e.TableID] = append(stops, cause), true
		}
	}
	return stops, err
}
