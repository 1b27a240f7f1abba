// Package server runs Understudy, an in-memory server that Redis clients cannot tell
// from Redis 8.8, inside a Go program or test.
//
// In a test, [Run] starts a server on a free loopback port and closes it when the test
// ends; elsewhere, use [Start] and [Server.Close]. Point any client at [Server.Addr], or
// give it [Server.Dial] to connect in memory, which is many times faster. [Server.Do] runs
// a command directly, for seeding and asserting, and [Server.Advance] moves the clock.
// [Config] takes any directive of redis.conf, and [TLS] serves TLS with a made certificate.
// Tests written for miniredis can import the package miniredis beneath this one instead.
//
// Servers share nothing, so parallel tests can each have their own. They touch no disk
// unless they are configured to, and nothing that belongs to the whole process.
package server
