package array

import (
	"regexp/syntax"
	"unicode/utf8"
)

// A regexpAutomaton runs the expressions that package regexp can compile, but would not match as Redis does.
// It gives two things in that package's syntax a meaning of its own:
//  1. Assertions hold where assertionsBetween says, and those about lines stand for \< and \>.
//  2. A capturing group may not match nothing.
//
// It follows every path at once, so it takes time in proportion to the text times the program.
type regexpAutomaton struct {
	program *syntax.Prog
	pending []regexpPath
	waiting []uint32 // instructions that want a character
	reached []uint64 // for each path, the last step in which it was followed
	step    uint64
}

// A regexpPath is twice the position of an instruction, plus hollow.
type regexpPath uint32

// hollow marks a path that has matched nothing since it last entered a group.
const hollow regexpPath = 1

var wordAssertions = map[byte]string{'<': `(?m:^)`, '>': `(?m:$)`, 'b': `\b`, 'B': `\B`}

// assertionsBetween returns those that hold between two characters, which are -1 beyond the text.
func assertionsBetween(before, after rune) (holds syntax.EmptyOp) {
	if before < 0 {
		holds |= syntax.EmptyBeginText
	}
	if after < 0 {
		holds |= syntax.EmptyEndText
	}
	switch wordBefore, wordAfter := syntax.IsWordChar(before), syntax.IsWordChar(after); {
	case wordAfter && !wordBefore:
		return holds | syntax.EmptyBeginLine | syntax.EmptyWordBoundary
	case wordBefore && !wordAfter:
		return holds | syntax.EmptyEndLine | syntax.EmptyWordBoundary
	case before < 0 || after <= 0: // in Redis both ends are boundaries, and so is the place before a NUL
		return holds | syntax.EmptyWordBoundary
	}
	return holds | syntax.EmptyNoWordBoundary
}

func compileAutomaton(expression string) (*regexpAutomaton, error) {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	return &regexpAutomaton{program: program, reached: make([]uint64, 2*len(program.Inst))}, nil
}

// match reports whether some part of a text in UTF-8 matches.
func (a *regexpAutomaton) match(text []byte) bool {
	a.pending = a.pending[:0]
	for before := rune(-1); ; {
		after, size := utf8.DecodeRune(text)
		if size == 0 {
			after = -1
		}
		a.pending = append(a.pending, regexpPath(2*a.program.Start))
		if matched := a.follow(assertionsBetween(before, after)); matched || size == 0 {
			return matched
		}
		for _, at := range a.waiting {
			if in := &a.program.Inst[at]; in.MatchRune(after) {
				a.pending = append(a.pending, regexpPath(2*in.Out))
			}
		}
		before, text = after, text[size:]
	}
}

// follow takes the pending paths as far as they go without a character, and reports whether one matches.
func (a *regexpAutomaton) follow(holds syntax.EmptyOp) bool {
	a.step++
	for a.waiting = a.waiting[:0]; len(a.pending) > 0; {
		path := a.pending[len(a.pending)-1]
		a.pending = a.pending[:len(a.pending)-1]
		if a.reached[path] == a.step {
			continue
		}
		a.reached[path] = a.step
		in := &a.program.Inst[path/2]
		next := regexpPath(2*in.Out) | path&hollow
		switch in.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstFail:
		case syntax.InstNop:
			a.pending = append(a.pending, next)
		case syntax.InstAlt:
			a.pending = append(a.pending, next, regexpPath(2*in.Arg)|path&hollow)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(in.Arg)&^holds == 0 {
				a.pending = append(a.pending, next)
			}
		case syntax.InstCapture:
			if entering := in.Arg%2 == 0; entering {
				a.pending = append(a.pending, next|hollow)
			} else if path&hollow == 0 {
				a.pending = append(a.pending, next)
			}
		default:
			a.waiting = append(a.waiting, uint32(path/2))
		}
	}
	return false
}
