package bloom

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// A growth is the budget of one command that adds items. The server counts a filter's new layers
// only when the command ends, so each layer asks for itself and those that came before it.
type growth struct {
	c     *call
	taken int
}

// Each server has one, so that adding makes no garbage.
var growths = engine.NewLocal[growth]()

func beginGrowth(c *call) *growth {
	g := growths.Of(c.Engine)
	*g = growth{c: c}
	return g
}

// end lets go of the call, and so of its client.
func (g *growth) end() { g.c = nil }

// Reserve is for paged.Budget.
func (g *growth) Reserve(n int) error {
	total := g.taken + min(n, math.MaxInt-g.taken)
	err := g.c.Reserve(total)
	if err == nil {
		g.taken = total
	}
	return err
}
