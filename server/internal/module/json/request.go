package json

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/datatypes/jsonpath"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/storage"
)

// Many of RedisJSON's errors have no code.
const (
	errWrongType   engine.Error = "Existing key has wrong Redis type"
	errNotUTF8     engine.Error = "Couldn't parse as UTF-8 string"
	errNotInteger  engine.Error = "Couldn't parse as integer"
	errNoKey       engine.Error = "ERR could not perform this operation on a key that doesn't exist"
	errNoPath      engine.Error = "ERR Path does not exist"
	errNoArray     engine.Error = "ERR Path does not exist or not an array"
	errNoObject    engine.Error = "ERR Path does not exist or not an object"
	errNotArray    engine.Error = "WRONGTYPE wrong type of path value - expected array"
	errNotObject   engine.Error = "WRONGTYPE wrong type of path value - expected object"
	errNotString   engine.Error = "WRONGTYPE wrong type of path value - expected string"
	errTooDeep     engine.Error = "ERR recursion limit exceeded"
	errTypedItem   engine.Error = "ERR bad object type"
	errReplyFormat engine.Error = "ERR wrong reply format"
	errFormatRESP2 engine.Error = "ERR FORMAT argument is not supported on RESP2"
)

var documents = engine.Type[*json.Document]{Type: json.Type}

// A request is a call and the room in which its values and paths are read, run and spelled.
// Each server has one, which every command uses again, so that they make no garbage.
type request struct {
	*engine.Call
	values json.Builder
	path   *jsonpath.Path // the last that was compiled
	recent [1 << recentBits]jsonpath.Path
	finder jsonpath.Finder
	text   json.Writer

	written [][]byte // the keys that were opened for writing, and whose change has not been recorded
	// The key being written, and whether it has changed.
	key     []byte
	doc     *json.Document
	changed bool

	search   search
	order    []int
	elements []json.Value
}

var requests = engine.NewLocal[request]()

// Init is called by the engine.
func (r *request) Init(*engine.Engine) {
	r.finder.Reserve = func(bytes int) error { return r.Reserve(bytes) }
	r.text.Fits = func(size int) bool { return r.Reply.Fits(2 * size) } // the text, and then its copy in the reply
}

// serve makes a row's handler.
func serve(run func(*request) error) func(*engine.Call) error {
	return func(c *engine.Call) error { return requests.Of(c.Engine).serve(c, run) }
}

func (r *request) serve(c *engine.Call, run func(*request) error) error {
	r.Call, r.finder.Unlimited = c, c.Client.Flags&engine.MustObey != 0
	defer r.end()
	err := run(r)
	if err == nil && r.text.Full {
		return engine.ErrTooLarge
	}
	return err
}

func (r *request) end() {
	if r.changed {
		r.keepPartialChange()
	}
	for _, key := range r.written {
		r.SignalModified(key)
	}
	r.values.Reset()
	r.finder.Reset()
	r.text.Reset()
	r.Call, r.path, r.key, r.doc, r.search = nil, nil, nil, nil, search{}
	r.written, r.order, r.elements = emptied(r.written), emptied(r.order), emptied(r.elements)
}

// keepPartialChange sees to a command that has failed half way. As in Redis its changes stay, and it sends no event.
// Redis does not propagate them either. We send the whole document, since the request would fail again.
func (r *request) keepPartialChange() {
	if r.commit(engine.Event{}); r.Propagating() {
		payload := persistence.Dump(storage.Settings(r.Engine), nil, r.doc)
		r.Propagate("RESTORE").Bytes(r.key).Int(r.DB.Record(r.key).Deadline()).Bytes(payload).Text("REPLACE").Text("ABSTTL")
	}
}

// emptied keeps a short slice for its room, and lets go of all else.
func emptied[T any](s []T) []T {
	if cap(s) > 1024 {
		return nil
	}
	clear(s)
	return s[:0]
}

// read returns the document at a key, or nil.
func (r *request) read(key []byte) (*json.Document, error) {
	doc, err := documents.Read(r.Call, key)
	if err != nil {
		return nil, errWrongType
	}
	return doc, nil
}

// open makes a key the one being written. If it is missing, its document has no value.
// As in Redis, watchers of the key are told even if the command changes nothing.
func (r *request) open(key []byte) (err error) {
	r.key, r.written = key, append(r.written, key)
	if r.doc, err = documents.Create(r.Call, key); err != nil {
		return errWrongType
	}
	return nil
}

// openExisting is open for a key that must exist.
func (r *request) openExisting(key []byte) error {
	err := r.open(key)
	if err == nil && r.doc.Len() == 0 {
		return errNoKey
	}
	return err
}

func event(name string) engine.Event { return engine.Event{Class: config.EventModule, Name: name} }

// commit records the change to the key being written, if there has been one.
func (r *request) commit(event engine.Event) {
	if r.changed {
		r.changed, r.written = false, r.written[:len(r.written)-1]
		r.Changed(r.key, event)
	}
}

// reserveCopies asks for the memory to store n copies of some bytes, of which one came in the request.
func (r *request) reserveCopies(n, size int) error { return r.reserveCopied(copiedBytes(n, size)) }

func copiedBytes(n, size int) int64 {
	if n <= 1 {
		return 0
	}
	return int64(n) * int64(size)
}

func (r *request) reserveCopied(bytes int64) error {
	if bytes == 0 {
		return nil
	}
	return r.Reserve(int(min(bytes, math.MaxInt)))
}
