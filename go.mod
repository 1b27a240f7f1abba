module github.com/understudy-db/understudy

go 1.25

require (
	github.com/blevesearch/snowballstem v0.9.0
	github.com/cespare/xxhash/v2 v2.3.0
	github.com/google/btree v1.1.2
	github.com/peterstace/simplefeatures v0.50.0
	github.com/redis/go-redis/v9 v9.7.3
	github.com/tidwall/redcon v1.6.4
	github.com/zeebo/xxh3 v1.2.1
	golang.org/x/sys v0.30.0
)

require (
	github.com/dgryski/go-rendezvous v0.0.0-20200823014737-9f7001d12a5f // indirect
	github.com/tidwall/btree v1.1.0 // indirect
	github.com/tidwall/match v1.1.1 // indirect
)
