package script

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/lua"
	"github.com/understudy-db/understudy/server/internal/nocopy"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A Library is what one FUNCTION LOAD adds. Its source is all that it takes to make it again.
type Library struct {
	Name      string
	Source    []byte // never changed
	Functions []*Function
}

// A Function is a program that a library registered.
type Function struct {
	Program
	Description    string
	HasDescription bool
}

// A shelf is the loaded libraries.
type shelf struct {
	machine   *machine
	loader    *loader
	libraries map[string]*Library
	functions map[string]*Function // by name in lower case
}

// A Policy says what loading libraries does to those already there.
type Policy uint8

// The policies.
const (
	Append  Policy = iota // a library of the same name is an error
	Replace               // a library of the same name goes
	Flush                 // they all go
	Create                // Append, in the words of FUNCTION LOAD
)

// Libraries returns the libraries, ordered by name.
func (r *Runtime) Libraries() []*Library {
	return slices.SortedFunc(maps.Values(r.shelf.libraries), func(a, b *Library) int { return strings.Compare(a.Name, b.Name) })
}

// Function returns the function with a name, in any letter case, or nil.
func (r *Runtime) Function(name []byte) *Function {
	if f := r.shelf.functions[string(name)]; f != nil {
		return f
	}
	var room [64]byte
	lower := append(room[:0], name...)
	for i, c := range lower {
		if c-'A' < 26 {
			lower[i] |= 0x20
		}
	}
	return r.shelf.functions[string(lower)]
}

// Call runs a function and writes its reply.
func (r *Runtime) Call(c *engine.Call, f *Function, keys, args [][]byte, readOnly bool) error {
	return r.run.start(c, r.shelf.machine, &f.Program, keys, args, readOnly)
}

// Install loads libraries from their sources: all of them or, if it fails, none. It returns them in order.
// With Flush and no sources, it just removes every library. The caller records the change.
func (r *Runtime) Install(sources [][]byte, policy Policy) ([]*Library, error) {
	if r.run.caller != nil {
		return nil, errNotAllowed
	}
	added, codes := make([]*Library, len(sources)), make([]string, len(sources))
	for i, source := range sources {
		var err error
		if added[i], codes[i], err = parseLibrary(bytes.Clone(source)); err != nil {
			return nil, err
		}
	}
	s := r.shelf
	if policy == Flush {
		s = new(shelf)
	}
	var replaced []*Library
	for _, library := range added {
		if old := s.libraries[library.Name]; old != nil && policy == Replace {
			s.remove(old)
			replaced = append(replaced, old)
		}
	}
	for i, library := range added {
		if err := r.prepare(s, library, codes[i], policy); err != nil {
			for _, library := range added[:i] {
				s.remove(library)
			}
			for _, library := range replaced {
				s.add(library)
			}
			return nil, err
		}
		s.add(library)
	}
	r.shelf = s
	return added, nil
}

// prepare runs a library's code, and checks that it can join the shelf.
func (r *Runtime) prepare(s *shelf, library *Library, code string, policy Policy) (err error) {
	if s.libraries[library.Name] != nil {
		if policy == Append {
			return engine.Errorf("ERR Library %s already exists", library.Name)
		}
		return engine.Errorf("ERR Library '%s' already exists", library.Name)
	}
	if s.machine == nil {
		s.machine, s.loader = r.newFunctionMachine()
		s.libraries, s.functions, s.machine.Kept = map[string]*Library{}, map[string]*Function{}, s.callbacks
	}
	if library.Functions, err = s.loader.load(s.machine, code); err != nil {
		return err
	}
	for _, f := range library.Functions {
		if s.functions[strings.ToLower(f.Name)] != nil {
			return engine.Errorf("ERR Function %s already exists", f.Name)
		}
	}
	return nil
}

// DeleteLibrary removes a library, and reports whether it was there.
func (r *Runtime) DeleteLibrary(name string) bool {
	library := r.shelf.libraries[name]
	if library != nil {
		r.shelf.remove(library)
	}
	return library != nil
}

func (s *shelf) add(library *Library) {
	for _, f := range slices.Backward(library.Functions) { // of names that differ only in case, the first wins
		s.functions[strings.ToLower(f.Name)] = f
	}
	s.libraries[library.Name] = library
}

func (s *shelf) remove(library *Library) {
	for _, f := range library.Functions {
		delete(s.functions, strings.ToLower(f.Name))
	}
	delete(s.libraries, library.Name)
}

// callbacks yields all that is alive between calls.
func (s *shelf) callbacks(yield func(lua.Value) bool) {
	for _, f := range s.functions {
		if !yield(f.code) {
			return
		}
	}
}

const badName = "ERR Library names can only contain letters, numbers, or underscores(_) and must be at least one character long"

func isName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(c rune) bool {
		return c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z')
	})
}

// parseLibrary reads the "#!lua name=..." line. The code keeps that line's end, and so its line numbers.
func parseLibrary(source []byte) (library *Library, code string, err error) {
	text := nocopy.String(source)
	if !strings.HasPrefix(text, "#!") {
		return nil, "", engine.Error("ERR Missing library metadata")
	}
	end := strings.IndexByte(cString(text), '\n')
	words, ok := resp.SplitLine([]byte(text[:max(end, 0)]))
	if end < 0 || !ok {
		return nil, "", engine.Error("ERR Invalid library metadata")
	}
	for _, word := range words[1:] {
		const option = "name="
		if len(word) < len(option) || !engine.EqualFold(word[:len(option)], option) {
			return nil, "", engine.Errorf("ERR Invalid metadata value given: %s", word)
		}
		if library != nil {
			return nil, "", engine.Error("ERR Invalid metadata value, name argument was given multiple times")
		}
		library = &Library{Name: string(word[len(option):]), Source: source}
	}
	switch {
	case library == nil:
		return nil, "", engine.Error("ERR Library name was not given")
	case !isName(library.Name):
		return nil, "", engine.Error(badName)
	case !engine.EqualFold(words[0], "#!lua"):
		return nil, "", engine.Errorf("ERR Engine '%s' not found", words[0][len("#!"):])
	}
	return library, text[end:], nil
}
