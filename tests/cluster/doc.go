// Package cluster tests clusters of several nodes from outside. The conversation in testdata is recorded
// from a real Redis cluster of three primaries and three replicas on loopback (tests/peers installs Redis):
//
//	go test ./tests/cluster -run Conversation -record
//	go test ./tests/cluster -run '^$' -bench Ready
package cluster
