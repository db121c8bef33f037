// Package textfile reads the files that users write: rules and SQL scripts.
package textfile

import (
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file's text without its byte-order mark. It stops one byte past the limit.
func Read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	return io.ReadAll(io.LimitReader(text, limit+1))
}
