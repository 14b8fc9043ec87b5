package hdfsclient

import (
	"io"
	"net"
	"sync"
	"time"
)

// idleLife is well within the four seconds for which a datanode waits for another request.
const idleLife = time.Second

// A read ends with a packet that has no data and a header of 25 bytes, and with the client's answer to it.
const emptyPacket, checksumsOK = "\x00\x00\x00\x04\x00\x19", "\x02\x08\x06"

// idleConns keeps connections to datanodes between reads. Each new one costs a round trip, and the
// datanode a thread, which is most of the cost of a small file.
type idleConns struct {
	mu    sync.Mutex
	conns map[string][]idleConn // by address, newest last
}

type idleConn struct {
	net.Conn
	expiry *time.Timer
}

// take returns nil if there is none.
func (c *idleConns) take(address string) net.Conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	for conns := c.conns[address]; len(conns) > 0; conns = c.conns[address] {
		last := conns[len(conns)-1]
		if c.conns[address] = conns[:len(conns)-1]; last.expiry.Stop() {
			return last.Conn
		}
	}
	return nil
}

// keep ends a read whose bytes have all been taken, which the library leaves undone: it takes the
// empty packet that follows them, and tells the datanode that the checksums were right.
func (c *idleConns) keep(address string, conn net.Conn) {
	trailer := make([]byte, len(emptyPacket)+25)
	err := conn.SetDeadline(time.Now().Add(idleLife))
	if err == nil {
		_, err = io.ReadFull(conn, trailer)
	}
	if err == nil {
		_, err = io.WriteString(conn, checksumsOK)
	}
	if err != nil || string(trailer[:len(emptyPacket)]) != emptyPacket {
		_ = conn.Close()
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conns == nil {
		c.conns = map[string][]idleConn{}
	}
	c.conns[address] = append(c.conns[address], idleConn{conn, time.AfterFunc(idleLife, func() { _ = conn.Close() })})
}
