package plan

// The formulas are those that EXPLAINSCORE spells out. Products are wrapped in float64() so that they are never fused.

import (
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/understudy-db/understudy/internal/wide"
)

// A Scorer is a way to score matches.
type Scorer uint8

// The scorers.
const (
	BM25Std Scorer = iota
	BM25StdNorm
	BM25StdTanh
	BM25
	TFIDF
	TFIDFDocNorm
	DisMax
	DocScore
	Hamming
)

var scorerNames = [...]string{"BM25STD", "BM25STD.NORM", "BM25STD.TANH", "BM25", "TFIDF", "TFIDF.DOCNORM", "DISMAX", "DOCSCORE", "HAMMING"}

// ScorerNamed finds a scorer by its name, which must be in upper case.
func ScorerNamed(name string) (Scorer, bool) {
	for i := range scorerNames {
		if scorerNames[i] == name {
			return Scorer(i), true
		}
	}
	return 0, false
}

// BM25's constants, which Redis holds in single precision.
const (
	k1         = float64(float32(1.2))
	standardB  = 0.75
	classicB   = 0.5
	saturation = k1 + 1
)

// An Explanation says how a score, or a part of one, came about. Methods do nothing to a nil one.
type Explanation struct {
	Text  string
	Parts []*Explanation
}

// Size is about the bytes that an explanation takes. A nil one has none.
func (e *Explanation) Size() int {
	if e == nil {
		return 0
	}
	return e.size()
}

func (e *Explanation) size() int {
	const fixed = 56
	size := fixed + len(e.Text)
	for _, part := range e.Parts {
		size += part.Size()
	}
	return size
}

func (e *Explanation) part() *Explanation {
	if e == nil {
		return nil
	}
	e.Parts = append(e.Parts, new(Explanation))
	return e.Parts[len(e.Parts)-1]
}

// say is called only if e is not nil, so that a plain score does not pay for its arguments.
func (e *Explanation) say(format string, args ...any) {
	e.Text = strings.NewReplacer(" NaN", " -nan", "(NaN", "(-nan", "+Inf", "inf").Replace(fmt.Sprintf(format, args...))
}

// Score returns the current match's score, and explains it in e unless that is nil.
// For BM25STD.NORM it is the score before Normalize.
func (p *Plan) Score(e *Explanation) float64 {
	if p.replay != nil {
		return p.replay[0].score
	}
	switch p.options.Scorer {
	case BM25StdTanh:
		raw := p.bm25Std(e.part())
		if e != nil {
			e.say("Final Normalized BM25 : tanh(stretch factor 1/%d * Final BM25 %.2f)", p.options.TanhFactor, raw)
		}
		return tanh(1 / float64(p.options.TanhFactor) * raw)
	case BM25:
		return p.bm25(e)
	case TFIDF, TFIDFDocNorm:
		return p.tfidf(e)
	case DisMax:
		return p.sum(p.scored, e)
	case DocScore:
		score := float64(p.index.Measures(p.Doc).Score)
		if e != nil {
			e.say("Document's score is %.2f", score)
		}
		return score
	case Hamming:
		return p.hamming(e)
	}
	return p.bm25Std(e)
}

// Normalize finishes a score of BM25STD.NORM, given the highest of all the matches' scores.
func Normalize(score, highest float64, e *Explanation) float64 {
	normal := score
	if highest != 0 {
		normal /= highest
	}
	if e != nil {
		e.say("Final BM25STD.NORM: %.2f = Original Score: %.2f / Max Score: %.2f", normal, score, highest)
	}
	return normal
}

func (p *Plan) bm25Std(e *Explanation) float64 {
	words, score := p.sum(p.scored, e.part()), float64(p.index.Measures(p.Doc).Score)
	if e != nil {
		e.say("Final BM25 : words BM25 %.2f * document score %.2f", words, score)
	}
	return score * words
}

