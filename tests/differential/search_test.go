package differential

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// Search has episodes of its own, played in lockstep. Redis indexes old keys in the background and in hash order, counts
// replaced documents until its collector has run, and keeps documents for keys that some generic commands have taken. So an
// episode defines its index first, changes keys only in ways that Redis follows, has the collector run, and only then asks.

// searchQuestions draw the commands that are asked of a finished index. Each part of search adds its own.
var searchQuestions = []func(w *searchWorld) []string{(*searchWorld).inspection, (*searchWorld).lookup}

// A searchWorld is one episode's index, which is named i, and what its documents are made of.
type searchWorld struct {
	*generator
	vocabulary
	json   bool
	fields []searchField
	// place, unless it is 0, says how far the next document's vectors are from the one that is sought.
	place int
}

type searchField struct{ name, kind string }

const (
	searchKeys = 14
	// searchCommands take about ten seconds in lockstep.
	searchCommands = 40_000
)

func newSearchWorld(seed, episode uint64) *searchWorld {
	w := &searchWorld{generator: &generator{Rand: rand.New(rand.NewPCG(seed, episode))}}
	w.json = w.oneIn(2)
	w.words = []string{"red", "Blue", "run", "running", "runs", "shoes", "the", "jon", "john", "été", "Straße", "w1", "42", "helmet", "hello"}
	w.tagValues = []string{"a", "B", "b", "c d", "É", "x-1", "7"}
	w.blob, w.wkt = floatBlob(1, 2), "POLYGON((0 0, 0 5.5, 5.5 5.5, 5.5 0, 0 0))"
	return w
}

func floatBlob(values ...float32) string {
	var blob []byte
	for _, v := range values {
		blob = binary.LittleEndian.AppendUint32(blob, math.Float32bits(v))
	}
	return string(blob)
}

func (w *searchWorld) path(name string) string {
	if w.json {
		return "$." + name
	}
	return name
}

func (w *searchWorld) create() []string {
	args := slices.Concat([]string{"FT.CREATE", "i"},
		w.sometimes(2, "PREFIX", "2", "d:", w.pick("d:1", "e", "")),
		w.sometimes(6, "FILTER", w.pick("@f0 > 2", "exists(@f1)", `@f0 != "a" || @rank < 1`, "!exists(@rank)")),
		w.sometimes(6, "LANGUAGE", w.pick("german", "FRENCH", "english")), w.sometimes(6, "LANGUAGE_FIELD", w.path("lang")),
		w.sometimes(6, "SCORE", w.pick("0.5", "0", "1")), w.sometimes(4, "SCORE_FIELD", w.path("rank")), w.sometimes(8, "PAYLOAD_FIELD", w.path("lang")),
		w.sometimes(6, w.pick("NOOFFSETS", "NOHL", "NOFIELDS", "NOFREQS", "MAXTEXTFIELDS", "SKIPINITIALSCAN")),
		w.sometimes(8, "STOPWORDS", "2", "RED", "jon"), w.sometimes(12, "INDEXALL", "ENABLE"))
	if w.json {
		args = append(args, "ON", "JSON")
	}
	args = append(args, "SCHEMA")
	for range 1 + w.IntN(5) {
		args = append(args, w.newField()...)
	}
	return args
}

func (w *searchWorld) newField() []string {
	f := searchField{"f" + strconv.Itoa(len(w.fields)), w.pick("TEXT", "TEXT", "TAG", "TAG", "NUMERIC", "NUMERIC", "GEO", "GEOSHAPE", "VECTOR")}
	w.fields = append(w.fields, f)
	args, names := []string{w.path(f.name), "AS", f.name, f.kind}, &w.texts
	if w.json && f.kind != "VECTOR" && w.oneIn(4) {
		args[0] += "[*]"
	}
	switch f.kind {
	case "TEXT":
		args = slices.Concat(args, w.sometimes(4, "WEIGHT", w.pick("2", "0.5", "3.5")), w.sometimes(5, "NOSTEM"), w.sometimes(8, "PHONETIC", "dm:en"),
			w.sometimes(5, "INDEXEMPTY"), w.sometimes(8, "WITHSUFFIXTRIE"))
	case "TAG":
		args, names = slices.Concat(args, w.sometimes(3, "SEPARATOR", w.pick(",", ";", " ")), w.sometimes(3, "CASESENSITIVE"), w.sometimes(4, "INDEXEMPTY")), &w.tags
	case "NUMERIC":
		names = &w.numerics
	case "GEO":
		names = &w.points
	case "GEOSHAPE":
		args, names = append(args, "FLAT"), &w.shapes
	case "VECTOR":
		args, names = append(args, w.pick("FLAT", "HNSW"), "6", "TYPE", "FLOAT32", "DIM", "2", "DISTANCE_METRIC", w.pick("L2", "IP")), &w.vectors
	}
	*names = append(*names, f.name)
	if w.oneIn(3) {
		args, w.missing = append(args, "INDEXMISSING"), append(w.missing, f.name)
	}
	if f.kind != "VECTOR" && f.kind != "GEOSHAPE" && w.oneIn(3) {
		args = slices.Concat(args, []string{"SORTABLE"}, w.sometimes(3, "UNF"))
	}
	return args
}

