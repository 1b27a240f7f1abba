//go:build linux

package main

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

// A server is a child process that listens on a loopback port.
type server struct {
	name, dir string
	port      int
	cmd       *exec.Cmd
}

// start runs "NAME=COMMAND" in an empty folder and waits until it accepts.
func start(spec string, pin bool) (*server, error) {
	name, command, ok := strings.Cut(spec, "=")
	if !ok {
		return nil, fmt.Errorf("%q is not NAME=COMMAND", spec)
	}
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	addr := probe.Addr().(*net.TCPAddr)
	if err := probe.Close(); err != nil {
		return nil, err
	}
	argv := strings.Fields(strings.ReplaceAll(command, "{port}", strconv.Itoa(addr.Port)))
	if pin {
		argv = append([]string{"taskset", "-c", "0"}, argv...)
	}
	s := &server{name: name, port: addr.Port, cmd: exec.Command(argv[0], argv[1:]...)}
	if s.dir, err = os.MkdirTemp("", "race"); err != nil {
		return nil, err
	}
	s.cmd.Dir = s.dir
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	for range 500 {
		if c, err := net.Dial("tcp", addr.String()); err == nil {
			return s, c.Close()
		}
		time.Sleep(10 * time.Millisecond)
	}
	s.stop()
	return nil, fmt.Errorf("%s did not listen within 5 s", name)
}

// startAll starts every server or none.
func startAll(specs []string) (servers []*server, err error) {
	for _, spec := range specs {
		s, err := start(spec, *pin)
		if err != nil {
			stopAll(servers)
			return nil, err
		}
		servers = append(servers, s)
	}
	return servers, nil
}

func stopAll(servers []*server) {
	for _, s := range servers {
		s.stop()
	}
}

// names gives the NAME of each NAME=COMMAND.
func names(specs []string) (all []string) {
	for _, spec := range specs {
		name, _, _ := strings.Cut(spec, "=")
		all = append(all, name)
	}
	return all
}

func (s *server) stop() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
	_ = os.RemoveAll(s.dir)
}

func (s *server) cpuTime() time.Duration { return cpuTime(s.cmd.Process.Pid) }

// cpuTime reads a process's CPU clock, which covers all its threads.
func cpuTime(pid int) time.Duration {
	var ts syscall.Timespec
	clock := ^pid<<3 | 2
	_, _, _ = syscall.Syscall(syscall.SYS_CLOCK_GETTIME, uintptr(clock), uintptr(unsafe.Pointer(&ts)), 0)
	return time.Duration(ts.Nano())
}

// awaitIdle waits a little for every thread of a process to sleep.
func awaitIdle(pid int) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	began := time.Now()
	for _, thread := range threads {
		for time.Since(began) < 20*time.Millisecond {
			if stat, _ := os.ReadFile(thread); !bytes.Contains(stat, []byte(") R ")) {
				break
			}
		}
	}
}

func (s *server) residentBytes() int {
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", s.cmd.Process.Pid))
	var size, resident int
	_, _ = fmt.Sscan(string(statm), &size, &resident)
	return resident * os.Getpagesize()
}

// pinSelf keeps the calling goroutine, which generates all load, on one CPU.
func pinSelf(cpu int) {
	runtime.LockOSThread()
	mask := uint64(1) << cpu
	_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_SETAFFINITY, 0, 8, uintptr(unsafe.Pointer(&mask)))
}