func (p *Plan) bm25(e *Explanation) float64 {
	words, score := p.sum(p.scored, e.part()), float64(p.index.Measures(p.Doc).Score)
	if score*words < p.Floor {
		if e != nil {
			e.say("BM25 score of %.2f is smaller than minimum score %.2f", words, score*words)
		}
		return 0
	}
	spread := p.spread()
	if e != nil {
		e.say("Final BM25 : words BM25 %.2f * document score %.2f / slop %d", words, score, spread)
	}
	return score * words / float64(spread)
}

func (p *Plan) tfidf(e *Explanation) float64 {
	m := p.index.Measures(p.Doc)
	norm, ifZero := m.MaxFrequency, "Document max frequency is 0"
	if p.options.Scorer == TFIDFDocNorm {
		norm, ifZero = m.Length, "Document length is 0"
	}
	if m.Score == 0 {
		norm, ifZero = 0, "Document score is 0"
	}
	if norm == 0 {
		if e != nil {
			e.Text = ifZero
		}
		return 0
	}
	words := p.sum(p.scored, e.part())
	score := float64(m.Score) * words / float64(norm)
	if score < p.Floor {
		if e != nil {
			e.say("TFIDF score of %.2f is smaller than minimum score %.2f", score, p.Floor)
		}
		return 0
	}
	spread := p.spread()
	if e != nil {
		e.say("Final TFIDF : words TFIDF %.2f * document score %.2f / norm %d / slop %d", words, m.Score, norm, spread)
	}
	return score / float64(spread)
}

func (p *Plan) hamming(e *Explanation) float64 {
	payload, count := p.index.Payload(p.Doc), 0
	if len(payload) == 0 || len(payload) != len(p.options.Payload) {
		if e != nil {
			e.Text = "Payloads provided to scorer vary in length"
		}
		return 0
	}
	for i, b := range payload {
		count += bits.OnesCount8(b ^ p.options.Payload[i])
	}
	score := 1 / float64(count+1)
	if e != nil {
		e.say("String length is %d. Bit count is %d. Result is (1 / count + 1) = %.2f", len(payload), count, score)
	}
	return score
}

// sum returns what a node that has just matched adds to the score.
func (p *Plan) sum(n *node, e *Explanation) float64 {
	if n.kind == option {
		n = p.present(n)
	}
	if n.filter != nil && p.options.Scorer == DisMax {
		return p.sum(n.children[1], e)
	}
	if n.kind != intersection && n.kind != union {
		return p.leaf(n, e)
	}
	total, scorer := 0.0, p.options.Scorer
	for _, part := range n.parts() {
		if score := p.sum(part, e.part()); scorer == DisMax && n.kind == union {
			total = max(total, score)
		} else {
			total += score
		}
	}
	switch {
	case e == nil:
	case scorer == DisMax:
		e.say("%.2f = Weight %.2f * children DISMAX %.2f", n.weight*total, n.weight, total)
	case scorer == TFIDF || scorer == TFIDFDocNorm:
		e.say("(Weight %.2f * total children TFIDF %.2f)", n.weight, total)
	default:
		e.say("(Weight %.2f * children BM25 %.2f)", n.weight, total)
	}
	return float64(n.weight * total)
}

func (p *Plan) leaf(n *node, e *Explanation) float64 {
	if n.kind == word {
		n.frequency = n.reader.Frequency()
	}
	switch p.options.Scorer {
	case BM25:
		return p.bm25Leaf(n, e)
	case TFIDF, TFIDFDocNorm:
		return p.tfidfLeaf(n, e)
	case DisMax:
		score := float64(n.weight * float64(n.frequency))
		if e != nil {
			e.say("DISMAX %.2f = Weight %.2f * Frequency %d", score, n.weight, n.frequency)
		}
		return score
	}
	return p.bm25StdLeaf(n, e)
}

func (n *node) isTerm() bool { return n.kind == word || n.kind == tag }

