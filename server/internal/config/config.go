// Package config holds a server's settings: the Config struct that the rest of
// the server reads, the table that declares every parameter of Redis 8.8, and
// the reading and rewriting of redis.conf.
//
// A parameter that changes what the server does is a field of Config, named
// after its directive. One that only tunes Redis's internals is validated and
// stored, so that CONFIG GET gives it back. One that cannot be honoured gets a
// warning at the start, and an error from CONFIG SET.
package config

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/understudy-db/understudy/server/internal/logging"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Config is one server's settings. Its slices and maps are replaced and never
// changed in place, so a copy of the struct is an independent Config.
type Config struct {
	// Standalone is set when the server is a program of its own rather than a
	// guest in a test's process. Only then does it log without a logfile.
	Standalone bool
	// Throwaway is set when the server lasts for one test run. If it starts with no data files, no client can give it any.
	Throwaway bool
	// ACLFileReadOnly is set when a throwaway server's aclfile is named by a file, and so is some other server's.
	ACLFileReadOnly bool
	// File is the absolute path of the configuration file, if one was read.
	File string
	// Users and RenameCommands are the lines that only a starting server reads.
	Users          []User
	RenameCommands []Rename

	// Listening.
	Bind           []string // "*" and "::*" are every address; a leading "-" makes one optional
	BindSourceAddr string
	Port           int  // 0 is no TCP, unless PortAuto; the server stores here the port that it bound
	PortAuto       bool // "port auto": bind any free port
	UnixSocket     string
	UnixSocketPerm fs.FileMode
	TCPKeepalive   Seconds
	TLS            TLS

	// Clients.
	ProtectedMode           bool
	RequirePass             string
	MaxClients              int
	Timeout                 Seconds
	ProtoMaxBulkLen         int64
	ClientQueryBufferLimit  int64
	ClientOutputBufferLimit [3]BufferLimit // by ClientClass
	MaxmemoryClients        int64          // bytes or, if negative, a percentage of Maxmemory
	TrackingTableMaxKeys    int

	// Access.
	ACLFile                string
	ACLLogMaxLen           int
	ACLPubsubDefault       PubsubDefault
	EnableDebugCommand     Access
	EnableModuleCommand    Access
	EnableProtectedConfigs Access
	EnableTestCommand      Access

	// The process.
	Daemonize           bool
	Supervised          Supervisor
	PidFile             string
	LogFile             string
	LogLevel            logging.Level
	HideUserDataFromLog bool
	ShutdownOnSigint    ShutdownFlags
	ShutdownOnSigterm   ShutdownFlags
	ShutdownTimeout     Seconds
	Hz                  int

	// Keys and memory.
	Databases            int
	NotifyKeyspaceEvents Events
	Maxmemory            uint64
	MaxmemoryPolicy      Policy
	MaxmemorySamples     int
	LFULogFactor         int
	LFUDecayTime         int // minutes

	LazyexpireNestedArbitraryKeys bool
	// Nothing is freed lazily here, but Lazyfree shows in what is replicated, and in when a flush is answered.
	Lazyfree struct{ Eviction, Expire, ServerDel, UserFlush bool }

	// Encodings.
	HashMaxListpackEntries int
	HashMaxListpackValue   int
	ListMaxListpackSize    int
	SetMaxIntsetEntries    int
	SetMaxListpackEntries  int
	SetMaxListpackValue    int
	ZsetMaxListpackEntries int
	ZsetMaxListpackValue   int
	HLLSparseMaxBytes      int
	StreamNodeMaxBytes     int
	StreamNodeMaxEntries   int
	StreamIdmpDuration     Seconds
	StreamIdmpMaxsize      int
	ArraySliceSize         int
	ArraySparseKmax        int
	ArraySparseKmin        int

	// Scripts.
	BusyReplyThreshold Millis
	LuaMemoryLimit     int64

	// MemoryBudget is the memory that the server may count on, or 0 for all that the process can use.
	MemoryBudget int64

	// Watching the server.
	SlowlogLogSlowerThan           Micros
	SlowlogMaxLen                  int
	SlowlogEntryMaxArgc            int
	SlowlogEntryMaxStringLen       int
	LatencyMonitorThreshold        Millis
	LatencyTracking                bool
	LatencyTrackingInfoPercentiles []float64

	// Persistence.
	Dir                       string // absolute, or empty if none was given; see Path
	DBFilename                string
	Save                      []SavePoint
	StopWritesOnBgsaveError   bool
	RDBCompression            bool
	RDBChecksum               bool
	RDBKeySaveDelay           Micros
	AppendOnly                bool
	AppendFilename            string
	AppendDirname             string
	AppendFsync               Fsync
	NoAppendfsyncOnRewrite    bool
	AutoAOFRewritePercentage  int
	AutoAOFRewriteMinSize     int64
	AOFLoadTruncated          bool
	AOFLoadCorruptTailMaxSize int64
	AOFUseRDBPreamble         bool
	AOFTimestampEnabled       bool

	// Replication.
	ReplicaOf              Endpoint
	MasterAuth             string
	MasterUser             string
	ReplicaReadOnly        bool
	ReplicaServeStaleData  bool
	ReplicaIgnoreMaxmemory bool
	ReplicaPriority        int
	ReplicaAnnounced       bool
	ReplicaAnnounceIP      string
	ReplicaAnnouncePort    int
	ReplBacklogSize        int64
	ReplBacklogTTL         Seconds
	ReplPingReplicaPeriod  Seconds
	ReplTimeout            Seconds
	MinReplicasToWrite     int
	MinReplicasMaxLag      Seconds

	// Cluster.
	ClusterEnabled                  bool
	ClusterPort                     int
	ClusterRequireFullCoverage      bool
	ClusterAllowReadsWhenDown       bool
	ClusterAllowPubsubshardWhenDown bool
	ClusterAnnounceIP               string
	ClusterAnnounceHostname         string
	ClusterAnnouncePort             int
	ClusterAnnounceTLSPort          int
	ClusterAnnounceBusPort          int
	ClusterPreferredEndpointType    EndpointType

	// What Understudy adds for tests.
	Seed         uint64 // unless SeedGiven, the server stores here the seed that it drew
	SeedGiven    bool
	Shuffle      bool
	TestLog      int // how many commands to keep from the start, or 0
	RedisVersion spec.Version

	// LacksSearch is set by a loadmodule line for search, in a program that has not imported it.
	LacksSearch bool
	modules     []*Module // that the modules directive names; nil if there was none
	loads       []Load

	stored    map[string]string // by name, the stored parameters that have been set, and the directives that were ignored
	table     *table
	saveGiven bool // the first save line replaces the default, and later ones add to it
}

// A User is a user line: an ACL user's name and rules.
type User struct {
	Name  string
	Rules []string
	Where string // the line's place, for error messages
}

// A Rename is a rename-command line. An empty To removes the command.
type Rename struct {
	From, To string
	Where    string // the line's place, for error messages
}

// Default is Table.Default for a server with no module that has settings.
func Default() *Config { return Table{}.Default() }

// Clone returns an independent copy of c.
func (c *Config) Clone() *Config {
	clone := *c
	return &clone
}

// Persistent reports whether the server should look for data files as it
// starts. An embedded one does so only if a setting speaks of them.
func (c *Config) Persistent() bool {
	return c.Standalone || c.Dir != "" || c.AppendOnly || len(c.Save) > 0 || c.DBFilename != c.table.embedded.DBFilename
}

// Path resolves a file name from the settings against Dir. Redis changes its
// working directory instead, which a guest in another's process must not do.
func (c *Config) Path(name string) string {
	// On Windows, neither \logs nor D:logs is absolute, and yet neither is beneath Dir.
	if filepath.VolumeName(name) != "" {
		return name
	} else if name != "" && os.IsPathSeparator(name[0]) {
		return filepath.VolumeName(c.Dir) + name
	}
	return filepath.Join(c.Dir, name)
}
