package catalogimage

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoline/redoline/event"
)

// An image is stored as one byte for its format, and then Avro in gzip, which has a checksum.
// The format must also change when readers come to need events that earlier images leave out.
const format = 1

var (
	storedSchema = avro.MustParse(`{"type": "record", "name": "redoline.CatalogImage", "fields": [
		{"name": "OmitsColumns", "type": "boolean"},
		{"name": "Omitted", "type": {"type": "array", "items": {"type": "record", "name": "ImageOmission", "fields": [
			{"name": "Table", "type": "long"},
			{"name": "Version", "type": "long"}]}}},
		{"name": "Records", "type": {"type": "array", "items": {"type": "record", "name": "ImageRecord", "fields": [
			{"name": "Offset", "type": "long"},
			{"name": "Value", "type": "bytes"},
			{"name": "Headers", "type": {"type": "array", "items": {"type": "record", "name": "ImageHeader", "fields": [
				{"name": "Key", "type": "string"},
				{"name": "Value", "type": "bytes"}]}}}]}}}]}`)
	codec = avro.Config{MaxByteSliceSize: 1 << 30}.Freeze()
)

type storedImage struct {
	OmitsColumns bool
	Omitted      []omission
	Records      []storedRecord
}

type omission struct{ Table, Version int64 }

type storedRecord struct {
	Offset  int64
	Value   []byte
	Headers []kgo.RecordHeader
}

func (im Image) encode() ([]byte, error) {
	stored := storedImage{OmitsColumns: im.OmitsColumns}
	for table, version := range im.Omitted {
		stored.Omitted = append(stored.Omitted, omission{table, version})
	}
	for _, e := range im.Events {
		stored.Records = append(stored.Records, storedRecord{e.Record.Offset, e.Record.Value, e.Record.Headers})
	}
	plain, err := codec.Marshal(storedSchema, stored)
	if err != nil {
		return nil, err
	}
	out := bytes.NewBuffer([]byte{format})
	packer := gzip.NewWriter(out)
	_, err = packer.Write(plain)
	err = errors.Join(err, packer.Close())
	return out.Bytes(), err
}

func decode(p event.Prefix, data []byte) (Image, error) {
	if data[0] != format {
		return Image{}, fmt.Errorf("it has format %d, but this program reads format %d", data[0], format)
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(data[1:]))
	if err != nil {
		return Image{}, err
	}
	plain, err := io.ReadAll(unpacker)
	if err != nil {
		return Image{}, err
	}
	var stored storedImage
	if err := codec.Unmarshal(storedSchema, plain, &stored); err != nil {
		return Image{}, err
	}

	im := Image{Omitted: map[int64]int64{}, OmitsColumns: stored.OmitsColumns}
	for _, o := range stored.Omitted {
		im.Omitted[o.Table] = o.Version
	}
	for _, r := range stored.Records {
		if err := im.add(&kgo.Record{Topic: p.DDL(), Offset: r.Offset, Value: r.Value, Headers: r.Headers}); err != nil {
			return Image{}, err
		}
	}
	return im, nil
}
