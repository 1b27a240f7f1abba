// Command mutation shows that the tests can fail. It plants small faults, drawn uniformly by a seed from
// the packages that hold the data and run the commands, and reports which of them no test catches.
//
//	go run ./tests/mutation -seed 7                        200 faults
//	go run ./tests/mutation -in datatypes/list -faults 50  only where the description matches
//	go run ./tests/mutation -again report.txt              the survivors of an earlier run
//	go run ./tests/mutation -faults 0 -reach               all that no test reaches, without trying any
//
// A build for each fault would take hours, so all are compiled in at once through go build -overlay, and
// an environment variable turns one on (package planted). A clean pass runs each top-level test and each
// transcript alone, and notes which faults would have changed a value in it. Then each fault meets only
// those tests, until one fails or -patience is spent.
//
// A failure counts only if the test then passes without the fault and fails with it again. That goes for
// a test that is stopped for taking far more time or memory than in the clean pass, too.
//
// A survivor counts against the tests unless harmless.txt says why it changes no behaviour.
//
// The tests run in Linux namespaces of their own, with only loopback for a network, and with all files
// read-only but for one temporary folder.
package main
