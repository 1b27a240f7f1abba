package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/understudy-db/understudy/internal/errno"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/host"
)

// sockets are a server's listeners. Once it has started, the slices need the engine's lock.
type sockets struct {
	plain, secure, unix []net.Listener
	reserved            []func() // each lets go of a port that an outage keeps

	addr      atomic.Pointer[net.TCPAddr]
	tls       atomic.Pointer[tls.Config]
	keepAlive atomic.Int64 // a time.Duration
}

// open opens the configured sockets: all, or after an error none.
func (k *sockets) open(cfg *config.Config) error {
	if cfg.TLS.Enabled() {
		conf, err := cfg.ServerTLS()
		if err != nil {
			return err
		}
		k.tls.Store(conf)
	}
	err := k.openTCP(cfg)
	if err == nil && cfg.UnixSocket != "" {
		k.unix, err = listenUnix(cfg.Path(cfg.UnixSocket), cfg.UnixSocketPerm)
	}
	if err != nil {
		k.close()
		return err
	}
	k.keepAlive.Store(int64(cfg.TCPKeepalive.Duration()))
	return nil
}

// accept serves the sockets that have just been opened.
func (s *Server) accept() { s.serve(s.sockets.plain, s.sockets.secure, s.sockets.unix) }

func (s *Server) serve(groups ...[]net.Listener) {
	for _, l := range slices.Concat(groups...) {
		s.transport.Serve(l)
	}
}

// relisten follows CONFIG SET. Connections that are open stay so.
func (s *Server) relisten(next *config.Config, changes []config.Setting) error {
	k, now, conf := &s.sockets, s.engine.Config, s.sockets.tls.Load()
	// Setting any tls-* parameter reads the files again, which is how a certificate is renewed.
	i := slices.IndexFunc(changes, func(c config.Setting) bool { return strings.HasPrefix(strings.ToLower(c.Name), "tls-") })
	if i >= 0 && next.TLS.Enabled() {
		var err error
		if conf, err = next.ServerTLS(); err != nil {
			s.engine.Log.Warningf("Failed to configure TLS: %v", err)
			return config.SetFailed(strings.ToLower(changes[i].Name), errTLS)
		}
	}
	var name string
	cause := errPort
	switch {
	case next.Port != now.Port || next.PortAuto && !now.PortAuto:
		name = "port"
	case next.TLS.Port != now.TLS.Port || next.TLS.PortAuto && !now.TLS.PortAuto:
		name = "tls-port"
	case !slices.Equal(next.Bind, now.Bind):
		name, cause = "bind", errBind
	}
	before := k.tls.Swap(conf)
	if name != "" {
		k.closeTCP()
		err := k.openTCP(next)
		if err != nil {
			k.tls.Store(before)
			s.engine.Log.Warningf("%v", errors.Join(err, k.openTCP(now)))
		}
		if s.serve(k.plain, k.secure); err != nil {
			return config.SetFailed(name, cause)
		}
	}
	k.keepAlive.Store(int64(next.TCPKeepalive.Duration()))
	return nil
}

const (
	errTLS  config.Reason = "Unable to update TLS configuration. Check server logs."
	errPort config.Reason = "Unable to listen on this port. Check server logs."
	errBind config.Reason = "Failed to bind to specified addresses."
)

// openTCP opens port and tls-port, both or neither, and notes in cfg the ports that "auto" found.
func (k *sockets) openTCP(cfg *config.Config) (err error) {
	if cfg.Port != 0 || cfg.PortAuto {
		k.plain, err = k.bind(cfg.Bind, cfg.Port)
	}
	if err == nil && cfg.TLS.Listens() {
		k.secure, err = k.bind(cfg.Bind, cfg.TLS.Port)
	}
	if err != nil {
		k.closeTCP()
		return err
	}
	for i, l := range k.secure {
		k.secure[i] = tls.NewListener(l, &tls.Config{
			GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return k.tls.Load(), nil },
		})
	}
	addr := net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}
	if all := slices.Concat(k.plain, k.secure); len(all) > 0 {
		if addr = *all[0].Addr().(*net.TCPAddr); addr.IP.Equal(net.IPv4zero) {
			addr.IP = net.IPv4(127, 0, 0, 1)
		} else if addr.IP.IsUnspecified() {
			addr.IP = net.IPv6loopback
		}
	}
	if k.addr.Store(&addr); len(k.plain) > 0 {
		cfg.Port = addr.Port
	}
	if len(k.secure) > 0 {
		cfg.TLS.Port = k.secure[0].Addr().(*net.TCPAddr).Port
	}
	return nil
}

