// Package bookmark is redoline bookmark: it spells a source's or a sink's
// position as one token, and checks a token before anything is moved to it.
package bookmark

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/internal/usage"
	"github.com/redoline/redoline/ops/control"
	"github.com/redoline/redoline/ops/status"
	"github.com/redoline/redoline/sink"
)

// A Bookmark is a source's position or a sink's. Its token is its JSON, compressed.
type Bookmark struct {
	Stream string `json:"stream"`
	SCN    int64  `json:"scn,omitempty"`
	// Sink is nil for a source's.
	Sink *sink.Bookmark `json:"sink,omitempty"`

	// latest is set for the end of the source's log, wherever that is.
	latest bool
}

const (
	tokenPrefix = "rl1." // with the format's version
	// MaxBytes bounds a token and its JSON. The states of ten thousand wide tables take less.
	MaxBytes = 256 << 20
)

// OfSource returns the source's position, as of its last checkpoint.
func OfSource(ctx context.Context, p status.Pipeline) (Bookmark, error) {
	stream, scn, err := p.Position(ctx)
	return Bookmark{Stream: stream, SCN: scn}, err
}

// OfSink returns the position that a target holds in a stream.
func OfSink(ctx context.Context, stream string, target sink.Target) (Bookmark, error) {
	position, err := sink.ReadBookmark(ctx, target)
	return Bookmark{Stream: stream, Sink: &position}, err
}

// Token spells the bookmark as one word.
func (b Bookmark) Token() (string, error) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(w).Encode(b), w.Close())
	return tokenPrefix + base64.RawURLEncoding.EncodeToString(packed.Bytes()), err
}

var errMalformed = usage.Errorf("that is no whole bookmark; "+
	"give what redoline bookmark show has printed, which begins with %s, or the word latest", tokenPrefix)

// parse takes a token that has been broken into lines, too.
func parse(token string) (Bookmark, error) {
	text, ok := strings.CutPrefix(strings.Join(strings.Fields(token), ""), tokenPrefix)
	if !ok {
		return Bookmark{}, errMalformed
	}
	r, err := gzip.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(text)))
	if err != nil {
		return Bookmark{}, errMalformed
	}
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes))
	if err != nil {
		return Bookmark{}, errMalformed
	}
	var b Bookmark
	if err := json.Unmarshal(data, &b); err != nil {
		return Bookmark{}, errMalformed
	}
	return b, nil
}

// Resolve returns the bookmark of a token, or of the word latest. It fails
// unless that belongs to the pipeline, and the side that it would move is stopped.
func Resolve(ctx context.Context, p status.Pipeline, token string) (Bookmark, error) {
	stream, _, err := p.Position(ctx)
	if err != nil {
		return Bookmark{}, err
	}
	b := Bookmark{Stream: stream, latest: true}
	if !strings.EqualFold(token, "latest") {
		b, err = parse(token)
		if err != nil {
			return Bookmark{}, err
		}
	}
	if b.Stream != stream {
		return Bookmark{}, usage.Errorf("the bookmark belongs to other topics than those under the prefix %s; "+
			"to begin these at an SCN, set REDOLINE_START", p.Prefix)
	}
	if b.Sink != nil {
		return b, checkStopped(ctx, "sink", p.SinkRuns)
	}
	return b, checkStopped(ctx, "source", p.SourceRuns)
}

func checkStopped(ctx context.Context, side string, runs func(context.Context) (bool, error)) error {
	running, err := runs(ctx)
	if err != nil {
		return err
	}
	if running {
		return usage.Errorf("the %s is running; stop all its tasks first, and wait ten seconds if one was killed", side)
	}
	return nil
}

// Order returns the order that moves a source to its bookmark.
func (b Bookmark) Order() control.Order {
	if b.latest {
		return control.Order{Action: event.ActionSkip}
	}
	return control.Order{Action: event.ActionRewind, SCN: b.SCN, All: true}
}
