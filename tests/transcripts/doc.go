// Package transcripts checks behaviour against conversations recorded from real
// Redis 8.8. Each file in testdata is one subtest. Write only the commands; then
//
//	go test ./tests/transcripts -run 'TestTranscripts/list' -record
//
// fills in the replies from a Redis that it starts (Linux; tests/peers installs it),
// and runs the file again to find replies that vary and so need a mark. Without
// -record the file is replayed on our server, in memory and on a fake clock, and every
// reply must have the same type and the same whole text.
//
// # Commands
//
//	# The client that waited longest is served first.
//	a> BLPOP jobs 0
//	(blocked)
//	b> RPUSH jobs x
//	(integer) 1
//	a< ["jobs", "x"]
//
// A connection opens when its name is first used; a bare ">" is a connection too.
// Under a command come its own replies, or (blocked) if there is none, and then
// whatever reached other connections: late replies, pushes, or (closed).
//
// Words are split at spaces. A line that starts with a space or tab continues the one
// before, for long scripts. Besides plain words there are:
//
//	"a b\r\n\xff"      a string with Go's escapes
//	'return "x"'       a string taken as it stands
//	"ab"*100           a string repeated
//	{1..130 f% v%}     words repeated, with % counting: f1 v1 f2 v2 ...
//	$id                a reply saved by ~as
//	a>> "PING\r\n"     with ">>", the words are sent as raw bytes
//
// # Directives
//
//	resp 2 3           run the whole file under RESP2 and again under RESP3, whose replies
//	                   are shown after "resp3:" where they differ; "resp 3" runs only RESP3
//	config NAME VALUE  start the server with this redis.conf directive; redis-version records
//	                   from that release, which tests/older-peers installs
//	config modules NAME...  start it with these modules and no others; recording finds them in REDIS_MODULES
//	config sentinel NAME  start three sentinels, a primary and a replica; connections whose
//	                   names begin with "primary" or "replica" go to those
//	---                go on with a new server, with no data and no config
//	close a            hang up; the name's next use opens a new connection
//	sleep 300ms        let time pass: Server.Advance in replay
//	wait 300ms         the same on the real clock (CLIENT PAUSE, idle times): time.Sleep in replay
//
// Redis looks for timeouts and expired keys ten times a second, so sleep 200ms past
// one that must show by itself. Give blocking timeouts of at least 0.2 s. Replay
// starts on 1 January 2027: absolute times should be long before or after it.
//
// # Marks
//
// Marks end a command's line, and loosen everything shown under it.
//
//	~unordered         elements in any order; for SCAN's [cursor, [...]], the inner ones
//	~pairs             the same for a flat array of fields and values
//	~unordered=N       N levels down instead, as in EXEC's reply; also ~pairs=N
//	~approx 50         every number may be off by this much
//	~shape             the same structure and types, whatever the strings and numbers
//	~type              only the reply's outermost type
//	~mask 'id=\d+'     what matches the pattern in any string or number is shown as *
//	~grep 'db0:\S+'    only what matches the pattern in a string is kept
//	~omit id,idle      the values of these fields, at any depth, are shown as *
//	~anyorder          the lines themselves may come in any order
//	~as id             save the reply as $id, and compare only its type
//	~times 200         send the command this often, with % counting from 1; show the last reply
package transcripts
