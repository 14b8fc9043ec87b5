package hs2

import (
	"fmt"
	"slices"

	"hq/vector/mem"
)

const (
	// bufferBytes is how far a statement may run ahead of its client. It also bounds a reply, but for one long row.
	bufferBytes = 4 << 20
	// rewindBytes is the largest result that is kept after it is read, so that it can be read again.
	rewindBytes = 256 << 10
)

// A result is the rows of an operation that wait for the client. It is not safe for concurrent use.
type result struct {
	memory  *mem.Reservation
	starved bool // the budget refused, so the buffer takes a chunk only when it has no other

	chunks   []*chunk
	next, at int   // the chunk, and the row in it, that will be fetched next
	held     int64 // bytes in chunks
	dropped  bool  // some rows are no longer in chunks

	added, taken int64 // rows
}

func (r *result) unread() int64 { return r.added - r.taken }

func (r *result) full() bool { return r.unread() > 0 && (r.held >= bufferBytes || r.starved) }

func (r *result) add(c *chunk) {
	r.chunks = append(r.chunks, c)
	r.added += int64(c.rows)
	r.hold(c.bytes)
}

func (r *result) hold(bytes int64) {
	r.held += bytes
	r.starved = !r.memory.TryResize(r.held) && r.held > rewindBytes
}

// take fills out with the next rows, of which there may be fewer than asked for.
func (r *result) take(out *rowSet, rows int64) {
	out.offset = r.taken
	for room := int64(bufferBytes); rows > 0 && room > 0 && r.next < len(r.chunks); {
		c := r.chunks[r.next]
		rowBytes := c.bytes/int64(c.rows) + 1
		n := min(rows, int64(c.rows-r.at), room/rowBytes+1)
		out.stretches = append(out.stretches, stretch{c, r.at, r.at + int(n)})
		out.rows += int(n)
		r.taken, rows, room = r.taken+n, rows-n, room-n*rowBytes
		if r.at += int(n); r.at == c.rows {
			r.next, r.at = r.next+1, 0
		}
	}
	if r.next > 0 && (r.dropped || r.held > rewindBytes) {
		r.drop(r.next)
	}
}

// drop frees the first n chunks.
func (r *result) drop(n int) {
	var bytes int64
	for _, c := range r.chunks[:n] {
		bytes += c.bytes
	}
	r.chunks, r.next, r.dropped = slices.Delete(r.chunks, 0, n), 0, true
	r.hold(-bytes)
}

// rewind makes the first row the next again.
func (r *result) rewind() error {
	if r.dropped {
		return fmt.Errorf("FETCH_FIRST cannot go back in a result of over %d KB, since hq streams it; run the query again", rewindBytes>>10)
	}
	r.next, r.at, r.taken = 0, 0, 0
	return nil
}

// discard frees all rows.
func (r *result) discard() {
	r.drop(len(r.chunks))
	r.at, r.taken = 0, r.added
}
