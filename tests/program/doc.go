// Package program tests what a harness written for redis-server relies on: the
// binary's arguments, output and signals, and the sockets that a server listens on.
package program
