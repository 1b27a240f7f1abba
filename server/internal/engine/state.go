package engine

import "github.com/understudy-db/understudy/persistence"

// A State is data outside keys, such as function libraries, that goes wherever the keys go: into
// snapshots, forks, files and replicas. On the way it is a list of records that only it can read.
type State interface {
	// Codec is its layout in an RDB file, or nil for functions, which have a kind of record to themselves.
	Codec() *persistence.StateCodec
	// Records gives an engine's state as it is now. The bytes never change, so they need no lock.
	Records(*Engine) [][]byte
	// Install gives an engine the records, all of them or, if it fails, none.
	Install(*Engine, [][]byte, InstallMode) error
	// Clear is a command that removes all of the state, or nil if FLUSHALL does.
	Clear() [][]byte
	// Command is a command that adds one record, or nil for a record that matters only within this process.
	Command(record []byte) [][]byte
}

// An InstallMode is what becomes of the state that an engine has.
type InstallMode uint8

// The modes.
const (
	Replace InstallMode = iota
	Restart             // it is replaced, and whatever it has gathered while running is forgotten too
	Append              // it stays, and a record that clashes with it is an error
	Merge               // it stays, but for what clashes with a record
)

// States holds the records of each of Table.States. The nil States has none.
type States [][][]byte

// Of returns the records of state i.
func (s States) Of(i int) [][]byte {
	if i < len(s) {
		return s[i]
	}
	return nil
}

// Add appends a record to state i.
func (s *States) Add(i int, record []byte) {
	*s = append(*s, make(States, max(0, i+1-len(*s)))...)
	(*s)[i] = append((*s)[i], record)
}

// CaptureStates takes the records of every State.
func CaptureStates(e *Engine) (all States) {
	for i, state := range e.Commands.States {
		for _, record := range state.Records(e) {
			all.Add(i, record)
		}
	}
	return all
}

// Install gives an engine every State's records. If one fails, those before it are put back as they were.
func (s States) Install(e *Engine, mode InstallMode) error {
	before := CaptureStates(e)
	for i, state := range e.Commands.States {
		if err := state.Install(e, s.Of(i), mode); err != nil {
			for i, state := range e.Commands.States[:i] {
				_ = state.Install(e, before.Of(i), Replace) // it held them a moment ago
			}
			return err
		}
	}
	return nil
}
