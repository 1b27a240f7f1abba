//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// churn sends all servers the same steady flow of new keys that soon expire, and watches their resident memory.
func churn(specs []string, page *markdown) error {
	const (
		tick, keysPerTick = 10 * time.Millisecond, 1000
		samples           = 4
	)
	servers, err := startAll(specs)
	if err != nil {
		return err
	}
	defer stopAll(servers)
	var clients []*client
	defer func() { hangUp(clients) }()
	for _, s := range servers {
		c, err := dial(s.port)
		if err != nil {
			return err
		}
		clients = append(clients, c)
	}
	page.head("Resident memory", names(specs)...)
	sample := func(moment string) {
		var cells []string
		for _, s := range servers {
			cells = append(cells, megabytes(float64(s.residentBytes())))
		}
		page.row(moment, cells...)
	}
	sample("at start")

	// Lifetimes are a twentieth of the run and more, so that every sample should find the level reached.
	length, w := 50**window, &workload{}
	life := fmt.Sprint((length / 20).Milliseconds())
	mix := [][]template{
		{w.parse("SET token:{i} {bytes:16} PX " + life)},
		{w.parse("SET page:{i} {bytes:400} PX " + fmt.Sprint((length / 10).Milliseconds()))},
		{w.parse("HSET session:{i} user {rand:100000} cart {bytes:60}"), w.parse("PEXPIRE session:{i} " + life)},
		{w.parse("RPUSH log:{div:400} {bytes:100}"), w.parse("PEXPIRE log:{div:400} " + life)},
	}
	random, buf, began := rand.New(rand.NewPCG(5, 6)), make([]byte, 1<<16), time.Now()
	ticks := max(int(length/tick)/samples, 1)
	var batch []byte
	for n := 1; n <= ticks*samples; n++ {
		commands := 0
		batch = batch[:0]
		for i := n * keysPerTick; i < (n+1)*keysPerTick; i++ {
			for _, command := range mix[i%len(mix)] {
				batch, commands = w.encode(batch, command, i, random), commands+1
			}
		}
		for _, c := range clients {
			if err := c.exchange(batch, commands, buf); err != nil {
				return err
			}
		}
		time.Sleep(time.Until(began.Add(time.Duration(n) * tick)))
		if n%ticks == 0 {
			sample(fmt.Sprintf("after %s expiring writes, in %.0f s", grouped(float64(n*keysPerTick)), time.Since(began).Seconds()))
		}
	}

	for _, step := range []struct {
		moment string
		setup  repeated
	}{
		{"with 1,000,000 lasting keys added", repeated{1_000_000, w.parse("SET key:{i} {bytes:100}")}},
		{"just after FLUSHALL", repeated{1, w.parse("FLUSHALL")}},
	} {
		for _, c := range clients {
			if err := c.load(&workload{setup: []repeated{step.setup}}); err != nil {
				return err
			}
		}
		sample(step.moment)
	}
	time.Sleep(length / 2)
	sample(fmt.Sprintf("%.0f s later", length.Seconds()/2))
	fmt.Print(page)
	return nil
}

// growth adds keys to one server at a time, and times every pipeline from its first byte to its last reply.
func growth(specs []string, page *markdown) error {
	const depth = 32
	page.head(fmt.Sprintf("%d SETs, on the way to %s keys", depth, grouped(float64(*finalKeys))),
		"Median", "p99", "p99.9", "p99.99", "Longest", "Resident at the end")
	for _, spec := range specs {
		s, err := start(spec, *pin)
		if err != nil {
			return err
		}
		waits, err := grow(s.port, depth)
		resident := s.residentBytes()
		if s.stop(); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		slices.Sort(waits)
		var cells []string
		for _, share := range []float64{0.5, 0.99, 0.999, 0.9999, 1} {
			cells = append(cells, brief(waits[int(share*float64(len(waits)-1))]))
		}
		page.row(s.name, append(cells, megabytes(float64(resident)))...)
	}
	fmt.Print(page)
	return nil
}

func grow(port, depth int) (waits []time.Duration, err error) {
	c, err := dial(port)
	if err != nil {
		return nil, err
	}
	defer c.hangUp()
	w, buf := &workload{}, make([]byte, 1<<12)
	set := w.parse("SET key:{i} value:{i}")
	var batch []byte
	for key := 0; err == nil && key < max(*finalKeys, 1); key += depth {
		batch = batch[:0]
		for i := range depth {
			batch = w.encode(batch, set, key+i, nil)
		}
		began := time.Now()
		err = c.exchange(batch, depth, buf)
		waits = append(waits, time.Since(began))
	}
	return waits, err
}
