// Package differential is a fuzzer that sends the same seeded commands to our binary
// and to real Redis 8.8, which tests/peers installs, and compares all that comes back.
//
//	go test ./tests/differential                                       a short pass, fixed seed
//	go test ./tests/differential -run SameAsRedis -v -timeout 0 -commands 10000000 -seed 7
//	go test ./tests/differential -families list,set -skip-commands sort -out /tmp/cases
//
// With UNDERSTUDY_BINARY set to redis-server, it tests itself: Redis against Redis.
//
// The commands are those that our server declares, so a new row is covered at once;
// their arguments follow the grammar in COMMAND DOCS, and some are then spoiled.
// Commands that dial, listen, choose files or end the process are never drawn, nor is any
// other admin command but three of ACL's; CONFIG SET gets only fixed encoding thresholds.
//
// Work comes in episodes that start from empty servers. Two connections pipeline
// commands, bare, in MULTI or through a script; two block; one subscribes and tracks
// keys; one hears every keyspace event. Each speaks RESP2 or RESP3. An episode ends by
// reading all the data back, sometimes after passing it through DUMP and the other
// server's RESTORE.
//
// A difference counts unless more Redis processes, each with its own hash seed, also
// disagree at that point: then Redis leaves it unspecified. The rest are shrunk, grouped
// by command and printed as transcripts, ready for -record in tests/transcripts. With
// -v the run ends with how often each command succeeded and failed.
package differential