// spoiledCreate draws a definition that may well be refused. Redis crashes if WEIGHT has no argument.
func (w *searchWorld) spoiledCreate() []string {
	args := (&searchWorld{generator: w.generator, json: w.json}).create()
	args[1] = "spoiled"
	for range 1 + w.IntN(2) {
		switch i, j := 2+w.IntN(len(args)-2), 2+w.IntN(len(args)-2); w.IntN(4) {
		case 0:
			args = append(args[:i], args[min(i+1, len(args)-1):]...)
		case 1:
			args[i], args[j] = args[j], args[i]
		case 2:
			args[i] = w.pick("", "x", "-1", "1.5", "SCHEMA", "AS", "SORTABLE", "NOINDEX", "TAG", "UNF", "3")
		default:
			args = args[:i+1]
		}
	}
	for i := 1; i < len(args); i++ {
		if args[i] == "" && strings.HasSuffix(args[i-1], "_FIELD") { // which we take for none
			args[i] = "x"
		}
	}
	if args[len(args)-1] == "WEIGHT" {
		args = append(args, "x")
	}
	return args
}

func (w *searchWorld) key() string {
	return w.pick("d:", "d:", "d:", "e") + strconv.Itoa(w.IntN(searchKeys))
}

// text draws a field's value in a hash, or a string for a JSON document.
func (w *searchWorld) text(kind string) string {
	several := func(from []string, separators ...string) (s string) {
		for range w.IntN(4) {
			s += w.pick(from...) + w.pick(separators...)
		}
		return s + w.pick(from...)
	}
	if w.oneIn(30) && kind != "GEOSHAPE" { // Redis leaves a document with a bad shape half indexed
		return w.pick("", " ", "x", "1", "1,2,3", "200,1", ",")
	}
	switch kind {
	case "TEXT":
		return several(w.words, " ", " ", ", ", "-")
	case "TAG":
		return several(w.tagValues, ",", ";", " , ", ",,")
	case "GEO":
		return fmt.Sprintf("%d.5,%d", w.IntN(4), w.IntN(4))
	case "GEOSHAPE":
		return fmt.Sprintf("POINT(%d %d)", 1+w.IntN(9), 1+w.IntN(9))
	case "VECTOR":
		return floatBlob(w.vector())
	}
	return strconv.FormatFloat(float64(w.IntN(24)-4)/2, 'f', -1, 64)
}

func (w *searchWorld) vector() (x, y float32) {
	if w.place > 0 {
		return float32(w.place), 2
	}
	return float32(w.IntN(999)), float32(w.IntN(999)) + 0.5
}

func (w *searchWorld) jsonField(kind string, nested bool) string {
	switch {
	case w.oneIn(20):
		return w.pick("null", "null", "true", "[]", "{}", "1")
	case kind == "VECTOR":
		x, y := w.vector()
		return fmt.Sprintf("[%v,%v]", x, y)
	case !nested && w.oneIn(3):
		return "[" + w.jsonField(kind, true) + strings.Join(w.sometimes(2, ",", w.jsonField(kind, true)), "") + "]"
	case kind == "NUMERIC":
		return strconv.FormatFloat(float64(w.IntN(24)-4)/2, 'f', -1, 64)
	}
	return strconv.Quote(w.text(kind))
}

func (w *searchWorld) write(key string) []string {
	pairs := []string{"other", "1"}
	for _, f := range w.fields {
		if w.oneIn(5) {
			continue
		} else if w.json {
			pairs = append(pairs, f.name, w.jsonField(f.kind, false))
		} else {
			pairs = append(pairs, f.name, w.text(f.kind))
		}
	}
	pairs = append(pairs, w.sometimes(3, "rank", w.pick("0.25", "1", "3"))...)
	if !w.json {
		return slices.Concat([]string{"HSET", key}, pairs, w.sometimes(4, "lang", w.pick("german", "x")))
	}
	members := w.sometimes(4, `"lang":"german"`)
	for pair := range slices.Chunk(pairs, 2) {
		members = append(members, strconv.Quote(pair[0])+":"+pair[1])
	}
	return []string{"JSON.SET", key, "$", "{" + strings.Join(members, ",") + "}"}
}

