// Package workouts runs seeded scripts of thousands of commands, and compares a digest of all their replies with
// one recorded from real Redis 8.8. They pin what clients can see of Redis's structures: orders, ties, encodings,
// nodes and last digits. Unlike the differential fuzzer they need no Redis, but if one is installed, a failure
// shows the first reply that differs. After changing a workout:
//
//	go test ./tests/workouts -record
package workouts
