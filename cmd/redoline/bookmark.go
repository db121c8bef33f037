package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/redoline/redoline/event"
	"github.com/redoline/redoline/ops"
	"github.com/redoline/redoline/sink"
)

// A bookmark is a source's position or a sink's. Its token is its JSON, compressed.
type bookmark struct {
	Stream string         `json:"stream"`
	SCN    int64          `json:"scn,omitempty"`
	Sink   *sink.Bookmark `json:"sink,omitempty"`
}

const (
	tokenPrefix = "rl1." // with the format's version
	// maxBookmarkBytes is past the states of ten thousand wide tables.
	maxBookmarkBytes = 256 << 20
)

func (b bookmark) token() (string, error) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(w).Encode(b), w.Close())
	return tokenPrefix + base64.RawURLEncoding.EncodeToString(packed.Bytes()), err
}

func parseBookmark(token string) (b bookmark, err error) {
	text, ok := strings.CutPrefix(strings.Join(strings.Fields(token), ""), tokenPrefix)
	r, err := gzip.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(text)))
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(r, maxBookmarkBytes))
	}
	if !ok || err != nil || json.Unmarshal(data, &b) != nil {
		return b, usagef("that is no whole bookmark; give what redoline bookmark show has printed, which begins with %s, or the word latest", tokenPrefix)
	}
	return b, nil
}

func bookmarkCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "bookmark",
		Short:   "Print a source's or a sink's position, or move one there",
		Example: "  redoline bookmark show sink > before.txt\n  redoline bookmark set - < before.txt",
	}
	asJSON := c.PersistentFlags().Bool("json", false, "print JSON")
	c.AddCommand(&cobra.Command{
		Use:       "show [source|sink]",
		Short:     "Print the position of the source, or of the sink in REDOLINE_SINK, as one token",
		Example:   "  redoline bookmark show\n  redoline bookmark show sink",
		ValidArgs: []string{"source", "sink"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: operateWith(func(ctx context.Context, c *cobra.Command, s *settings, args []string) error {
			b, err := readBookmark(ctx, s, len(args) > 0 && args[0] == "sink")
			if err != nil {
				return err
			}
			token, err := b.token()
			if err != nil {
				return err
			}
			return show(c.OutOrStdout(), *asJSON, struct {
				Bookmark string `json:"bookmark"`
				SCN      int64  `json:"scn,omitempty"`
			}{token, b.SCN}, token+"\n", true)
		}),
	}, &cobra.Command{
		Use:   "set TOKEN|-|latest",
		Short: "Move a stopped source or sink to a bookmark",
		Long: `Move a stopped source or sink to a bookmark, or with - to the one on standard input.

A source rewinds every table to it. With latest it skips to the end of the log
instead, and re-syncs every table: that is the way on when redo has aged out.

A sink's tables are left as they are, and must be as they were at the bookmark.`,
		Example: "  redoline bookmark set latest\n  redoline bookmark set - < before.txt",
		Args:    cobra.ExactArgs(1),
		RunE: operateWith(func(ctx context.Context, c *cobra.Command, s *settings, args []string) error {
			token := args[0]
			if token == "-" {
				text, err := io.ReadAll(io.LimitReader(c.InOrStdin(), maxBookmarkBytes))
				token = string(text)
				if err != nil {
					return err
				}
			}
			return setBookmark(ctx, c.OutOrStdout(), s, token, *asJSON)
		}),
	})
	return c
}

func readBookmark(ctx context.Context, s *settings, ofSink bool) (b bookmark, err error) {
	b.Stream, b.SCN, err = s.pipeline().Position(ctx)
	if err != nil || !ofSink {
		return b, err
	}
	target, err := s.target(ctx)
	if err != nil {
		return b, err
	}
	defer target.Close()
	b.SCN, b.Sink = 0, &sink.Bookmark{}
	*b.Sink, err = sink.ReadBookmark(ctx, target)
	return b, err
}

func setBookmark(ctx context.Context, out io.Writer, s *settings, token string, asJSON bool) error {
	p, o := s.pipeline(), ops.Order{Action: event.ActionSkip}
	stream, _, err := p.Position(ctx)
	var b bookmark
	if err == nil && !strings.EqualFold(token, "latest") {
		b, err = parseBookmark(token)
		if err == nil && b.Stream != stream {
			err = usagef("the bookmark belongs to other topics than those under the prefix %s; to begin these at an SCN, set REDOLINE_START", s.Prefix)
		}
		o = ops.Order{Action: event.ActionRewind, SCN: b.SCN, All: true}
	}
	if err != nil {
		return err
	}
	side, runs := "source", p.SourceRuns
	if b.Sink != nil {
		side, runs = "sink", p.SinkRuns
	}
	if running, err := runs(ctx); err != nil {
		return err
	} else if running {
		return usagef("the %s is running; stop all its tasks first, and wait ten seconds if one was killed", side)
	}
	if b.Sink == nil {
		return orderReport{asJSON: asJSON}.order(ctx, p, out, o)
	}
	target, err := s.target(ctx)
	if err != nil {
		return err
	}
	defer target.Close()
	if err := b.Sink.Set(ctx, target, stream); err != nil {
		return err
	}
	return show(out, asJSON, map[string]int{"tables": len(b.Sink.Tables)}, "The sink named "+s.SinkName+" will go on from the bookmark.\n", true)
}
