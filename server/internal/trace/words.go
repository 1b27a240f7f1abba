package trace

import (
	"encoding/binary"
	"fmt"

	"github.com/understudy-db/understudy/server/internal/spec"
)

// The bounds of one event.
const (
	maxArgs      = 256
	maxArgBytes  = 4096
	maxKeyBytes  = 4096
	maxNameBytes = 1024
	maxReply     = 2048

	// A long argument leaves room for those after it, as a script's text must for its keys.
	leftForOthers = 1024
	shortArg      = 128
)

func appendCount(text []byte, n int) []byte { return binary.LittleEndian.AppendUint16(text, uint16(n)) }

func appendWord[S string | []byte](text []byte, word S) []byte {
	return append(appendCount(text, len(word)), word...)
}

// appendArgs appends a list, and reports false, having appended nothing, if that would be out of bounds.
func appendArgs(text []byte, args [][]byte) ([]byte, bool) {
	if len(args) > maxArgs {
		return text, false
	}
	start, room := len(text), maxArgBytes
	text = appendCount(text, len(args))
	for _, arg := range args {
		if room -= len(arg); room < 0 {
			return text[:start], false
		}
		text = appendWord(text, arg)
	}
	return text, true
}

// appendClipped is appendArgs for a request that is out of bounds. The words say what is left out.
func appendClipped(text []byte, args [][]byte) []byte {
	start, room, count := len(text), maxArgBytes, 0
	text = appendCount(text, 0)
	for ; count < min(len(args), maxArgs) && room > 0; count++ {
		arg, take := args[count], room
		if count < len(args)-1 {
			take = max(room-leftForOthers, min(room, shortArg))
		}
		if len(arg) <= take {
			text, room = appendWord(text, arg), room-len(arg)
			continue
		}
		at := len(text)
		text, room = fmt.Appendf(appendWord(text, arg[:take]), "... (%d more bytes)", len(arg)-take), room-take
		setCount(text, at, len(text)-at-2)
	}
	if count < len(args) {
		text = appendWord(text, fmt.Sprintf("... (%d more arguments)", len(args)-count))
		count++
	}
	setCount(text, start, count)
	return text
}

// appendKeys appends a list of as many whole keys as there is room for.
func appendKeys(text []byte, args [][]byte, keys []spec.Key) []byte {
	start, room, count := len(text), maxKeyBytes, 0
	text = appendCount(text, 0)
	for _, key := range keys {
		if name := args[key.Pos]; key.Flags&spec.NotKey == 0 && len(name)+2 <= room {
			text, room, count = appendWord(text, name), room-len(name)-2, count+1
		}
	}
	setCount(text, start, count)
	return text
}

func setCount(text []byte, at, n int) { binary.LittleEndian.PutUint16(text[at:], uint16(n)) }

// A reader takes an event's text apart.
type reader string

func (r *reader) count() int {
	n := int((*r)[0]) | int((*r)[1])<<8
	*r = (*r)[2:]
	return n
}

func (r *reader) word() string {
	n := r.count()
	word := (*r)[:n]
	*r = (*r)[n:]
	return string(word)
}

func (r *reader) list() []string {
	words := make([]string, r.count())
	for i := range words {
		words[i] = r.word()
	}
	return words
}
