package file

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink/file/filetest"
	"github.com/redoline/redoline/sink/sinktest"
	"github.com/redoline/redoline/testcontainers"
)

func TestMain(m *testing.M) { os.Exit(testcontainers.Main(m)) }

func harness(format string, load filetest.Loader) sinktest.Harness {
	return sinktest.Harness{
		Create: func(t testing.TB) string { return "file:" + t.TempDir() + "?roll_size=20kB&format=" + format },
		Open:   Open,
		Read: func(ctx context.Context, address string, table *schema.Table) ([]string, []schema.Row, error) {
			other, err := Open(ctx, address, "publisher") // any task publishes what waits in the ledger
			if err == nil {
				err = errors.Join(other.Traits().Flush(ctx, true), other.Close())
			}
			if err != nil {
				return []string{err.Error()}, nil, nil //nolint:nilerr // an error would pass for the table's absence
			}
			return load.Read(ctx, address, table)
		},
	}
}

func TestSuite(t *testing.T) {
	const noRows, noHand = "a log holds no rows to judge a change by", "no statement changes a log, so a plan is words"
	h := harness("jsonl", os.ReadFile)
	h.Lacks = map[string]string{
		`by hand|was lost|^columns/a rename does not take a name`: noHand,
		`^columns/refuse |lacks its row`:                          noRows,
		`^rows/no key: (no such|too few|.* differ|one of)`:        noRows,
		`^rows/no key: two such rows change`: "the changes of a log follow each other, " +
			"so the second may be to the row of the first",
		`^progress/a refused batch`: noRows +
			", and TestARefusedRowTakesTheWholeWriteWithIt has a row that a log does refuse",
	}
	sinktest.Run(t, h)
}

// TestOtherReadersFindTheValues has pyarrow, fastavro and Python's csv read each type's extreme values.
func TestOtherReadersFindTheValues(t *testing.T) {
	reader := exec.CommandContext(t.Context(), testcontainers.Python(t), "testdata/read.py")
	reader.Stderr = t.Output()
	paths, errIn := reader.StdinPipe()
	out, errOut := reader.StdoutPipe()
	if err := errors.Join(errIn, errOut, reader.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reader.Wait() }) // the context has ended it
	answers := json.NewDecoder(out)
	answers.UseNumber()
	load := func(path string) (lines []byte, err error) {
		var rows []map[string]any
		if _, err = fmt.Fprintln(paths, path); err == nil {
			err = answers.Decode(&rows)
		}
		for _, row := range rows {
			for name, value := range row {
				if typed, ok := value.(map[string]any); ok {
					row[name] = canonical(typed)
				}
			}
			line, _ := json.Marshal(row)
			lines = append(append(lines, line...), '\n')
		}
		return lines, err
	}
	for _, format := range []string{"parquet", "avro", "csv"} {
		t.Run(format, func(t *testing.T) {
			h := harness(format, load)
			h.Only = "^types/|^names/|unknown values stay"
			sinktest.Run(t, h)
		})
	}
}

// canonical spells a time or a float that read.py has found.
func canonical(typed map[string]any) string {
	text := fmt.Sprint(typed["value"])
	micros, _ := strconv.ParseInt(text, 10, 64)
	float, _ := strconv.ParseFloat(text, 64)
	switch typed["type"] {
	case "local":
		return string(schema.Type{Kind: schema.Timestamp, Scale: 6}.AppendTime(nil, time.UnixMicro(micros).UTC()))
	case "instant":
		return string(schema.Type{Kind: schema.TimestampLTZ, Scale: 6}.AppendTime(nil, time.UnixMicro(micros).UTC()))
	case "float":
		return schema.Type{Kind: schema.BinaryFloat}.FormatFloat(float)
	}
	return schema.Type{Kind: schema.BinaryDouble}.FormatFloat(float)
}
