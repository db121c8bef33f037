package sqlite

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/redoline/redoline/internal/report"
	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

func newCheck(url string) (sink.Check, error) {
	address, err := pathOf(url)
	if err != nil {
		return nil, err
	}
	return func(_ context.Context, area report.Area, _ []schema.Name) {
		detail, err := checkDatabase(address)
		if err != nil {
			area.Add(report.Failed, "file", err.Error()+"; check REDOLINE_SINK")
			return
		}
		area.Add(report.OK, "file", detail)
	}, nil
}

func checkDatabase(address string) (detail string, err error) {
	path, _, err := sink.CutTriggers(address)
	if err != nil {
		return "", err
	}
	detail, err = checkFile(path)
	if err != nil {
		return "", err
	}
	return detail, report.Probe(filepath.Dir(path)) // its journal goes there
}

func checkFile(path string) (string, error) {
	const magic = "SQLite format 3\x00"
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return path + " will be created", nil
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, int64(len(magic))))
	if err == nil && len(head) > 0 && string(head) != magic {
		err = errors.New(path + " is not a SQLite database")
	}
	return path + " can be written", err
}
