// Package release tests what a user receives: the archives, the container's settings, and the
// module as another module fetches it. The slow tests run only when given the folder that
// scripts/release wrote, as in go test ./tests/release -dist "$PWD/dist".
package release
