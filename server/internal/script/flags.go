package script

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Flags are what a program declares about itself.
type Flags uint8

// The flags, in the order of FUNCTION LIST.
const (
	NoWrites Flags = 1 << iota
	AllowOOM
	AllowStale
	NoCluster
	AllowCrossSlotKeys
	// Undeclared marks a script with no shebang, which is checked one command at a time instead.
	Undeclared
)

func flagNames() []string {
	return []string{"no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys"}
}

// add sets the flag of that name, and reports whether there is one.
func (f *Flags) add(name string) bool {
	at := slices.Index(flagNames(), name)
	if at >= 0 {
		*f |= 1 << at
	}
	return at >= 0
}

// Names lists the declared flags.
func (f Flags) Names() (names []string) {
	for i, name := range flagNames() {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// Refine returns the flags of a command, such as EVAL, when it runs a program with flags f.
func (f Flags) Refine(command spec.Flags) spec.Flags {
	if f&AllowStale == 0 {
		command &^= spec.Stale
	}
	if f&Undeclared != 0 {
		return command
	}
	command &^= spec.MayReplicate
	if f&NoWrites == 0 {
		command |= spec.Write
	}
	if f&(NoWrites|AllowOOM) == 0 {
		command |= spec.DenyOOM
	}
	return command
}

// parseShebang reads a script's "#!lua flags=..." line. The code keeps that line's end, and so its line numbers.
func parseShebang(body string) (flags Flags, code string, err error) {
	if !strings.HasPrefix(body, "#!") {
		return Undeclared, body, nil
	}
	end := strings.IndexByte(cString(body), '\n')
	if end < 0 {
		return 0, "", engine.Error("ERR Invalid script shebang")
	}
	words, ok := resp.SplitLine([]byte(body[:end]))
	if !ok {
		return 0, "", engine.Error("ERR Invalid engine in script shebang")
	}
	if string(words[0]) != "#!lua" {
		return 0, "", engine.Errorf("ERR Unexpected engine in script shebang: %s", words[0])
	}
	for _, word := range words[1:] {
		names, ok := strings.CutPrefix(string(word), "flags=")
		if !ok {
			return 0, "", engine.Errorf("ERR Unknown lua shebang option: %s", word)
		}
		for name := range strings.SplitSeq(names, ",") {
			if names != "" && !flags.add(name) {
				return 0, "", engine.Errorf("ERR Unexpected flag in script shebang: %s", name)
			}
		}
	}
	return flags, body[end:], nil
}
