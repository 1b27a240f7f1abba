// Package packages installs the built npm packages and wheel outside the checkout, and runs small projects and
// the docs' examples on them, with no Go on the path. It runs the Java extension on the archive's binary.
//
//	tests/packages/install
//	PATH=$PATH:~/.cache/understudy/packages/python/bin scripts/release dist linux/amd64
//	go test ./tests/packages -dist "$PWD/dist"
package packages
