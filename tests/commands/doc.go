// Package commands holds every row of the command table against a recording of what
// Redis 8.8's COMMAND says, without its prose. To record it again (Linux; tests/peers installs Redis):
//
//	REDIS_MODULES=DIR go test ./tests/commands -record
package commands
