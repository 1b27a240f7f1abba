package query

import (
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
)

// words reads an operand that is text: a term, a phrase, or a pattern of some kind.
func (p *parser) words() *Node {
	switch p.symbol {
	case stopWord:
		p.advance()
		return nil
	case word, numeral:
		if p.classic {
			return p.run(p.take(), false)
		}
		t := p.take()
		if t.symbol == numeral {
			return p.literal(t.text)
		} else if n := p.term(t); !p.isStopWord(n.Text) {
			return n
		}
		return nil
	case param:
		if !p.classic {
			n := p.term(p.take())
			_, problem := parseFloat(n.Text)
			n.verbatim = problem == nil
			return n
		}
	case quoted:
		return p.phrase(p.take().text)
	case '"':
		return p.classicPhrase()
	case prefixed, suffixed, infixed, pattern:
		t := p.take()
		n := p.affix(t)
		if t.symbol == pattern {
			n.Text = unescapePattern(n.Text)
		} else if t.named {
			n.Text = fold(n.Text)
		}
		return n
	case '%':
		return p.fuzzy()
	}
	p.unexpected()
	return nil
}

// value returns a token's text, or the value of the parameter that it names. If there is none, n is at fault.
func (p *parser) value(t token, n *Node) string {
	if !t.named {
		return t.text
	}
	value, err := p.param(t.text)
	n.blame(err)
	return value
}

func (p *parser) param(name string) (string, error) {
	value, err := p.options.Params.Find(name)
	if p.substituted += len(value); p.substituted > MaxSubstituted {
		p.fail(failure.LimitOver.Errorf("Query uses more than %d bytes of parameters", MaxSubstituted))
		return "", p.err
	}
	return value, err
}

// blame keeps a node's first fault, which is reported only if the query is well formed and the node stays in it.
func (n *Node) blame(err error) {
	if n.fault == nil {
		n.fault = err
	}
}

func (p *parser) term(t token) *Node {
	n := p.node(Term)
	n.Text = fold(p.value(t, n))
	return n
}

// literal returns a term that is not expanded.
func (p *parser) literal(term string) *Node {
	n := p.node(Term)
	n.Text, n.verbatim = term, true
	return n
}

func (p *parser) atTerm() bool {
	return p.symbol == word || p.symbol == numeral || p.symbol == quoted
}

// takeTerm reads a word, a number, text in quotes, or from the second dialect on a parameter.
func (p *parser) takeTerm() token {
	if !p.atTerm() && (p.symbol != param || p.classic) {
		p.unexpected()
	}
	return p.take()
}

// run reads the words that follow one in the first dialect, where they bind before any operator.
// Only the second may be a number, unless they are enclosed in quotes or braces, where stop words may also follow.
func (p *parser) run(first token, enclosed bool) *Node {
	if !p.atTerm() {
		return p.term(first)
	}
	n := p.node(Intersect, p.term(first), p.term(p.take()))
	for p.symbol == word || enclosed && (p.symbol == numeral || p.symbol == stopWord) {
		if t := p.take(); t.symbol != stopWord {
			n.Children = append(n.Children, p.term(t))
		}
	}
	return n
}

func (p *parser) classicPhrase() *Node {
	p.advance()
	if !p.classic { // where a quote is a token only if it is never closed
		p.accept(param)
		p.unexpected()
		return nil
	}
	n := p.run(p.takeTerm(), true)
	p.expect('"')
	n.Exact, n.verbatim = n.Kind == Intersect, true
	return n
}

func (p *parser) phrase(written string) *Node {
	if written == "" {
		return p.literal("")
	}
	n := p.node(Intersect)
	n.Exact, n.verbatim = true, true
	for start, i := 0, 0; i <= len(written) && p.err == nil; i++ {
		switch {
		case i+1 < len(written) && written[i] == '\\':
			i++
		case i == len(written) || text.IsSeparator(written[i]) && written[i] != '$':
			if i > start {
				n.Children = append(n.Children, p.literal(fold(written[start:i])))
				p.count()
			}
			start = i + 1
		}
	}
	return n
}

// affix makes the node of a token with stars, or of a wildcard pattern.
func (p *parser) affix(t token) *Node {
	n := p.node(Prefix + Kind(t.symbol-prefixed))
	if n.Text = p.value(t, n); !t.named && t.symbol != pattern && strings.Contains(n.Text, `\`) {
		n.Text = strings.TrimSuffix(unescapeWord(n.Text+"*"), "*") // a backslash at its end goes too
	}
	return n
}

func (p *parser) fuzzy() *Node {
	distance := 0
	for distance < 3 && p.accept('%') {
		distance++
	}
	if p.symbol == stopWord {
		p.symbol = word
	}
	n := p.term(p.takeTerm())
	n.Kind, n.Distance = Fuzzy, distance
	for range distance {
		p.expect('%')
	}
	return n
}
