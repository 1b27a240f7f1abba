// Package linearizable checks with porcupine that the histories of concurrent clients have a
// serial order. It is a module of its own, so that porcupine is no requirement of ours.
package linearizable
