// Package clients runs real client libraries and tools, unmodified and pinned, against
// our binary. It is a module of its own, so that the main one needs none of them.
//
//	tests/clients/install
//	go test -C tests/clients ./...
//
// With UNDERSTUDY_BINARY set to redis-server, the same tests run against Redis.
package clients
