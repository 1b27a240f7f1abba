// Package image tests the container image without Docker. It follows the Dockerfile to make a root file system
// of the same packages, and runs the entry point there, in namespaces of its own.
//
// It needs Linux, root, and Debian's mmdebstrap and iproute2, and so runs only on request:
//
//	go test ./tests/image -image
package image
