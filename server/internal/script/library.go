package script

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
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

// The policies of FUNCTION RESTORE.
const (
	Append  Policy = iota // a library of the same name is an error
	Replace               // a library of the same name goes
	Flush                 // they all go
)

// Libraries returns the libraries, ordered by name.
func (r *Runtime) Libraries() []*Library {
	return slices.SortedFunc(maps.Values(r.shelf.libraries), func(a, b *Library) int { return strings.Compare(a.Name, b.Name) })
}

// Sources returns the source of each of an engine's libraries. The bytes never change, and need no lock.
func Sources(e *engine.Engine) (sources [][]byte) {
	if r := engine.FindPart[Runtime](e); r != nil {
		for _, library := range r.Libraries() {
			sources = append(sources, library.Source)
		}
	}
	return sources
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
	next := shelf{libraries: map[string]*Library{}, functions: map[string]*Function{}}
	if policy != Flush {
		next.machine, next.loader = r.shelf.machine, r.shelf.loader
		maps.Copy(next.libraries, r.shelf.libraries)
		maps.Copy(next.functions, r.shelf.functions)
	}
	added, codes := make([]*Library, len(sources)), make([]string, len(sources))
	for i, source := range sources {
		var err error
		if added[i], codes[i], err = parseLibrary(bytes.Clone(source)); err != nil {
			return nil, err
		}
		if policy == Replace {
			next.remove(added[i].Name)
		}
	}
	for i, library := range added {
		if err := r.addLibrary(&next, library, codes[i]); err != nil {
			return nil, err
		}
	}
	r.shelf = next
	r.shelf.account()
	return added, nil
}

func (r *Runtime) addLibrary(s *shelf, library *Library, code string) (err error) {
	if s.libraries[library.Name] != nil {
		return engine.Errorf("ERR Library '%s' already exists", library.Name)
	}
	if s.machine == nil {
		s.machine, s.loader = r.newFunctionMachine()
	}
	if library.Functions, err = s.loader.load(s.machine, code); err != nil {
		return err
	}
	for _, f := range library.Functions {
		if s.functions[strings.ToLower(f.Name)] != nil {
			return engine.Errorf("ERR Function %s already exists", f.Name)
		}
	}
	for _, f := range slices.Backward(library.Functions) { // of names that differ only in case, the first wins
		s.functions[strings.ToLower(f.Name)] = f
	}
	s.libraries[library.Name] = library
	return nil
}

// DeleteLibrary removes a library, and reports whether it was there.
func (r *Runtime) DeleteLibrary(name string) bool {
	found := r.shelf.remove(name)
	r.shelf.account()
	return found
}

func (s *shelf) remove(name string) bool {
	library := s.libraries[name]
	if library == nil {
		return false
	}
	for _, f := range library.Functions {
		delete(s.functions, strings.ToLower(f.Name))
	}
	delete(s.libraries, name)
	return true
}

// account tells the memory budget what the functions keep alive between calls.
func (s *shelf) account() {
	if s.machine == nil {
		return
	}
	s.machine.Kept = s.machine.Kept[:0:0]
	for _, f := range s.functions {
		s.machine.Kept = append(s.machine.Kept, f.code)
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
	text := textOf(source)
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