// bind listens on one port of each address; with port 0, on any that is free on them all.
func (k *sockets) bind(addresses []string, port int) (listeners []net.Listener, err error) {
	if host.InBubble() {
		return nil, errSocketInBubble
	}
	// A port that is free on the first address may be taken on another.
	for range 10 {
		if listeners, err = k.tryBind(addresses, port); port != 0 || errno.Of(err) != syscall.EADDRINUSE {
			break
		}
	}
	return listeners, err
}

var errSocketInBubble = errors.New("a socket would stop the clock of this testing/synctest bubble: " +
	`start the server with server.Config("port", "0") and no other socket, and connect through its Dial`)

// tryBind takes for port 0 whichever the first address is given.
func (k *sockets) tryBind(addresses []string, port int) ([]net.Listener, error) {
	options := net.ListenConfig{KeepAlive: -1}
	options.SetMultipathTCP(false)
	var listeners []net.Listener
	var skipped error
	for _, address := range addresses {
		name, optional := strings.CutPrefix(address, "-")
		network := "tcp4"
		if strings.Contains(name, ":") {
			network = "tcp6"
		}
		if name == "*" || name == "::*" {
			name = ""
		}
		l, err := options.Listen(context.Background(), network, net.JoinHostPort(name, strconv.Itoa(port)))
		if err == nil {
			listeners, port = append(listeners, tcpListener{l, k}), l.Addr().(*net.TCPAddr).Port
			continue
		}
		inUse := errno.Of(err) == syscall.EADDRINUSE
		skipped = &listenError{address, port, err}
		// As in Redis, an address of a family that the system lacks is optional too: old files bind ::1.
		if inUse || !optional && errno.Of(err) != syscall.EAFNOSUPPORT {
			closeAll(listeners)
			return nil, skipped
		}
	}
	if len(listeners) == 0 {
		return nil, skipped
	}
	return listeners, nil
}

// A listenError has the words that harnesses written for Redis look for before they try another port.
type listenError struct {
	address string
	port    int
	err     error
}

func (e *listenError) Unwrap() error { return e.err }

func (e *listenError) Error() string {
	text := fmt.Sprintf("Failed listening on port %d of %s: %v", e.port, strings.TrimPrefix(e.address, "-"), config.SystemReason(e.err))
	if errno.Of(e.err) == syscall.EADDRINUSE {
		text += " (stop the server that has it, or choose another port; 'port auto' finds a free one)"
	}
	return text
}

// A tcpListener gives each connection the present tcp-keepalive.
type tcpListener struct {
	net.Listener
	sockets *sockets
}

func (l tcpListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if idle := time.Duration(l.sockets.keepAlive.Load()); err == nil && idle > 0 {
		// A connection serves just as well without, so failing is no reason to drop it.
		_ = conn.(*net.TCPConn).SetKeepAliveConfig(net.KeepAliveConfig{Enable: true, Idle: idle, Interval: max(idle/3, time.Second), Count: 3})
	}
	return conn, err
}

// listenUnix takes the place of a socket that was left behind, but of no other kind of file.
func listenUnix(path string, mode fs.FileMode) ([]net.Listener, error) {
	if host.InBubble() {
		return nil, errSocketInBubble
	}
	// The system would say only "invalid argument". macOS has both the least room and long temporary folders.
	if room := len(syscall.RawSockaddrUnix{}.Path) - 1; len(path) > room {
		return nil, fmt.Errorf("can't open Unix socket %s: its path has %d bytes, and this system takes %d", path, len(path), room)
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		_ = os.Remove(path) // if it stays, Listen says so
	}
	l, err := net.Listen("unix", path)
	if err == nil && mode != 0 {
		if err = os.Chmod(path, mode); err != nil {
			_ = l.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("can't open Unix socket %s: %w", path, config.SystemReason(err))
	}
	return []net.Listener{l}, nil
}

func (k *sockets) closeTCP() {
	closeAll(k.plain)
	closeAll(k.secure)
	k.plain, k.secure = nil, nil
}

// close stops listening. Connections that are open stay so.
func (k *sockets) close() {
	k.closeTCP()
	closeAll(k.unix)
	k.unix = nil
}

// suspend is close for an outage: the next listen gets the same ports.
func (k *sockets) suspend() {
	listeners := slices.Concat(k.plain, k.secure)
	k.close()
	for _, l := range listeners {
		k.reserved = append(k.reserved, reserve(l.Addr().(*net.TCPAddr)))
	}
}

func (k *sockets) unreserve() {
	for _, release := range k.reserved {
		release()
	}
	k.reserved = nil
}

func closeAll(listeners []net.Listener) {
	for _, l := range listeners {
		_ = l.Close() // it fails only if it is closed already
	}
}
