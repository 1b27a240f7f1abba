// Package differential is a fuzzer that sends the same seeded commands to our binary
// and to real Redis 8.8, which tests/peers installs, and compares all that comes back.
//
//	go test ./tests/differential                                       a short pass, fixed seed
//	go test ./tests/differential -run SameAsRedis -v -timeout 0 -commands 10000000 -seed 10
//	go test ./tests/differential -families list,set -skip-commands sort -large 1 -out /tmp/cases
//	go test ./tests/differential -run SameAsRedis -seed 10 -episode 42 -commands 1
//	go test ./tests/differential -run OlderReleases/7.0 -v -timeout 0 -commands 200000
//	REDIS_MODULES=DIR go test ./tests/differential -run Modules -modules json,bloom -commands 1000000
//
// With UNDERSTUDY_BINARY set to redis-server, it tests itself: Redis against Redis.
//
// The commands are those that our server declares, so a new row is covered at once;
// their arguments follow the grammar in COMMAND DOCS, and some are then spoiled.
// Commands that dial, listen, choose files or end the process are never drawn, nor is any
// other admin command but three of ACL's; CONFIG SET gets only fixed limits and thresholds.
//
// The modules' tests have episodes of their own, mostly of commands that each module's file draws
// (module_test.go). They run when REDIS_MODULES names a folder with the real modules.
// So does search, whose episodes are played in lockstep (search_test.go): -run "Search|Indexes|Aggregations".
//
// TestOlderReleases does the same for --redis-version, against each release that tests/older-peers
// has installed. What it leaves out or forgives is in older_stays_test.go, and it counts what it forgives.
// An episode that crashes the older Redis is set aside.
//
// Work comes in episodes that start from empty servers. Two connections pipeline
// commands, bare, in MULTI or through a script; two block; one subscribes and tracks
// keys; one hears every keyspace event. Each speaks RESP2 or RESP3. An episode ends by
// reading all the data back, sometimes after passing it through DUMP and the other
// server's RESTORE.
//
// One episode in 25 is large (large_test.go): it starts from up to 5,000 elements, or
// rarely 140,000, of 1 byte to 20 KB, among up to 2,500 keys, and has pipelines of
// hundreds of commands. Most of those, and some others, have a snapshot, a fork, a
// background save or a reload in mid-pipeline, and end by reading back what that kept
// (checkpoint_test.go). Scripts follow cursors to their end and check random draws (probe_test.go).
//
// Our server plays each episode once, and any difference fails the test, unless one of 24
// more Redis processes disagrees with the first and says all that we said (judge_test.go).
// Such an episode is logged and counted as set aside. They are rare, because what would
// depend on the clock or on Redis's hash seed is not drawn (tame_test.go), or is compared
// loosely (compare_test.go).
//
// Differences are shrunk, grouped by command and printed as transcripts, ready for -record
// in tests/transcripts. With -v the run ends with how often each command succeeded and failed.
package differential
