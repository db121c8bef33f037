package file

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// options are what an address says.
type options struct {
	dir string
	// format is a key of formats, and the extension of the data files.
	format string
	// A file is closed once its rows take rollSize bytes before compression, or its first is rollTime old.
	rollSize int64
	rollTime time.Duration
}

func parse(address string) (options, error) {
	o := options{format: "parquet", rollSize: 64 << 20, rollTime: time.Minute}
	dir, query, _ := strings.Cut(strings.TrimPrefix(address, "file:"), "?")
	o.dir = strings.TrimPrefix(dir, "//")
	if o.dir == "" || o.dir != dir && o.dir[0] != '/' {
		return o, errors.New("give a folder of this machine, as in file:out or file:/var/lib/out")
	}
	values, err := url.ParseQuery(query)
	if err != nil {
		return o, errors.New("write the options after the folder as in ?format=csv&roll_time=5m")
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if len(values[name]) > 1 {
			return o, fmt.Errorf("the option %q is given twice", name)
		}
		if err := o.set(name, values.Get(name)); err != nil {
			return o, err
		}
	}
	return o, nil
}

func (o *options) set(name, value string) (err error) {
	switch name {
	case "format":
		if _, ok := formats[value]; !ok {
			return fmt.Errorf("format is %q, and must be parquet, avro, jsonl or csv", value)
		}
		o.format = value
	case "roll_size":
		size, err := humanize.ParseBytes(value)
		if err != nil || size == 0 || size > math.MaxInt64/2 {
			return fmt.Errorf("roll_size is %q, and must be a size above 0, such as 64MiB", value)
		}
		o.rollSize = int64(size)
	case "roll_time":
		o.rollTime, err = time.ParseDuration(value)
		if err != nil || o.rollTime < time.Second {
			return fmt.Errorf("roll_time is %q, and must be a second or more, such as 30s or 1h", value)
		}
	default:
		return fmt.Errorf("there is no option %q, only format, roll_size and roll_time", name)
	}
	return nil
}
