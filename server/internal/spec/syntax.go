package spec

import (
	"fmt"
	"strings"
)

// Arg is one node of a command's syntax, as COMMAND DOCS describes it.
type Arg struct {
	Name          string
	Display       string // what a hint shows for the value
	Type          ArgType
	Token         string // the word that comes first, if HasToken
	HasToken      bool
	KeySpec       int // for a key, the index of its KeySpec
	Since         Version
	Optional      bool
	Multiple      bool
	MultipleToken bool  // the token is repeated with each value
	Args          []Arg // the parts of a block, or the choices of a oneof
}

// ArgType is the kind of an Arg, spelt as in COMMAND DOCS.
type ArgType string

// The kinds of argument.
const (
	StringArg  ArgType = "string"
	IntegerArg ArgType = "integer"
	DoubleArg  ArgType = "double"
	KeyArg     ArgType = "key"
	PatternArg ArgType = "pattern"
	TimeArg    ArgType = "unix-time"
	TokenArg   ArgType = "pure-token"
	OneOfArg   ArgType = "oneof"
	BlockArg   ArgType = "block"
)

// ParseSyntax reads a row's syntax line, which is arguments between spaces:
//
//	member            a string; "key" alone is a key
//	count:int         also :float, :time, :pattern, :key, and :key1 for the second KeySpec
//	auth/password     named auth, shown as password
//	NX                a bare token, named nx; NX/other names it otherwise; '~' quotes an odd one
//	EX=seconds:int    a token and then a value, a block or a choice
//	data(field value) a block
//	order<ASC|DESC>   a choice
//	x...              repeated; x...! repeats its token too
//	x@6.2             added in Redis 6.2
//	[x]               optional
func ParseSyntax(syntax string) ([]Arg, error) {
	if syntax == "" {
		return nil, nil
	}
	p := syntaxParser{rest: syntax}
	args := p.list(" ")
	if p.failed || p.rest != "" {
		return nil, fmt.Errorf("bad syntax line %q before %q", syntax, p.rest)
	}
	return args, nil
}

type syntaxParser struct {
	rest   string
	failed bool
}

func (p *syntaxParser) accept(s string) (ok bool) {
	if !p.failed {
		p.rest, ok = strings.CutPrefix(p.rest, s)
	}
	return ok
}

func (p *syntaxParser) require(ok bool) { p.failed = p.failed || !ok }

// span takes the longest prefix made of the given characters.
func (p *syntaxParser) span(chars string) string {
	word := p.rest[:len(p.rest)-len(strings.TrimLeft(p.rest, chars))]
	p.require(word != "")
	p.rest = p.rest[len(word):]
	return word
}

func (p *syntaxParser) word() (word string, quoted bool) {
	if !p.accept("'") {
		return p.span("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"), false
	}
	word, p.rest, quoted = strings.Cut(p.rest, "'")
	p.require(quoted)
	return word, true
}

func (p *syntaxParser) list(separator string) []Arg {
	args := []Arg{p.arg()}
	for p.accept(separator) {
		args = append(args, p.arg())
	}
	return args
}

func (p *syntaxParser) arg() Arg {
	a := Arg{Optional: p.accept("[")}
	word, quoted := p.word()
	if a.HasToken = quoted || word != strings.ToLower(word); !a.HasToken {
		p.value(&a, word)
	} else if a.Token = word; p.accept("=") {
		name, _ := p.word()
		p.value(&a, name)
	} else {
		a.Type, a.Name = TokenArg, strings.ToLower(word)
		if p.accept("/") {
			a.Name, _ = p.word()
		}
		a.Display = a.Name
	}
	a.Multiple = p.accept("...")
	a.MultipleToken = a.Multiple && p.accept("!")
	if p.accept("@") {
		var ok bool
		a.Since, ok = ParseVersion(p.span("0123456789."))
		p.require(ok)
	}
	p.require(!a.Optional || p.accept("]"))
	return a
}

func (p *syntaxParser) value(a *Arg, name string) {
	a.Name = name
	switch {
	case p.accept("("):
		a.Type, a.Args = BlockArg, p.list(" ")
		p.require(p.accept(")"))
		return
	case p.accept("<"):
		a.Type, a.Args = OneOfArg, p.list("|")
		p.require(p.accept(">"))
		return
	}
	if a.Display = name; p.accept("/") {
		a.Display, _ = p.word()
	}
	kind := "string"
	if p.accept(":") {
		kind, _ = p.word()
	} else if name == "key" {
		kind = "key"
	}
	switch kind {
	case "string", "pattern", "key":
		a.Type = ArgType(kind)
	case "key1", "key2":
		a.Type, a.KeySpec = KeyArg, int(kind[3]-'0')
	case "int":
		a.Type = IntegerArg
	case "float":
		a.Type = DoubleArg
	case "time":
		a.Type = TimeArg
	default:
		p.failed = true
	}
}

// OptionSince gives the version that added an option to a command with this
// syntax line, or zero if the command always had it or has no such token.
// Only a line that dates some option is parsed.
func OptionSince(syntax, token string) Version {
	if !strings.Contains(syntax, "@") {
		return 0
	}
	args, _ := ParseSyntax(syntax) // a test parses every row's line
	since, _ := optionSince(args, token, 0)
	return since
}

// optionSince finds the earliest use of token; an option is no older than the group around it.
func optionSince(args []Arg, token string, outer Version) (since Version, found bool) {
	for _, a := range args {
		v, ok := max(outer, a.Since), a.HasToken && strings.EqualFold(a.Token, token)
		if !ok {
			v, ok = optionSince(a.Args, token, v)
		}
		if ok && (!found || v < since) {
			since, found = v, true
		}
	}
	return since, found
}

// AsOf returns the arguments that release v had, or nil if it had none.
func AsOf(args []Arg, v Version) (kept []Arg) {
	for _, a := range args {
		group := a.Args != nil
		if a.Args = AsOf(a.Args, v); a.Since <= v && group == (a.Args != nil) {
			kept = append(kept, a)
		}
	}
	return kept
}

// Usage spells arguments as Redis's manual does: "key [NX | XX] field [field ...]".
func Usage(args []Arg) string { return usage(args, " ") }

func usage(args []Arg, separator string) string {
	parts := make([]string, len(args))
	for i, a := range args {
		parts[i] = a.usage()
	}
	return strings.Join(parts, separator)
}

func (a Arg) usage() string {
	text, token := a.Display, a.Token
	switch a.Type {
	case TokenArg:
		if text, token = token, ""; text == "" {
			text = `""`
		}
	case BlockArg:
		text = usage(a.Args, " ")
	case OneOfArg:
		if text = usage(a.Args, " | "); !a.Optional || a.HasToken || a.Multiple {
			text = "<" + text + ">"
		}
	}
	if token != "" {
		token += " "
	}
	if a.MultipleToken {
		text += " [" + token + text + " ...]"
	} else if a.Multiple {
		text += " [" + text + " ...]"
	}
	if a.Optional {
		return "[" + token + text + "]"
	}
	return token + text
}
