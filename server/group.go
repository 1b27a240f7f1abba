package server

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// maxGroup bounds the servers of a cluster or a replica set.
const maxGroup = 256

// A group is several servers that start and close together, and share a clock, resets and snapshots.
// Its exported methods are promoted to the public types that embed it.
type group struct {
	members   []*Server
	addresses []config.Endpoint // of each member, as clients are told
	control   control.Group
	settings  settings     // that it started from, for its forks
	running   atomic.Int32 // members that have not closed
	folder    string       // begins the name of each member's folder
	// firstPrimary gives the member that starts as the primary of member i, which may be i itself.
	firstPrimary func(i int) int
}

// start starts n servers from the same options, each with ports and files of its own. adapt has the last word on
// the settings of each. Their clients wait until open, so that none meets half a group. After an error none is running.
func (g *group) start(n int, opts []Option, adapt func(i int, set *settings)) error {
	common, err := gather(opts)
	if err != nil {
		return err
	}
	return g.startFrom(common, n, n, adapt)
}

// startFrom is start for options that have been gathered. Only the first so many housed servers get a folder.
func (g *group) startFrom(common settings, n, housed int, adapt func(i int, set *settings)) error {
	homes, err := g.homes(common.config, housed)
	if err != nil {
		return err
	}
	g.control.Members, g.control.Port = g.engines, func(i int) int { return g.addresses[i].Port }
	g.settings = common
	for i := range n {
		set := common
		set.config, set.group = common.config.Clone(), &g.control
		if from := common.origin; from != nil {
			set.config, set.seed, set.parent = from.seeds[i].Config, from.seeds[i], from.parents[i]
		}
		var s *Server
		if err = g.separate(set.config, i); err == nil {
			if i < len(homes) {
				set.config.Dir, set.succession = homes[i].folder, homes[i].succession
			}
			adapt(i, &set)
			s, err = start(set)
		}
		if err != nil {
			g.Close()
			return err
		}
		g.members, s.group = append(g.members, s), g
		g.running.Add(1)
	}
	return nil
}

const forming = "forming"

// enlist makes a starting server wait for the rest of its group. It needs the engine's lock.
func enlist(e *engine.Engine, g *control.Group) {
	control.Of(e).Join(g)
	e.Pauses.Begin(forming, engine.PauseAll, math.MaxInt64)
}

// open lets clients in.
func (g *group) open() {
	g.control.Record.Clear() // how the members took their roles is no news
	for _, e := range g.engines() {
		e.Do(func() { e.Pauses.End(forming) })
	}
}

// separate gives member i the i-th port after each given one, its own seed, log and socket.
func (g *group) separate(cfg *config.Config, i int) error {
	for _, port := range []*int{&cfg.Port, &cfg.TLS.Port, &cfg.ClusterAnnouncePort, &cfg.ClusterAnnounceTLSPort} {
		if *port == 0 {
			continue
		}
		if *port += i; *port > math.MaxUint16 {
			return fmt.Errorf("each server takes the next port, and there is no port %d", *port)
		}
	}
	if i > 0 {
		cfg.Seed, cfg.PidFile = rand.NewPCG(cfg.Seed, uint64(i)).Uint64(), ""
	}
	cfg.File = ""
	if err := anchor(cfg); err != nil {
		return err
	}
	for _, file := range []*string{&cfg.LogFile, &cfg.UnixSocket} {
		if i > 0 && *file != "" {
			*file += "." + strconv.Itoa(i)
		}
	}
	return nil
}

// anchor lets the names that are relative to dir keep their meaning although dir changes.
func anchor(cfg *config.Config) (err error) {
	tls := &cfg.TLS
	for _, file := range []*string{&cfg.LogFile, &cfg.UnixSocket, &cfg.PidFile, &cfg.ACLFile,
		&tls.CertFile, &tls.KeyFile, &tls.ClientCertFile, &tls.ClientKeyFile, &tls.CACertFile, &tls.CACertDir} {
		if *file != "" && err == nil {
			*file, err = filepath.Abs(cfg.Path(*file))
		}
	}
	return err
}

func (g *group) engines() []*engine.Engine {
	engines := make([]*engine.Engine, len(g.members))
	for i, s := range g.members {
		engines[i] = s.engine
	}
	return engines
}

// serveTest closes the group when a test ends, and fails the test as Run does.
func (g *group) serveTest(t TB) {
	for _, s := range g.members {
		s.serveTest(t)
	}
}

// everywhere goes through any member that has not closed.
func (g *group) everywhere(apply func(*control.Panel) error) error {
	err := error(engine.ErrClosed)
	for i := 0; i < len(g.members) && err == engine.ErrClosed; i++ {
		err = g.members[i].everywhere(apply)
	}
	return err
}

// Nodes lists the servers, in an order that never changes.
func (g *group) Nodes() []*Server { return slices.Clone(g.members) }

// Dial opens an in-memory connection to the node that has the address's port. It fits the Dialer
// of go-redis's ClusterOptions and FailoverOptions.
func (g *group) Dial(ctx context.Context, network, addr string) (net.Conn, error) {
	for i, address := range g.addresses {
		if strings.HasSuffix(addr, ":"+strconv.Itoa(address.Port)) {
			return g.members[i].Dial(ctx, network, addr)
		}
	}
	return nil, fmt.Errorf("understudy: no node is at %s", addr)
}

// Advance is [Server.Advance] on every node.
func (g *group) Advance(d time.Duration) {
	must(g.everywhere(func(p *control.Panel) error { return p.Advance(d) }))
}

// SetTime is [Server.SetTime] on every node.
func (g *group) SetTime(t time.Time) {
	must(g.everywhere(func(p *control.Panel) error { return p.SetTime(t) }))
}

// Freeze is [Server.Freeze] on every node.
func (g *group) Freeze() { must(g.everywhere((*control.Panel).Freeze)) }

// Resume is [Server.Resume] on every node.
func (g *group) Resume() { must(g.everywhere((*control.Panel).Resume)) }

// Reset is [Server.Reset] on every node. In a cluster, it gives each the part that it started with.
func (g *group) Reset() error {
	return g.everywhere(func(p *control.Panel) error { return p.Reset(nil) })
}

// Snapshot is [Server.Snapshot] on every node. In a cluster, it records the part that each has.
func (g *group) Snapshot(name string) error {
	return g.everywhere(func(p *control.Panel) error { return p.Snapshot(name) })
}

// Restore is [Server.Restore] on every node.
func (g *group) Restore(name string) error {
	return g.everywhere(func(p *control.Panel) error { return p.Restore(name, nil) })
}

// Close closes every node. It may be called more than once.
func (g *group) Close() {
	for _, s := range slices.Backward(g.members) {
		s.Close()
	}
}
