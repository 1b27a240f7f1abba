package cluster

import (
	"cmp"
	"net/netip"

	"github.com/understudy-db/understudy/server/internal/clientinfo"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// busOffset is how far above its port Redis puts its bus. We name such a port, and open none.
const busOffset = 10000

// A card is what a node's settings say about its address.
type card struct {
	ip, hostname           string
	port, tlsPort, busPort int
}

// Announce shows the other nodes where this one listens.
func (n *Node) Announce() {
	cfg := n.e.Config
	c := &card{
		ip: cfg.ClusterAnnounceIP, hostname: cfg.ClusterAnnounceHostname,
		port: cmp.Or(cfg.ClusterAnnouncePort, cfg.Port), tlsPort: cmp.Or(cfg.ClusterAnnounceTLSPort, cfg.TLS.Port),
	}
	base := cmp.Or(c.port, c.tlsPort)
	if cfg.TLS.Cluster {
		base = cmp.Or(c.tlsPort, c.port)
	}
	c.busPort = cmp.Or(cfg.ClusterAnnounceBusPort, cfg.ClusterPort, (base+busOffset)&0xffff)
	n.card.Store(c)
}

// Port is the port that the node announces, or if it has no plain one its TLS port. It needs no lock.
func (n *Node) Port() int {
	c := n.card.Load()
	return cmp.Or(c.port, c.tlsPort)
}

// HasPort reports whether the node announces a port, plain or TLS. It needs no lock.
func (n *Node) HasPort(port int) bool {
	c := n.card.Load()
	return port != 0 && (port == c.port || port == c.tlsPort)
}

// An Address is where one client can reach a node.
type Address struct {
	IP, Hostname string
	Endpoint     string // one of those, as cluster-preferred-endpoint-type says
	Port         int    // PlainPort or TLSPort, like the client's own connection

	PlainPort, TLSPort, BusPort int
}

// AddressFor needs the lock of the client's engine. Unless an IP is announced, it gives the one that the
// client came to: all nodes listen on the same ones, and that one is known to work from where the client is.
func (n *Node) AddressFor(cl *engine.Client) Address {
	c, cfg := n.card.Load(), cl.Engine.Config
	a := Address{IP: cmp.Or(c.ip, "127.0.0.1"), Hostname: c.hostname, Port: n.Port(), PlainPort: c.port, TLSPort: c.tlsPort, BusPort: c.busPort}
	_, local := clientinfo.Addresses(cl)
	if reached, err := netip.ParseAddrPort(local); err == nil {
		a.IP = cmp.Or(c.ip, reached.Addr().Unmap().String())
	}
	if c.tlsPort != 0 && clientinfo.UsesTLS(cl) {
		a.Port = c.tlsPort
	}
	switch cfg.ClusterPreferredEndpointType {
	case config.EndpointIP:
		a.Endpoint = a.IP
	case config.EndpointHostname:
		a.Endpoint = cmp.Or(a.Hostname, "?")
	}
	return a
}
