package server

import (
	"fmt"
	"net"
	"os"

	"github.com/understudy-db/understudy/server/internal/host"
)

// warnOfLookup is for a client in a synctest bubble that dials a host name. Newer versions of go-redis look that name up
// even when they have a Dialer, and Go's resolver then belongs to this bubble, so that its next use ends the process.
// Other clients are safe, so this cannot be an error; and a test's log would be lost with the process.
func (s *Server) warnOfLookup(addr string) {
	if name, _, _ := net.SplitHostPort(addr); name == "" || net.ParseIP(name) != nil || !host.InBubble() {
		return
	}
	s.warnedOfLookup.Do(func() {
		fmt.Fprintf(os.Stderr, "understudy: a client in a testing/synctest bubble dialled %s. Give it Addr: s.Addr() beside its Dialer: "+
			"go-redis looks up a host name even so, which can end the test binary with \"synctest channel from outside bubble\"\n", addr)
	})
}
