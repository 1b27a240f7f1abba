module github.com/understudy-db/understudy/tests/reliability/linearizable

go 1.26.0

require (
	github.com/anishathalye/porcupine v1.3.1
	github.com/understudy-db/understudy v0.0.0
)

require (
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/google/btree v1.1.3 // indirect
	github.com/tidwall/btree v1.1.0 // indirect
	github.com/tidwall/match v1.1.1 // indirect
	github.com/tidwall/redcon v1.6.4 // indirect
	github.com/zeebo/xxh3 v1.2.1 // indirect
	golang.org/x/sys v0.50.0 // indirect
)

replace github.com/understudy-db/understudy => ../../..
