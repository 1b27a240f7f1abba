package main

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// memoryLimit is for each process. It limits data, not address space, from which a server would derive its budget.
const memoryLimit = 3 << 30

// runConfined runs this command in new namespaces. Whatever it leaves running ends with it.
func runConfined(args []string) error {
	cmd := exec.Command("/proc/self/exe", args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // it ends the child, and then we clean up
	return cmd.Run()
}

// confine makes every file read-only but those in scratch, which is kept in memory, and brings up loopback.
func confine(scratch string) error {
	if os.Getpid() != 1 {
		return errors.New("not in namespaces of our own")
	}
	readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY, Propagation: unix.MS_PRIVATE}
	if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, readOnly); err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", scratch, "tmpfs", 0, "size=2g"); err != nil {
		return err
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
}

// runLimited runs a test's process within limits, which its children inherit, and ends those with it.
func runLimited(cmd *exec.Cmd, l limits) (outcome, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return outcome{}, err
	}
	kill := func() { _ = unix.Kill(-cmd.Process.Pid, unix.SIGKILL) } // fails only if all have ended
	defer kill()
	for resource, most := range map[int]uint64{unix.RLIMIT_DATA: memoryLimit, unix.RLIMIT_CPU: uint64(l.processor.Seconds()) + 1, unix.RLIMIT_CORE: 0} {
		if err := unix.Prlimit(cmd.Process.Pid, resource, &unix.Rlimit{Cur: most, Max: most}, nil); err != nil && err != unix.ESRCH {
			return outcome{}, err
		}
	}
	defer time.AfterFunc(l.wall, kill).Stop()
	_ = cmd.Wait() // its state tells how it ended
	state := cmd.ProcessState
	return outcome{passed: state.Success(), stopped: !state.Exited(), processor: state.UserTime() + state.SystemTime(), wall: time.Since(start)}, nil
}
