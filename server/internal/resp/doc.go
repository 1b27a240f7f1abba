// Package resp reads requests and writes replies. It stands on redcon's codec,
// and adds Redis's limits and protocol errors, inline commands and RESP3.
package resp
