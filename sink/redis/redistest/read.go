// Package redistest reads a Redis target back, for tests. It shares no code with the target.
package redistest

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/redoline/redoline/schema"
)

// Read returns a table's columns and rows. It finds the rows by SCAN, and fails unless their
// keys and fields, and the table's list of them, are as docs/redis.md says.
func Read(ctx context.Context, address string, table *schema.Table) (columns []string, rows []schema.Row, err error) {
	options, err := redis.ParseURL(address)
	if err != nil {
		return nil, nil, err
	}
	client := redis.NewClient(options)
	defer client.Close()

	part := func(text string) string { return strings.ReplaceAll(strings.ReplaceAll(text, "%", "%25"), ":", "%3A") }
	name := part(strings.ToLower(table.Name.Owner)) + ":" + part(strings.ToLower(table.Name.Table))
	pattern := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(name) + ":*"
	scan := client.Scan(ctx, 0, pattern, 10_000).Iterator()
	keys := slices.Compact(slices.Sorted(scan.Vals(ctx)))
	listed, err := client.ZRange(ctx, "_redoline:rows:"+name, 0, -1).Result()
	err = errors.Join(err, scan.Err())
	if err != nil || !slices.Equal(keys, listed) {
		return nil, nil, fmt.Errorf("%s has the keys %.300q, and lists %.300q (error: %w)", name, keys, listed, err)
	}
	var definition struct {
		Columns []schema.Column
		Key     []string
	}
	text, err := client.HGet(ctx, "_redoline:table:"+name, "definition").Bytes()
	if err != nil && len(keys) > 0 {
		return []string{"rows of no table"}, nil, nil // an error would pass for the table's absence
	} else if err != nil {
		return nil, nil, fmt.Errorf("read the definition of %s: %w", name, err)
	}
	if err := json.Unmarshal(text, &definition); err != nil {
		return nil, nil, err
	}
	for _, c := range definition.Columns {
		columns = append(columns, c.Name)
	}

	pipe := client.Pipeline()
	for _, key := range keys {
		pipe.HGetAll(ctx, key)
	}
	hashes, err := pipe.Exec(ctx)
	if err != nil {
		return nil, nil, err
	}
	for k, key := range keys {
		fields, row := hashes[k].(*redis.MapStringStringCmd).Val(), make(schema.Row, len(columns))
		for i, c := range definition.Columns {
			if value, ok := fields[c.Name]; ok && c.Type.IsBinary() {
				row[i] = schema.Text(hex.EncodeToString([]byte(value)))
			} else if ok {
				row[i] = schema.Text(value)
			}
			delete(fields, c.Name)
		}
		want := name
		for _, column := range definition.Key {
			want += ":" + part(row[slices.Index(columns, column)].Text)
		}
		if len(definition.Key) == 0 {
			delete(fields, "_redoline_row")
			want = key
		}
		if key != want || len(fields) > 0 {
			return nil, nil, fmt.Errorf("the row at %q belongs at %q, or has the fields %.200q to spare", key, want, fields)
		}
		rows = append(rows, row)
	}
	return columns, rows, nil
}