func (w *searchWorld) change() []string {
	key, f := w.key(), w.fields[w.IntN(len(w.fields))]
	switch n := w.IntN(20); {
	case n == 0:
		return []string{w.pick("DEL", "UNLINK", "PERSIST"), key}
	case n == 1:
		return []string{"EXPIRE", key, w.pick("-1", "5000", "5000")}
	case n == 2:
		return []string{"COPY", key, w.key()}
	case n == 3:
		return []string{"RENAMENX", "d:" + key[len(key)-1:], "d:" + strconv.Itoa(w.IntN(searchKeys))}
	case n == 4:
		return []string{"SET", key, "x"}
	case n == 5 && w.json:
		return []string{"JSON.MERGE", key, "$", `{"` + f.name + `":null}`}
	case n == 5:
		return []string{"HDEL", key, f.name}
	case n == 6 && w.json:
		return []string{"JSON.SET", key, "$." + f.name, w.jsonField(f.kind, false)}
	case n == 6:
		return []string{"HEXPIRE", key, "0", "FIELDS", "1", f.name} // with a later deadline, Redis loses the document from some queries
	case n == 7:
		return []string{"FT." + w.pick("ALIASADD", "ALIASUPDATE", "_ALIASADDIFNX"), w.pick("a", "b", "i"), w.pick("i", "i", "a", "z")}
	case n == 8:
		return []string{"FT." + w.pick("ALIASDEL", "_ALIASDELIFX"), w.pick("a", "b", "i")}
	case n == 9 && !w.json:
		return slices.Concat([]string{"FT.ADD", "i", key, w.pick("1", "0.5")}, w.sometimes(2, "REPLACE"), w.sometimes(2, "PARTIAL"),
			w.sometimes(5, "NOCREATE"), []string{"FIELDS"}, w.write(key)[2:])
	case n == 10:
		return []string{"FT.DEL", "i", key}
	}
	return w.write(key)
}

func (w *searchWorld) inspection() []string {
	f := w.fields[w.IntN(len(w.fields))]
	switch n := w.IntN(5); {
	case n == 0 && !w.json:
		return []string{"FT.MGET", w.pick("i", "a"), w.key(), w.key(), w.key()}
	case n == 1:
		return []string{"FT.SYNDUMP", w.pick("i", "b")}
	case n == 2:
		return []string{"FT.INFO", "i"}
	}
	return []string{"FT.TAGVALS", "i", f.name}
}

// lookup draws a search that shows what the index took from the documents: which match one clause, and in what order.
func (w *searchWorld) lookup() []string {
	f, query := w.fields[w.IntN(len(w.fields))], "*"
	switch {
	case w.oneIn(4):
	case slices.Contains(w.missing, f.name) && w.oneIn(2):
		query = "ismissing(@" + f.name + ")"
	case f.kind == "TEXT":
		query = w.pick(w.words...)
	case f.kind == "TAG":
		query = "@" + f.name + `:{"` + w.pick(w.tagValues...) + `"}`
	case f.kind == "NUMERIC":
		query = fmt.Sprintf("@%s:[%d %d]", f.name, w.IntN(5), 5+w.IntN(5))
	case f.kind == "GEO":
		query = fmt.Sprintf("@%s:[1 1 %d km]", f.name, 30+100*w.IntN(4))
	}
	return []string{"FT.SEARCH", "i", query, "NOCONTENT", "WITHSCORES", "WITHPAYLOADS", "SCORER", "DOCSCORE", "LIMIT", "0", "100", "DIALECT", "2"}
}

// normalSearch takes out of a reply what describes memory, time or the order of a hash table.
func normalSearch(args []string, v wire.Value) wire.Value {
	switch {
	case v.Kind == wire.Error:
	case args[0] == "FT.SYNDUMP":
		return v.Sorted(2)
	case args[0] == "FT.INFO":
		kept := wire.Value{Kind: v.Kind}
		for _, name := range []string{"index_options", "index_definition", "attributes", "num_docs", "max_doc_id", "stopwords_list", "hash_indexing_failures"} {
			kept.Elems = append(kept.Elems, v.Get(name))
		}
		kept.Elems = append(kept.Elems, v.Get("Index Errors").Get("last indexing error key"))
		return kept
	}
	return v
}

