package suggestion

import (
	"unicode"

	"github.com/understudy-db/understudy/internal/levenshtein"
)

// Near returns the strings that, in lower case, Redis takes to be within the limit of a word. It also counts the nodes that it visited.
func (t *Trie) Near(word *levenshtein.Word) (found []string, visited int) {
	var visit func(n node, path []byte, row levenshtein.Row)
	visit = func(n node, path []byte, row levenshtein.Row) {
		visited++
		label, wasNear := n.label(), false
		for i := 0; i < len(label); {
			var c rune
			c, i = letterAt(label, i)
			_, wasNear = word.Distance(&row)
			if row = word.Next(&row, unicode.ToLower(c)); !row.Alive {
				return
			}
		}
		path = append(path, label...)
		if _, near := word.Distance(&row); n.entry && (near || wasNear) { // see levenshtein.Matcher
			found = append(found, string(path))
		}
		for _, e := range n.children {
			visit(t.child(&n, e), path, row)
		}
	}
	if t.entries > 0 {
		visit(*t.at(0), make([]byte, 0, 64), word.Start())
	}
	return found, visited
}
