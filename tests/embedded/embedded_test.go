// Package embedded measures the server as a Go test meets it, beside miniredis and a
// redis-server process. It is a module of its own, to keep miniredis out of ours.
package embedded

import (
	"bufio"
	"context"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
)

// BenchmarkGet is one go-redis GET with the client's default options.
func BenchmarkGet(b *testing.B) {
	b.Run("understudy-dial", func(b *testing.B) { get(b, &redis.Options{Dialer: server.Run(b).Dial}) })
	b.Run("understudy-tcp", func(b *testing.B) { get(b, &redis.Options{Addr: server.Run(b).Addr()}) })
	b.Run("miniredis-dial", func(b *testing.B) {
		m := miniredis.RunT(b)
		get(b, &redis.Options{Dialer: func(context.Context, string, string) (net.Conn, error) { return m.Dial() }})
	})
	b.Run("redis-tcp", func(b *testing.B) { get(b, &redis.Options{Addr: process.Redis(b).Addr}) })
}

func get(b *testing.B, options *redis.Options) {
	ctx, client := context.Background(), redis.NewClient(options)
	defer func() { _ = client.Close() }()
	if err := client.Set(ctx, "key", "value", 0).Err(); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if got := client.Get(ctx, "key").Val(); got != "value" {
			b.Fatalf("got %q", got)
		}
	}
}

// BenchmarkStartSetClose starts a server that listens on a port, sets one key through its Go API, and closes it.
// The floors have no server: only its sockets, and those with a goroutine that accepts on each.
func BenchmarkStartSetClose(b *testing.B) {
	b.Run("understudy", func(b *testing.B) {
		for b.Loop() {
			s, err := server.Start()
			if err == nil {
				_, err = s.Do("SET", "key", "value")
			}
			if err != nil {
				b.Fatal(err)
			}
			s.Close()
		}
	})
	b.Run("miniredis", func(b *testing.B) {
		for b.Loop() {
			m, err := miniredis.Run()
			if err == nil {
				err = m.Set("key", "value")
			}
			if err != nil {
				b.Fatal(err)
			}
			m.Close()
		}
	})
	b.Run("floor-sockets", func(b *testing.B) {
		for b.Loop() {
			closeAll(listenOnLoopback(b))
		}
	})
	b.Run("floor-sockets-accepting", func(b *testing.B) {
		for b.Loop() {
			var accepting sync.WaitGroup
			listeners := listenOnLoopback(b)
			for _, l := range listeners {
				accepting.Go(func() { _, _ = l.Accept() }) // it fails once l is closed
			}
			closeAll(listeners)
			accepting.Wait()
		}
	})
}

// listenOnLoopback opens the sockets that a server does: a free port of 127.0.0.1, and the same of ::1 if it can.
func listenOnLoopback(b *testing.B) []net.Listener {
	var options net.ListenConfig
	options.SetMultipathTCP(false)
	four, err := options.Listen(b.Context(), "tcp4", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	six, err := options.Listen(b.Context(), "tcp6", "[::1]:"+strconv.Itoa(four.Addr().(*net.TCPAddr).Port))
	if err != nil {
		return []net.Listener{four}
	}
	return []net.Listener{four, six}
}

func closeAll(listeners []net.Listener) {
	for _, l := range listeners {
		_ = l.Close()
	}
}

// BenchmarkExecToPong is the time from starting the program to its first PONG. The floors are the least Go program that can answer.
func BenchmarkExecToPong(b *testing.B) {
	usual, least := process.Build(b), buildLeast(b) // with a C compiler at hand, Go links the C library for package net
	b.Setenv("CGO_ENABLED", "0")
	for _, program := range [][2]string{
		{"understudy-static", process.Build(b)}, {"understudy", usual}, {"redis", process.RedisTool(b, "redis-server")},
		{"floor-static", buildLeast(b)}, {"floor", least},
	} {
		b.Run(program[0], func(b *testing.B) {
			dir := b.TempDir()
			var total time.Duration
			for b.Loop() {
				total += execToPong(b, program[1], dir)
			}
			b.ReportMetric(float64(total.Nanoseconds())/float64(b.N), "ns/op")
		})
	}
}

func buildLeast(b *testing.B) string {
	path := filepath.Join(b.TempDir(), "least.exe")
	if out, err := exec.Command("go", "build", "-o", path, "./testdata/least").CombinedOutput(); err != nil {
		b.Fatalf("go build: %v\n%s", err, out)
	}
	return path
}

func execToPong(b *testing.B, binary, dir string) time.Duration {
	port := process.FreePort(b)
	cmd := exec.Command(binary, "--port", port, "--bind", "127.0.0.1", "--save", "")
	cmd.Dir = dir
	start := time.Now()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	defer func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it reports the kill
	}()
	for time.Since(start) < 10*time.Second {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			continue
		}
		_, _ = io.WriteString(conn, "PING\r\n") // a failure shows in the reply
		reply, _ := bufio.NewReader(conn).ReadString('\n')
		took := time.Since(start)
		if _ = conn.Close(); reply == "+PONG\r\n" {
			return took
		}
	}
	b.Fatal("no PONG")
	return 0
}
