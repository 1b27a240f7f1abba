// Package sentinel tests a sentinel's failovers, and the test controls on its group.
// What its commands reply is in the transcripts, and client libraries meet it in tests/clients.
package sentinel
