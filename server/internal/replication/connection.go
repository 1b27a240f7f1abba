package replication

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/storage"
)

const readBuffer = 16 << 10

// A connection is one of a link's. Its methods take the lock themselves, but for those of engine.Peer.
type connection struct {
	link    *link
	config  *config.Config // as it was when the connection began
	address config.Endpoint
	ctx     context.Context
	cancel  context.CancelFunc
	conn    net.Conn
	in      *bufio.Reader
	ackNow  signal
	acking  sync.WaitGroup

	neighbour *Neighbour
	seat      *engine.Client // this connection, as the neighbour sees it
}

func (c *connection) open(conn net.Conn) {
	c.conn, c.in = conn, bufio.NewReaderSize(c, readBuffer)
	context.AfterFunc(c.ctx, func() { _ = conn.SetDeadline(time.Unix(1, 0)) }) // it fails only if closed
}

func (c *connection) close() {
	c.cancel()
	if c.conn != nil {
		_ = c.conn.Close() // nothing written to it matters any more
	}
	c.acking.Wait()
}

// arm sets a deadline for I/O. Looking at the context only afterwards leaves no moment at which its end is missed.
func (c *connection) arm(setDeadline func(time.Time) error) error {
	var err error
	if c.neighbour == nil {
		err = setDeadline(time.Now().Add(c.config.ReplTimeout.Duration()))
	}
	return cmp.Or(c.ctx.Err(), err)
}

func (c *connection) Read(p []byte) (int, error) {
	if err := c.arm(c.conn.SetReadDeadline); err != nil {
		return 0, err
	}
	n, err := c.conn.Read(p)
	c.link.node.e.Stats.ReceivedFromPrimary.Add(int64(n))
	return n, err
}

func (c *connection) send(name string, args ...string) error {
	request := make([][]byte, len(args))
	for i, arg := range args {
		request[i] = []byte(arg)
	}
	err := c.arm(c.conn.SetWriteDeadline)
	if err == nil {
		_, err = c.conn.Write(storage.AppendCommand(nil, name, request...))
	}
	return err
}

// line skips the empty lines with which a primary shows that it is still preparing.
func (c *connection) line() (string, error) {
	for {
		line, err := c.in.ReadSlice('\n')
		if text := strings.TrimRight(string(line), "\r\n"); text != "" || err != nil {
			return text, err
		}
	}
}

// ask returns the reply to a request; an error reply is an engine.Error.
func (c *connection) ask(name string, args ...string) (string, error) {
	if err := c.send(name, args...); err != nil {
		return "", err
	}
	line, err := c.line()
	if refusal, refused := strings.CutPrefix(line, "-"); refused && err == nil {
		err = fmt.Errorf("%s: %w", name, engine.Error(refusal))
	}
	return line, err
}

func (c *connection) dial() error {
	plain := &net.Dialer{Timeout: c.config.ReplTimeout.Duration()}
	if source := c.config.BindSourceAddr; source != "" {
		var err error
		if plain.LocalAddr, err = net.ResolveTCPAddr("tcp", net.JoinHostPort(source, "0")); err != nil {
			return fmt.Errorf("bind-source-addr: %w", err)
		}
	}
	dial := plain.DialContext
	if c.config.TLS.Replication {
		conf, err := c.config.ClientTLS()
		if err != nil {
			return err
		}
		dial = (&tls.Dialer{NetDialer: plain, Config: conf}).DialContext
	}
	conn, err := dial(c.ctx, "tcp", c.link.primary.String())
	if err == nil {
		c.open(conn)
	}
	return err
}

// handshake asks a primary over the network.
func (c *connection) handshake(req Request) (offer, error) {
	if err := c.dial(); err != nil {
		return offer{}, err
	}
	if err := c.introduce(); err != nil {
		return offer{}, err
	}
	args := []string{req.ID, strconv.FormatInt(req.Next, 10)}
	if req.Failover {
		args = append(args, "FAILOVER")
	}
	reply, err := c.ask("PSYNC", args...)
	if err != nil {
		return offer{}, err
	}
	switch words := strings.Fields(reply); {
	case reply == "+CONTINUE" && req.Next > 0:
		return offer{}, nil
	case len(words) == 2 && words[0] == "+CONTINUE" && isID(words[1]) && req.Next > 0:
		return offer{id: words[1]}, nil
	case len(words) == 3 && words[0] == "+FULLRESYNC" && isID(words[1]):
		if offset, err := strconv.ParseUint(words[2], 10, 62); err == nil {
			return c.receive(offer{id: words[1], offset: int64(offset)})
		}
	}
	return offer{}, fmt.Errorf("unexpected reply to PSYNC: %.64q", reply)
}

func (c *connection) introduce() error {
	cfg := c.config
	if cfg.MasterAuth != "" {
		login := []string{cfg.MasterUser, cfg.MasterAuth}
		if cfg.MasterUser == "" {
			login = login[1:]
		}
		if _, err := c.ask("AUTH", login...); err != nil {
			return err
		}
	}
	self := c.announced()
	facts := []string{"listening-port", strconv.Itoa(self.Port), "capa", "eof", "capa", "psync2"}
	if self.Host != "" {
		facts = append(facts, "ip-address", self.Host)
	}
	// A primary that refuses these may still serve PSYNC.
	_, err := c.ask("REPLCONF", facts...)
	if errors.As(err, new(engine.Error)) {
		return nil
	}
	return err
}

func (c *connection) announced() config.Endpoint {
	cfg, port := c.config, c.config.Port
	if cfg.TLS.Replication {
		port = cmp.Or(cfg.TLS.Port, port)
	}
	return config.Endpoint{Host: cmp.Or(cfg.ReplicaAnnounceIP, c.address.Host), Port: cmp.Or(cfg.ReplicaAnnouncePort, c.address.Port, port)}
}

// receive reads the snapshot beside the data, which clients go on seeing until it is whole.
func (c *connection) receive(o offer) (offer, error) {
	l := c.link
	err := l.do(func() error {
		l.state, o.snapshot = "sync", storage.Of(l.node.e).NewLoader()
		return nil
	})
	if err != nil {
		return o, err
	}
	head, err := c.line()
	if err != nil {
		return o, err
	}
	mark, marked := strings.CutPrefix(head, "$EOF:")
	if !strings.HasPrefix(head, "$") {
		return o, fmt.Errorf("%.64q in place of a snapshot", head)
	}
	o.snapshot.Aux = func(name, value []byte) {
		if string(name) == "repl-stream-db" {
			o.db, _ = strconv.Atoi(string(value)) // 0 is where a stream begins
		}
	}
	size, err := o.snapshot.Read(c.in)
	whole := head == fmt.Sprint("$", size)
	if marked && err == nil {
		tail := make([]byte, len(mark))
		_, err = io.ReadFull(c.in, tail)
		whole = string(tail) == mark
	}
	switch {
	case err != nil:
		return o, fmt.Errorf("loading its snapshot: %w", err)
	case !whole:
		return o, errors.New("its snapshot does not end where it said")
	case o.db >= c.config.Databases:
		return o, fmt.Errorf("it is in database %d, but the databases setting is %d", o.db, c.config.Databases)
	}
	return o, nil
}

// Wake has nothing to send, so the client has ended.
func (c *connection) Wake()       { c.cancel() }
func (c *connection) Abort()      { c.cancel() }
func (c *connection) Local() bool { return false }

func (c *connection) Addrs() (remote, local string) {
	return c.conn.RemoteAddr().String(), c.conn.LocalAddr().String()
}
