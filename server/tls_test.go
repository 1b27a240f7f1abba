package server_test

import (
	"crypto/tls"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/understudy-db/understudy/server"
)

func mustSet(t *testing.T, client redis.UniversalClient, keys ...string) {
	t.Helper()
	defer func() { _ = client.Close() }()
	for _, key := range keys {
		if err := client.Set(t.Context(), key, "v", 0).Err(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTLSOption(t *testing.T) {
	s := server.Run(t, server.TLS())
	addr, conf := s.Addr(), s.TLSConfig()
	if s.TLSAddr() != addr || s.URL() != "rediss://"+addr {
		t.Errorf("Addr %s, TLSAddr %s, URL %s", addr, s.TLSAddr(), s.URL())
	}
	for _, name := range []string{"localhost", "127.0.0.1", "::1"} {
		conf.ServerName = name
		mustSet(t, redis.NewClient(&redis.Options{Addr: addr, TLSConfig: conf}), "k")
	}
	for _, event := range []func() error{s.Outage, s.Reset, func() error { return s.Restart(false) }} {
		if err := event(); err != nil {
			t.Fatal(err)
		}
	}
	mustSet(t, redis.NewClient(&redis.Options{Addr: addr, TLSConfig: conf}), "k")

	if _, err := tls.Dial("tcp", addr, server.Run(t, server.TLS()).TLSConfig()); err == nil {
		t.Error("another server's settings trust this one")
	}
}

func TestTLSBesideAPlainPort(t *testing.T) {
	s := server.Run(t)
	if s.TLSAddr() != "" || s.TLSConfig() != nil {
		t.Error("a plain server claims TLS")
	}
	if _, err := s.Do("CONFIG", "SET", "tls-port", "auto"); err != nil {
		t.Fatal(err)
	}
	mustSet(t, redis.NewClient(&redis.Options{Addr: s.TLSAddr(), TLSConfig: s.TLSConfig()}), "k")
	mustSet(t, redis.NewClient(&redis.Options{Addr: s.Addr()}), "k")
}

func TestTLSGroups(t *testing.T) {
	c := server.RunCluster(t, 3, 1, server.TLS())
	mustSet(t, redis.NewClusterClient(&redis.ClusterOptions{Addrs: c.Addrs()[:1], TLSConfig: c.TLSConfig()}), "a", "b", "c")

	s := server.RunSentinel(t, 1, server.TLS())
	for range 2 {
		mustSet(t, redis.NewFailoverClient(&redis.FailoverOptions{MasterName: s.Name(), SentinelAddrs: []string{s.Addr()}, TLSConfig: s.TLSConfig()}), "a")
		if err := s.Failover(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAMadeCertificateNeverWaivesAskedForClientChecks(t *testing.T) {
	if _, err := server.Start(server.TLS(), server.Config("tls-auth-clients", "yes")); err == nil || !strings.Contains(err.Error(), "tls-ca-cert-file") {
		t.Errorf("at the start: %v", err)
	}
	if _, err := server.Run(t, server.TLS()).Do("CONFIG", "SET", "tls-auth-clients", "yes"); err == nil {
		t.Error("CONFIG SET took tls-auth-clients with no authority to check clients against")
	}
}
