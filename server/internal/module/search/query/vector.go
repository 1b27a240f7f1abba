package query

import (
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

// knn reads [KNN k @field $blob name value ... AS alias], and any attributes. It must end the query.
func (p *parser) knn(filter *Node) *Node {
	n, s := p.node(Vector), &Similarity{}
	if n.Similarity, p.nearest = s, n; filter != nil {
		n.Children = []*Node{filter}
	}
	p.expect('[')
	verb := p.takeName()
	if p.symbol != param && (p.symbol != numeral || skipDigits(p.text, 0) < len(p.text)) {
		p.unexpected()
	}
	k := p.take()
	m := p.fieldAlone()
	blob := p.expect(param)
	p.bind(n, m, schema.Vector)
	if !strings.EqualFold(verb.text, "KNN") {
		p.failAt("Syntax error: Expecting Vector Similarity command", verb)
	}

	s.Blob, s.BlobName = p.value(blob, n), blob.text
	count := p.value(k, n)
	if value, ok := parseInteger(count); ok && value >= 0 {
		s.K = value
	} else if k.named {
		n.blame(notNumeric(count, k.text))
	}
	var alias token
	for alias.symbol == end && p.symbol != ']' && p.err == nil {
		if p.symbol == word && strings.EqualFold(p.text, "AS") {
			p.advance()
			alias = p.takeTerm()
			s.Yield = p.value(alias, n)
		} else {
			s.Tuning = append(s.Tuning, Attribute{p.takeName().text, p.value(p.takeTerm(), n)})
		}
	}
	p.expect(']')
	if p.accept(arrow) {
		attributes := p.attributes()
		p.expect(end)
		for _, a := range attributes {
			if alias.symbol != end && strings.EqualFold(a.Name, "yield_distance_as") {
				p.minor = failure.FieldDup.Errorf("Distance field was specified twice for vector query: %s and %s", s.Yield, a.Value)
			}
		}
		p.apply(n, attributes)
	}
	if s.Yield == "" && alias.symbol == end {
		s.Yield = "__" + m.text + "_score"
	}
	return n
}

// takeName reads a word, which may be in quotes.
func (p *parser) takeName() token {
	if p.symbol != word && p.symbol != quoted {
		p.unexpected()
	}
	return p.take()
}

// vectorRange reads the rest of @field:[VECTOR_RANGE radius $blob].
func (p *parser) vectorRange(m modifier, verb token, radius quantity) *Node {
	blob := p.expect(param)
	if !strings.EqualFold(verb.text, "VECTOR_RANGE") {
		p.failAt("Syntax error: expecting vector similarity range command", verb)
	}
	p.expect(']')
	n := p.node(Vector)
	n.Similarity = &Similarity{ByRadius: true, Blob: p.value(blob, n), BlobName: blob.text, Radius: p.number(radius, n)}
	return p.bind(n, m, schema.Vector)
}

// tune applies an attribute that only a Vector has, and reports whether it is one.
func (s *Similarity) tune(name string, a Attribute) (bool, error) {
	switch name {
	case "yield_distance_as":
		s.Yield = a.Value
	case "ef_runtime", "epsilon", "hybrid_policy", "batch_size", "rerank":
		s.Tuning = append(s.Tuning, a)
	case "shard_k_ratio": // it lets shards return fewer than K, which they never need to here
		ratio, problem := parseFloat(a.Value)
		if problem != nil {
			return true, failure.QueryBad.Errorf("Invalid shard k ratio value '%s'", a.Value)
		} else if ratio <= 0 || ratio > 1 {
			return true, failure.QueryBad.Errorf("Invalid shard k ratio value: Shard k ratio must be greater than 0 and at most 1 (got %s)",
				appendFloat(nil, ratio, 'g'))
		}
	default:
		return false, nil
	}
	return true, nil
}
