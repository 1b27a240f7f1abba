package replication

import (
	"crypto/rand"
	"encoding/hex"
	"strconv"

	"github.com/understudy-db/understudy/server/internal/storage"
)

const noID = "0000000000000000000000000000000000000000"

// NewID returns 40 hexadecimal digits that do not follow the seed, so that no two servers share them.
func NewID() string {
	var id [len(noID) / 2]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

// history is where a node is in the stream, whose first byte has the number 1.
type history struct {
	id        string
	offset    int64  // the last byte that the data reflects
	formerID  string // of the history that this one branched from
	formerEnd int64  // the first byte that is not also the former's
	db        int    // that the stream has selected, or -1
	// backlog is nil while the stream is not kept. The data then changes although the offset does not.
	backlog *backlog
}

func (h *history) begin(id string, offset int64) {
	*h = history{id: id, offset: offset, formerID: noID, formerEnd: -1, db: -1}
}

// reaches reports whether the backlog has the stream of that ID from byte number next on.
func (h *history) reaches(id string, next int64) bool {
	return h.backlog != nil && (id == h.id || id == h.formerID && next <= h.formerEnd) &&
		h.offset-int64(len(h.backlog.ring)) < next && next <= h.offset+1
}

// keep starts the backlog.
func (n *Node) keep() {
	n.backlog = &backlog{size: n.e.Config.ReplBacklogSize}
	storage.Of(n.e).Notes = n.notes
	n.record()
}

// notes place an RDB file in the stream.
func (n *Node) notes() [][2]string {
	if n.backlog == nil {
		return nil
	}
	return [][2]string{{"repl-stream-db", strconv.Itoa(max(n.db, 0))}, {"repl-id", n.id}, {"repl-offset", strconv.FormatInt(n.offset, 10)}}
}

// resume takes up the place that notes gave a file, if they gave it one.
func (n *Node) resume(notes map[string]string) {
	offset, err := strconv.ParseInt(notes["repl-offset"], 10, 63)
	db, _ := strconv.Atoi(notes["repl-stream-db"])
	if id := notes["repl-id"]; err == nil && offset >= 0 && isID(id) && 0 <= db && db < n.e.Config.Databases {
		n.begin(id, offset)
		n.db = db
		n.keep()
	}
}

func isID(text string) bool {
	_, err := hex.DecodeString(text)
	return err == nil && len(text) == len(noID)
}

// A backlog is the end of the stream. It takes memory only as it fills.
type backlog struct {
	size   int64
	ring   []byte
	oldest int // index in ring; 0 until that is full
}

func (b *backlog) write(p []byte) {
	p = p[max(int64(len(p))-b.size, 0):]
	room := min(b.size-int64(len(b.ring)), int64(len(p)))
	b.ring = append(b.ring, p[:room]...)
	for p = p[room:]; len(p) > 0; {
		n := copy(b.ring[b.oldest:], p)
		p, b.oldest = p[n:], (b.oldest+n)%len(b.ring)
	}
}

// appendLast appends the newest n bytes.
func (b *backlog) appendLast(dst []byte, n int) []byte {
	if n > b.oldest {
		dst = append(dst, b.ring[len(b.ring)-(n-b.oldest):]...)
	}
	return append(dst, b.ring[max(b.oldest-n, 0):b.oldest]...)
}

func (b *backlog) resize(size int64) {
	if size != b.size {
		*b = backlog{size: size, ring: b.appendLast(nil, int(min(size, int64(len(b.ring)))))}
	}
}
