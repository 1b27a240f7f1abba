// Package starting checks that what starts Redis or Valkey starts Understudy: their directives, files and arguments.
// It needs tests/peers and tests/debian-configs, and also asks each release that tests/older-peers has installed.
package starting
