package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoline/redoline/schema"
	"github.com/redoline/redoline/sink"
)

// A scene is a folder with one table, whose clock the test moves.
type scene struct {
	*testing.T
	*target
	table  *schema.Table
	clock  time.Time
	offset int64
}

func newScene(t *testing.T, options string, name schema.Name) *scene {
	opened, err := Open(t.Context(), "file:"+filepath.Join(t.TempDir(), "out")+"?"+options, "test")
	if err != nil {
		t.Fatal(err)
	}
	table := &schema.Table{ID: 1, Name: name, Key: []int{1}, Columns: []schema.Column{
		{ID: 1, Name: "ID", Type: schema.Type{Kind: schema.Number, Precision: 9}},
		{ID: 2, Name: "=V", Type: schema.Type{Kind: schema.Clob}},
	}}
	s := &scene{T: t, target: opened.(*target), clock: time.Now(), table: table}
	t.Cleanup(func() { s.must(s.Close()) })
	s.now = func() time.Time { return s.clock }
	s.must(s.Alter(t.Context(), sink.Change{After: s.table}, sink.TableState{ID: 1, Revision: 1}))
	return s
}

var appT = schema.Name{Owner: "APP", Table: "T"}

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// insert writes each text as a batch of its own.
func (s *scene) insert(texts ...string) error {
	var batches []sink.Batch
	for i, text := range texts {
		change := schema.RowChange{Op: schema.Insert, After: schema.Row{number(int64(i)), schema.Text(text)}}
		batches = append(batches, sink.Batch{
			Table: s.table, Revision: 1, Changes: []schema.RowChange{change}, Origins: make([]sink.Origin, 1),
		})
	}
	err := s.Write(s.Context(), batches, []sink.Move{{From: s.offset, To: s.offset + 1}})
	if err == nil {
		s.offset++
	}
	return err
}

// wantLines publishes what is due, and compares the number of lines in each data file.
func (s *scene) wantLines(want ...int) {
	s.Helper()
	s.must(s.Flush(s.Context(), false))
	names, err := fs.Glob(s.root.FS(), "app.t/*."+s.format)
	s.must(err)
	var got []int
	for _, name := range names {
		text, err := s.root.ReadFile(name)
		s.must(err)
		got = append(got, strings.Count(string(text), "\n"))
	}
	if !slices.Equal(got, want) {
		s.Fatalf("the files %q have %v lines, want %v", names, got, want)
	}
}

func TestFilesRollBySizeTimeAndVersion(t *testing.T) {
	s, large := newScene(t, "format=jsonl&roll_size=1kB&roll_time=1m", appT), strings.Repeat("x", 400)
	s.must(s.insert(large, large, "a"))
	s.wantLines(2)
	s.clock = s.clock.Add(59 * time.Second)
	s.must(s.insert("b"))
	s.wantLines(2)
	s.clock = s.clock.Add(time.Second)
	s.wantLines(2, 2)
	s.must(s.insert("c"))
	s.must(s.Alter(t.Context(), sink.Change{Before: s.table, After: s.table, Truncate: true}, sink.TableState{ID: 1, Revision: 2}))
	s.wantLines(2, 2, 1)
}

func TestAFileIsPublishedOnceWhereverATaskDies(t *testing.T) {
	for steps, want := range [][]int{{2}, {2}, {2}, nil} {
		s := newScene(t, "format=jsonl&roll_size=200", appT)
		s.wantLines()
		s.must(s.insert("a", strings.Repeat("b", 200)))
		files, err := s.waiting(t.Context())
		s.must(err)
		w := files[0]
		for _, step := range []func() error{
			func() error { return s.root.WriteFile(w.draft(), []byte(strings.Repeat("half a draft\n", 99)), 0o600) },
			func() error { return s.stage(t.Context(), w) },
			func() error { return s.root.Rename(w.draft(), w.name) },
			func() error { return s.root.Remove(w.name) }, // a reader takes it away
		}[:steps+1] {
			s.must(step())
		}
		s.wantLines(want...)
	}
}

func TestARefusedRowTakesTheWholeWriteWithIt(t *testing.T) {
	s := newScene(t, "format=jsonl&roll_size=1", appT)
	if r, ok := errors.AsType[*sink.Refusal](s.insert("a", "\xff")); !ok || r.Batch != 1 {
		t.Fatalf("got the refusal %+v, want one of batch 1", r)
	}
	s.must(s.insert("b"))
	s.wantLines(1)
}

func TestNoNameLeadsOutOfTheFolder(t *testing.T) {
	for _, name := range []schema.Name{
		{Owner: "..", Table: "../../x"}, {Owner: "/etc", Table: `..\x`}, {Table: "."}, {Owner: "_redoline", Table: "\x00"},
	} {
		s := newScene(t, "roll_size=1", name)
		s.must(s.insert("a"))
		s.must(s.Flush(t.Context(), false))
		beside, _ := os.ReadDir(filepath.Dir(s.dir))
		if files, _ := filepath.Glob(filepath.Join(s.dir, "*", "0*")); len(beside) != 1 || len(files) != 2 {
			t.Errorf("%q made the files %q, and %v beside the folder", name, files, beside)
		}
	}
}

func TestTextStaysTextInASpreadsheet(t *testing.T) {
	s, texts := newScene(t, "format=csv", appT), []string{"=1+1", "+1", "-1", "@a", "\t=1", "007", "1e3", "'a", " =1", "1/2"}
	s.must(s.insert(texts...))
	s.must(s.Flush(t.Context(), true))
	file, err := s.root.ReadFile("app.t/000000000002.csv")
	s.must(err)
	for _, text := range append(texts, "=V") {
		if want := fmt.Sprintf(",\"'%s\"\r\n", text); !strings.Contains(string(file), want) {
			t.Errorf("the file lacks %q:\n%s", want, file)
		}
	}
}

func TestBadAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"file:": "give a folder", "file://host/out": "give a folder", "file:out?format=xls": "must be parquet",
		"file:out?roll_size=0": "above 0", "file:out?roll_time=5": "such as 30s", "file:out?size=1": `no option "size"`,
		"file:out?format=csv&format=avro": "twice",
	} {
		if _, err := newModel(address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave the error %v, want %q", address, err, want)
		}
	}
}
