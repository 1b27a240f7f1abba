package topology

import (
	"bytes"

	"github.com/understudy-db/understudy/server/internal/cluster"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// TEST CLUSTER <MOVE slot port [HALFWAY [key ...]] | FAILOVER port | STOP port | START port>
func TestCluster(c *call, n *cluster.Node) error {
	a, asker := &c.Args, c.Client
	var work func() error
	switch {
	case a.Flag("MOVE"):
		slot, to, halfway := takeSlot(a), takeNodeByPort(a, n), a.Flag("HALFWAY")
		var keys [][]byte
		for halfway && a.More() {
			keys = append(keys, bytes.Clone(a.Key()))
		}
		work = func() error { return to.Receive(slot, halfway, keys) }
	case a.Flag("FAILOVER"):
		work = takeNodeByPort(a, n).Failover
	case a.Flag("STOP"):
		node := takeNodeByPort(a, n)
		work = func() error { return node.Stop(asker) }
	case a.Flag("START"):
		work = takeNodeByPort(a, n).Start
	default:
		return c.SubcommandError()
	}
	if err := a.Done(); err != nil {
		return err
	}
	return handler.OffLock(c, work)
}

func takeNodeByPort(a *engine.Args, n *cluster.Node) *cluster.Node {
	port := a.Int()
	for _, node := range n.Topology.Nodes() {
		if node.HasPort(port) {
			return node
		}
	}
	a.Fail(engine.Errorf("ERR no node of this cluster has port %d", port))
	return nil
}