// A searchPair is our server and Redis in one episode.
type searchPair struct {
	t           *testing.T
	ours, redis *wire.Conn
	said        []string
	compared    int
	differs     bool
	// removes says that episodes remove documents, after which Redis's order of equally good spellings follows its past.
	removes bool
}

// both sends a command to each, unless they have already differed, and reports whether it succeeded.
func (p *searchPair) both(args ...string) bool {
	if p.differs {
		return false
	}
	p.said = append(p.said, "> "+spell(args))
	p.compared++
	got, ourErr := p.ours.Do(args...)
	want, err := p.redis.Do(args...)
	if err != nil || ourErr != nil {
		p.t.Fatalf("ours: %v, Redis: %v, after\n%s", ourErr, err, strings.Join(p.said, "\n"))
	}
	if args[0] == "FT.SPELLCHECK" && p.removes {
		got, want = sortedSpellings(got), sortedSpellings(want)
	}
	if got, want = normalSearch(args, got), normalSearch(args, want); !got.Equal(want) {
		p.differs = true
		p.t.Errorf("%s\n got %s\nwant %s", strings.Join(p.said, "\n"), got, want)
	}
	return want.Kind != wire.Error
}

func (p *searchPair) play(w *searchWorld) {
	p.said, p.differs = nil, false
	p.both("FLUSHALL")
	if protocol := w.pick("2", "3"); p.ours.Must(p.t, "HELLO", protocol).Kind == p.redis.Must(p.t, "HELLO", protocol).Kind {
		p.said = append(p.said, "> HELLO "+protocol)
	}
	for range 8 {
		if p.both(w.spoiledCreate()...) {
			p.both("FT.INFO", "spoiled")
			p.both("FT.DROPINDEX", "spoiled")
		}
		p.said = p.said[:min(len(p.said), 2)]
	}
	create := w.create()
	if !p.both(create...) {
		return
	}
	// A FILTER on JSON documents does not see a field that FT.ALTER adds.
	alterable := !w.json || len(w.fields) > 1 || !slices.Contains(create, "exists(@f1)")
	if w.oneIn(4) {
		p.both("FT.SYNUPDATE", "i", "g", "SKIPINITIALSCAN", w.pick(w.words...), w.pick(w.words...))
	}
	for i := range 40 {
		if p.both(w.change()...); i == 10 && w.oneIn(3) && alterable {
			p.both(append([]string{"FT.ALTER", "i", "SKIPINITIALSCAN", "SCHEMA", "ADD"}, w.newField()...)...)
		}
	}
	p.redis.Must(p.t, "_FT.DEBUG", "GC_FORCEINVOKE", "i")
	p.both("FT.INFO", "i")
	// FT.EXPLAIN spells a tag in one way if its field has ever had any, and in another if not.
	w.tags = slices.DeleteFunc(w.tags, func(name string) bool { return len(p.redis.Must(p.t, "FT.TAGVALS", "i", name).Elems) == 0 })
	for asked := len(p.said); len(p.said) < asked+60 && !p.differs; {
		p.both(searchQuestions[w.IntN(len(searchQuestions))](w)...)
	}
}

// startSearch starts a program, ours or Redis, with search and JSON.
func startSearch(t *testing.T, binary string, flags ...string) *process.Server {
	flags = slices.Concat(process.WithModules(t, binary, "search", "json"), []string{"--enable-debug-command", "local", "--search-workers", "0"}, flags)
	return process.Start(t, binary, flags...)
}

func startSearchPair(t *testing.T) *searchPair {
	redis := startSearch(t, process.RedisTool(t, "redis-server")).Dial(t)
	redis.Must(t, "FT.CONFIG", "SET", "FORK_GC_CLEAN_THRESHOLD", "0")
	return &searchPair{t: t, redis: redis, ours: startSearch(t, process.Build(t)).Dial(t)}
}

func TestSearchMatchesRedis(t *testing.T) {
	p := startSearchPair(t)
	p.removes = true
	for episode, failed := *first, 0; p.compared < commandsOr(searchCommands) && failed < mutedAfter; episode++ {
		if p.play(newSearchWorld(*seed, episode)); p.differs {
			t.Logf("that was episode %d", episode)
			failed++
		}
	}
	t.Logf("compared %d commands", p.compared)
}
