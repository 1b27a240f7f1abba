// Package replication tests links between our servers, and between ours and real Redis, which tests/peers installs.
package replication
