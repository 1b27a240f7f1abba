// Package persistence checks data files from outside: against real Redis, across
// crashes and signals, and, in its benchmarks, for speed beside Redis.
//
//	go test ./tests/persistence -run Process/Kill -kills 500
//	go test ./tests/persistence -run '^$' -bench .
package persistence
