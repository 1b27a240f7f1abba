package json

import (
	"slices"
	"unicode/utf8"

	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/datatypes/jsonpath"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// JSON.GET key [INDENT indent] [NEWLINE newline] [SPACE space] [NOESCAPE] [FORMAT format] [path ...]
func get(r *request) error {
	var (
		room   [4][]byte
		paths  = room[:0]
		expand func(*request, json.Value)
	)
	key, args := r.Args.Key(), &r.Args
	for args.More() && utf8.Valid(args.All()[args.Pos()]) {
		switch {
		case args.Flag("INDENT"):
			r.text.Indent = r.word()
		case args.Flag("NEWLINE"):
			r.text.Newline = r.word()
		case args.Flag("SPACE"):
			r.text.Space = r.word()
		case args.Flag("NOESCAPE"):
		case args.Flag("FORMAT"):
			if !r.Reply.RESP3 && len(paths) == 0 { // after a path, it is only ignored
				return errFormatRESP2
			}
			expand = r.replyFormat("STRING")
		default:
			paths = append(paths, args.Bytes())
		}
	}
	if err := args.Err(); err != nil {
		return err
	}
	doc, err := r.read(key)
	if doc == nil {
		return r.nullUnless(err)
	}
	if len(paths) == 0 {
		paths = append(paths, legacyRoot)
	}
	switch {
	case expand != nil && r.Reply.RESP3:
		return r.getExpanded(doc, paths, expand)
	case len(paths) > 1:
		err = r.writeSeveral(doc, paths)
	default:
		err = r.writeOne(doc, paths[0])
	}
	if err == nil {
		r.sendText()
	}
	return err
}

func (r *request) nullUnless(err error) error {
	if err != nil {
		return err
	}
	return r.Reply.Null()
}

func (r *request) writeOne(doc *json.Document, path []byte) error {
	matches, err := r.find(doc, path)
	if err != nil {
		return err
	}
	return r.writeMatches(matches, jsonpath.IsLegacy(path))
}

// writeMatches writes them all as an array, or for a legacy path the first, which there must be.
func (r *request) writeMatches(matches []jsonpath.Match, legacy bool) error {
	switch {
	case !legacy:
		r.writeList(matches)
	case len(matches) == 0:
		return errNoPath
	default:
		r.text.Value(matches[0].Value)
	}
	return nil
}

// writeSeveral writes an object with a member for each path that is valid. They count as legacy paths only if all are.
func (r *request) writeSeveral(doc *json.Document, paths [][]byte) error {
	legacy := !slices.ContainsFunc(paths, func(path []byte) bool { return !jsonpath.IsLegacy(path) })
	if r.Config.Shuffle { // Redis gives the members in hash order
		r.Env.Rand.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	}
	var seen pathSet
	r.text.Begin('{')
	for i, path := range paths {
		if seen.repeats(paths, i) {
			continue
		}
		matches, err := r.find(doc, path)
		if isPathError(err) {
			continue
		}
		if err == nil {
			r.text.Key(path)
			err = r.writeMatches(matches, legacy)
		}
		if r.finder.Forget(); err != nil {
			return err
		}
	}
	r.text.End('}')
	return nil
}

// A pathSet holds the paths of a request that has too many to search.
type pathSet map[string]bool

// repeats reports whether path i is one of those before it. It must be asked of each in turn.
func (s *pathSet) repeats(paths [][]byte, i int) bool {
	if len(paths) <= 16 {
		return slices.ContainsFunc(paths[:i], func(path []byte) bool { return string(path) == string(paths[i]) })
	}
	if *s == nil {
		*s = pathSet{}
	}
	before := len(*s)
	(*s)[string(paths[i])] = true
	return len(*s) == before
}

func (r *request) getExpanded(doc *json.Document, paths [][]byte, reply func(*request, json.Value)) error {
	r.Reply.Array(len(paths))
	for _, path := range paths {
		matches, err := r.find(doc, path)
		if err != nil && !isPathError(err) {
			return err
		}
		_ = r.replyEach(matches, reply)
		r.finder.Forget()
	}
	return nil
}

// JSON.MGET key [key ...] path
func mget(r *request) error {
	keys, path := r.Args.Take(r.Args.Len()-1), r.word()
	if err := r.Args.Err(); err != nil {
		return err
	}
	invalid := r.compile(path)
	if invalid != nil && !isPathError(invalid) {
		return invalid
	}
	r.Reply.Array(len(keys))
	for _, key := range keys {
		doc, _ := r.read(key)
		if doc == nil || invalid != nil {
			r.Reply.Null()
			continue
		}
		matches, err := r.finder.Find(r.path, doc)
		if err != nil {
			return err
		}
		if r.writeMatches(matches, jsonpath.IsLegacy(path)) != nil {
			r.Reply.Null()
		} else if r.text.Full || !r.Reply.Fits(len(r.text.Buffer)) { // one key may be named any number of times
			return engine.ErrTooLarge
		} else {
			r.sendText()
		}
		r.finder.Forget()
	}
	return nil
}
