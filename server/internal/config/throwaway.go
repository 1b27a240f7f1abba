package config

import (
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// ApplyThrowawayArgs is ApplyArgs for a server that lasts for one test run. A file was written for some
// other server, so what it says of addresses and the disk is passed over. The command line is obeyed in full.
func (c *Config) ApplyThrowawayArgs(args []string, stdin io.Reader) error {
	r := reader{config: c, throwaway: &throwaway{
		keepsData: slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(strings.ToLower(arg)+" ", "--dir ") }),
	}}
	err := r.args(args, stdin)
	c.File = "" // nor may CONFIG REWRITE change it
	c.Throwaway = true
	return err
}

// A throwaway is what reading files for such a server must remember.
type throwaway struct {
	keepsData bool   // the command line gives a dir, so a file may say how to save there
	dir       string // that the files give, which only places the other files that they name
}

// adapt returns the values with which a file's directive is applied, if it is at all.
func (t *throwaway) adapt(name string, values []string) (_ []string, applies bool) {
	switch name {
	case "bind", "bind-source-addr", "port", "tls-port", "tls-cluster", "tls-replication", "unixsocket", "replicaof", "slaveof",
		"replica-announce-ip", "replica-announce-port", "slave-announce-ip", "slave-announce-port",
		"cluster-port", "cluster-announce-ip", "cluster-announce-hostname", "cluster-announce-port", "cluster-announce-tls-port",
		"cluster-announce-bus-port", "cluster-preferred-endpoint-type", "pidfile", "logfile":
		return nil, false
	case "save", "appendonly", "dbfilename", "shutdown-on-sigint", "shutdown-on-sigterm":
		return values, t.keepsData
	case "dir":
		t.dir = t.path(strings.Join(values, " "))
		return nil, false
	case "include", "aclfile", "tls-cert-file", "tls-key-file", "tls-client-cert-file", "tls-client-key-file",
		"tls-ca-cert-file", "tls-ca-cert-dir":
		return mapped(values, t.path), true
	}
	return values, true
}

// path is absolute, so that a dir on the command line does not move it.
func (t *throwaway) path(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	path, _ := filepath.Abs(filepath.Join(t.dir, name)) // it fails only if the working directory is gone
	return path
}
