package stream

import (
	"bytes"
	"math"

	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

const errStreamID engine.Error = "ERR Invalid stream ID specified as stream command argument"

// parseStreamID reads "ms-seq", or "ms" alone, which then has the given sequence number.
func parseStreamID(text []byte, seq uint64) (stream.ID, bool) {
	const longest = 127
	if len(text) > longest {
		return stream.ID{}, false
	}
	msText, seqText, hasSeq := bytes.Cut(engine.Quote(text, longest), []byte("-"))
	ms, ok := handler.ParseUnsigned(msText)
	if ok && hasSeq {
		seq, ok = handler.ParseUnsigned(seqText)
	}
	return stream.ID{Ms: ms, Seq: seq}, ok
}

func streamIDOf(a *engine.Args, text []byte, seq uint64) stream.ID {
	id, ok := parseStreamID(text, seq)
	if !ok {
		a.Fail(errStreamID)
	}
	return id
}

// takeStreamID takes the ID of an entry.
func takeStreamID(a *engine.Args) stream.ID { return streamIDOf(a, a.Bytes(), 0) }

// streamBoundOf is streamIDOf, but also reads "-" and "+" as the least and greatest IDs.
func streamBoundOf(a *engine.Args, text []byte, seq uint64) stream.ID {
	switch string(text) {
	case "-":
		return stream.ID{}
	case "+":
		return stream.MaxID()
	}
	return streamIDOf(a, text, seq)
}

// streamStartOf reads the start of a range, which "(" makes exclusive.
func streamStartOf(a *engine.Args, text []byte) stream.ID {
	if len(text) < 2 || text[0] != '(' {
		return streamBoundOf(a, text, 0)
	}
	id, ok := streamIDOf(a, text[1:], 0).Next()
	if !ok {
		a.Fail(engine.Error("ERR invalid start ID for the interval"))
	}
	return id
}

// streamEndOf reads the end of a range, which "(" makes exclusive.
func streamEndOf(a *engine.Args, text []byte) stream.ID {
	if len(text) < 2 || text[0] != '(' {
		return streamBoundOf(a, text, math.MaxUint64)
	}
	id, ok := streamIDOf(a, text[1:], math.MaxUint64).Prev()
	if !ok {
		a.Fail(engine.Error("ERR invalid end ID for the interval"))
	}
	return id
}

// streamIDs are arguments that name entries. A command checks them all before it acts on any.
type streamIDs [][]byte

func (ids streamIDs) check() error {
	for _, text := range ids {
		if _, ok := parseStreamID(text, 0); !ok {
			return errStreamID
		}
	}
	return nil
}

func (ids streamIDs) all(yield func(stream.ID) bool) {
	for _, text := range ids {
		if id, _ := parseStreamID(text, 0); !yield(id) {
			return
		}
	}
}

func replyStreamID(w *resp.Writer, id stream.ID) {
	var room [stream.MaxIDLen]byte
	w.Bulk(id.Append(room[:0]))
}

// withStreamID adds an ID to an effect.
func withStreamID(f engine.Propagated, id stream.ID) engine.Propagated {
	var room [stream.MaxIDLen]byte
	return f.Bytes(id.Append(room[:0]))
}
