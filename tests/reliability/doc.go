// Package reliability tries to break the server: queues under churn, abusive clients under a cap
// on memory, and cycles of starting and closing. Each test has a quick size, and with -full the
// size whose results are in docs/checks.md. The module in linearizable checks histories.
package reliability
