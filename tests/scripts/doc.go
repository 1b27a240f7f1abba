// Package scripts tests Lua from outside: seeded random programs must give the same replies here as on
// real Redis, and no script may harm the process that embeds the server.
//
//	go test ./tests/scripts -programs 20000 -seed 7
package scripts