// A knownScore spares two divisions, since many documents are alike in what BM25STD sees of them.
type knownScore struct {
	leaf              *node
	frequency, length uint32
	score             float64
}

func (p *Plan) bm25StdLeaf(n *node, e *Explanation) float64 {
	switch {
	case n.idf != 0:
	case n.isTerm():
		docs := float64(n.estimate)
		n.idf = wide.Log(1 + (float64(p.index.Len())-docs+0.5)/(docs+0.5)).Hi
	case n.kind != numbers && n.frequency != 0 && n.weight != 0:
		n.idf = 1
	default:
		if e != nil {
			e.Text = "Irrelevant token -> score is 0"
		}
		return 0
	}
	f, length := float64(n.frequency), p.index.Measures(p.Doc).Length
	known := &p.known[(length+37*n.frequency+uint32(n.estimate))%uint32(len(p.known))]
	if known.leaf != n || known.frequency != n.frequency || known.length != length {
		// Where no document has any text, this is NaN, as in Redis.
		relative := float64(float32(standardB)*float32(length)) / p.averageLength
		*known = knownScore{n, n.frequency, length, n.weight * n.idf * f * saturation / (f + float64(k1*(1-standardB+relative)))}
	}
	score := known.score
	if e != nil {
		name := "*"
		if n.isTerm() {
			name = string(n.name)
		}
		e.say("%s: (%.2f = Weight %.2f * IDF %.2f * (F %.2f * (k1 1.2 + 1)) / (F %.2f + k1 1.2 * (1 - b 0.75 + b 0.75 * Doc Len %d / Average Doc Len %.2f)))",
			name, score, n.weight, n.idf, f, f, length, p.averageLength)
	}
	return score
}

// classicIDF is the whole part of the binary logarithm of how rare a term is.
func (p *Plan) classicIDF(n *node) float64 {
	return float64(bits.Len(uint(1+(p.index.Len()+1)/n.estimate)) - 1)
}

func (p *Plan) bm25Leaf(n *node, e *Explanation) float64 {
	f := float64(n.frequency)
	divisor := f + float64(k1*(1-classicB+float64(classicB*p.averageLength)))
	const divisorText = "(F %d + k1 1.2 * (1 - b 0.5 + b 0.5 * Average Len %.2f))"
	switch {
	case n.isTerm():
		idf := p.classicIDF(n)
		score := n.weight * idf * f / divisor
		if e != nil {
			e.say("(%.2f = Weight %.2f * IDF %.2f * F %d / "+divisorText+")", score, n.weight, idf, n.frequency, n.frequency, p.averageLength)
		}
		return score
	case f != 0:
		score := n.weight * f / divisor
		if e != nil {
			e.say("(%.2f = Weight %.2f * F %d / "+divisorText+")", score, n.weight, n.frequency, n.frequency, p.averageLength)
		}
		return score
	case e != nil:
		e.Text = "Frequency 0 -> value 0"
	}
	return 0
}

func (p *Plan) tfidfLeaf(n *node, e *Explanation) float64 {
	score := float64(n.weight * float64(n.frequency))
	if !n.isTerm() {
		if e != nil {
			e.say("(TFIDF %.2f = Weight %.2f * Frequency %d)", score, n.weight, n.frequency)
		}
		return score
	}
	idf := p.classicIDF(n)
	if score = float64(score * idf); e != nil {
		e.say("(TFIDF %.2f = Weight %.2f * TF %d * IDF %.2f)", score, n.weight, n.frequency, idf)
	}
	return score
}

// tanh goes by way of expm1, as the C library's does, and so rounds as that does.
func tanh(x float64) float64 {
	switch {
	case x < 0:
		return -tanh(-x)
	case x >= 22:
		return 1
	case x >= 1:
		return 1 - 2/(math.Expm1(2*x)+2)
	case x == 0:
		return 0
	}
	t := math.Expm1(-2 * x)
	return -t / (t + 2)
}
