package config

import (
	"math"
	"net"
	"strconv"
	"time"
)

// Seconds, Millis and Micros keep a length of time in its directive's unit,
// since Redis accepts values that a time.Duration cannot hold.
type (
	// Seconds is a length of time in seconds.
	Seconds int64
	// Millis is a length of time in milliseconds.
	Millis int64
	// Micros is a length of time in microseconds.
	Micros int64
)

// Duration returns s, or the longest Duration if s is longer.
func (s Seconds) Duration() time.Duration { return duration(int64(s), time.Second) }

// Duration returns m, or the longest Duration if m is longer.
func (m Millis) Duration() time.Duration { return duration(int64(m), time.Millisecond) }

// Duration returns m, or the longest Duration if m is longer.
func (m Micros) Duration() time.Duration { return duration(int64(m), time.Microsecond) }

func duration(n int64, unit time.Duration) time.Duration {
	if n > math.MaxInt64/int64(unit) {
		return math.MaxInt64
	}
	return time.Duration(n) * unit
}

// Policy is a maxmemory-policy.
type Policy uint8

// The eviction policies.
const (
	VolatileLRU Policy = iota
	VolatileLFU
	VolatileRandom
	VolatileTTL
	VolatileLRM
	AllKeysLRU
	AllKeysLFU
	AllKeysRandom
	AllKeysLRM
	NoEviction
)

var policyNames = [...]string{
	"volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl", "volatile-lrm",
	"allkeys-lru", "allkeys-lfu", "allkeys-random", "allkeys-lrm", "noeviction",
}

// String returns the policy as the directive spells it.
func (p Policy) String() string { return policyNames[p] }

// Volatile reports whether p evicts only keys that have a TTL.
func (p Policy) Volatile() bool { return p <= VolatileLRM }

// LFU reports whether p ranks keys by how often they are used.
func (p Policy) LFU() bool { return p == VolatileLFU || p == AllKeysLFU }

// LRM reports whether p ranks keys by when they were last modified.
func (p Policy) LRM() bool { return p == VolatileLRM || p == AllKeysLRM }

// Access says who may use a guarded command or setting.
type Access uint8

// The values of the enable-* directives.
const (
	AccessNo Access = iota
	AccessYes
	AccessLocal
)

// Allows reports whether a client, local or not, has access.
func (a Access) Allows(local bool) bool { return a == AccessYes || a == AccessLocal && local }

// Fsync is an appendfsync policy.
type Fsync uint8

// The appendfsync policies.
const (
	FsyncEverySec Fsync = iota
	FsyncAlways
	FsyncNo
)

// PubsubDefault says which channels a new ACL user may use.
type PubsubDefault uint8

// The values of acl-pubsub-default. Zero is for one that has not been set; see Config.NewUsersChannels.
const (
	AllChannels PubsubDefault = iota + 1
	ResetChannels
)

// Supervisor is the service manager that is told when the server is ready.
type Supervisor uint8

// The values of supervised.
const (
	SupervisedUpstart Supervisor = iota
	SupervisedSystemd
	SupervisedAuto
	SupervisedNo
)

// EndpointType says how a cluster node names itself to clients.
type EndpointType uint8

// The values of cluster-preferred-endpoint-type.
const (
	EndpointIP EndpointType = iota
	EndpointHostname
	EndpointUnknown
)

// ShutdownFlags are the options of SHUTDOWN that a signal stands for.
type ShutdownFlags uint8

// The words of shutdown-on-sigint and shutdown-on-sigterm.
const (
	ShutdownSave ShutdownFlags = 1 << iota
	ShutdownNoSave
	ShutdownNow
	ShutdownForce
)

// ClientClass is a kind of client with output-buffer limits of its own.
type ClientClass uint8

// The classes of client-output-buffer-limit.
const (
	ClassNormal ClientClass = iota
	ClassReplica
	ClassPubsub
)

// A BufferLimit bounds a client's unread replies, in bytes. Zero is no limit.
type BufferLimit struct {
	Hard, Soft  int64
	SoftSeconds Seconds // how long the client may stay above Soft
}

// A SavePoint asks for a snapshot once both figures have been reached.
type SavePoint struct {
	Seconds Seconds
	Changes int64
}

// An Endpoint is another server's address. The zero Endpoint is none.
type Endpoint struct {
	Host string
	Port int
}

func (e Endpoint) String() string { return net.JoinHostPort(e.Host, strconv.Itoa(e.Port)) }
