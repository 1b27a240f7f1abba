// Package recall measures how many of the true 10 nearest neighbours VSIM and a KNN query find, here and in Redis,
// among more vectors than a scan is used for. It takes minutes, so it runs only when asked:
//
//	REDIS_MODULES=DIR go test ./tests/recall -v -timeout 0 -vectors 100000
package recall
