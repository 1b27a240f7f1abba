package replication

import (
	"fmt"
	"io"
	"net"
	"time"

	"github.com/understudy-db/understudy/server/internal/storage"
)

const (
	transferWindow = 4 << 20 // of a snapshot, that may wait in memory for a replica to read it
	transferRest   = time.Millisecond
)

// transfer sends r the image as an RDB file, in the background and in constant memory.
func (n *Node) transfer(r *Replica, image *storage.Image) {
	e, marked := n.e, r.KnowsEOF
	image.Aux = append(image.Aux, n.notes()...)
	image.Omit(r.SkipsData, r.SkipsFunctions)
	pace := storage.Of(e).NewPace(e.Done())
	e.Go(func() {
		err := writeSnapshot(snapshotWriter{n, r}, image, pace, marked)
		e.Do(func() {
			switch {
			case r.client.Ended():
			case err != nil:
				e.Log.Warningf("Synchronization with replica %s failed: %v", r.Address, err)
				r.client.Kill()
			case r.SnapshotOnly:
				r.client.Quit()
			case marked && !r.spoke:
				r.stage = loading
			default:
				e.Log.Noticef("Synchronization with replica %s succeeded", r.Address)
				n.stream(r)
			}
		})
	})
}

// writeSnapshot encloses the file in two random marks, or else gives its size first.
func writeSnapshot(w io.Writer, image *storage.Image, pace *storage.Pace, marked bool) error {
	var head, tail string
	if marked {
		tail = NewID()
		head = "EOF:" + tail
	} else {
		var size byteCount
		if err := image.WriteRDB(&size, pace); err != nil {
			return err
		}
		head = fmt.Sprint(size)
	}
	if _, err := fmt.Fprintf(w, "$%s\r\n", head); err != nil {
		return err
	}
	if err := image.WriteRDB(w, pace); err != nil {
		return err
	}
	_, err := io.WriteString(w, tail)
	return err
}

type byteCount int64

func (c *byteCount) Write(p []byte) (int, error) {
	*c += byteCount(len(p))
	return len(p), nil
}

// A snapshotWriter adds to a replica's output as fast as that is read. It takes the lock itself.
type snapshotWriter struct {
	node    *Node
	replica *Replica
}

func (w snapshotWriter) Write(p []byte) (int, error) {
	e, cl := w.node.e, w.replica.client
	for rest := p; len(rest) > 0; {
		open, room := false, 0
		e.Do(func() {
			open, room = !cl.Ended(), min(transferWindow-cl.Buffered(), len(rest))
			if open && room > 0 {
				w.node.send(w.replica, rest[:room])
				w.replica.heardAt, rest = e.Clock.Uptime(), rest[room:]
			}
		})
		if !open {
			return len(p) - len(rest), net.ErrClosed
		}
		if room <= 0 {
			time.Sleep(transferRest)
		}
	}
	return len(p), nil
}
