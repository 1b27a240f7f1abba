package zset

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/packed"
)

// Load is Set for the members of a saved set, all of which seen has been shown. It is fastest when scores rise.
func (z *Set) Load(env *datatypes.Env, seen *packed.Filter, member []byte, score float64) bool {
	if z.large != nil || !seen.IsNew(member) || z.Len() >= env.ZsetMaxListpackEntries || len(member) > env.ZsetMaxListpackValue {
		return z.Set(env, member, score)
	}
	if z.Len() > 0 {
		if last, _ := z.small.Prev(z.small.End()); score <= unpackScore(last) {
			z.small.insert(member, score)
			return true
		}
	}
	var room [8]byte
	z.small.Push(member)
	z.small.Push(packScore(&room, score))
	return true
}
