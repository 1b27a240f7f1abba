package server

import (
	"os"
	"path/filepath"
	"strconv"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/storage"
)

// A home is where one member of a group keeps its files.
type home struct {
	folder     string
	succession *storage.Succession
}

// homes makes a folder for each of n members, or returns nil if they keep no files. Every start has the first
// roles, so a member that starts as a primary trades folders with whichever was the primary last.
func (g *group) homes(cfg *config.Config, n int) ([]home, error) {
	if !cfg.Persistent() {
		return nil, nil
	}
	prefix, err := filepath.Abs(cfg.Path(g.folder + "node-"))
	if err != nil {
		return nil, err
	}
	own := func(i int) string { return prefix + strconv.Itoa(i) }
	candidates := map[int][]string{}
	for i := range maxGroup { // an earlier start may have had more replicas
		first := g.firstPrimary(i)
		candidates[first] = append(candidates[first], own(i))
	}
	homes := make([]home, n)
	for i := range homes {
		h, first := &homes[i], g.firstPrimary(i)
		if i == first {
			if h.succession, err = storage.ReadSuccession(candidates[i]); err != nil {
				return nil, err
			}
			h.folder = h.succession.Folder()
		} else if *h = (home{own(i), homes[first].succession}); h.folder == homes[first].folder {
			h.folder = own(first)
		}
		if err := os.MkdirAll(h.folder, 0o755); err != nil {
			return nil, err
		}
	}
	return homes, nil
}
