package errno

import (
	"io"
	"net"
	"syscall"
	"testing"
)

func TestSocketErrorsHaveTheirPOSIXNumbers(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = l.Close() }()
	if _, err := net.Listen("tcp", l.Addr().String()); Of(err) != syscall.EADDRINUSE {
		t.Errorf("a second listener got %v", err)
	}
	if Of(nil) != 0 || Of(io.EOF) != 0 {
		t.Error("an error that is not the system's has a number")
	}
}

func TestWindowsNumbers(t *testing.T) {
	for n, want := range map[syscall.Errno]string{
		10048: "address already in use", 10061: "connection refused", 112: "no space left on device", 5: "permission denied",
	} {
		if got := fromWindows(n).Error(); got != want {
			t.Errorf("%d is %q, want %q", n, got, want)
		}
	}
}
