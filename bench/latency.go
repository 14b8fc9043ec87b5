package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"hq/hdfsclient/rpc"
)

const addedLatency = 5 * time.Millisecond

// A slowNetwork stands on loopback in front of the servers of an HDFS, and delays each call.
type slowNetwork struct {
	calls atomic.Int64

	mu     sync.Mutex
	fronts map[string]net.Listener // by the server's address
}

func (n *slowNetwork) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, listener := range n.fronts {
		listener.Close()
	}
}

// front returns the address that stands for a server's.
func (n *slowNetwork) front(server string, relay func(client, server net.Conn)) (*net.TCPAddr, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.fronts[server] == nil {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		if n.fronts == nil {
			n.fronts = map[string]net.Listener{}
		}
		n.fronts[server] = listener
		go accept(listener, server, relay)
	}
	return n.fronts[server].Addr().(*net.TCPAddr), nil
}

func accept(listener net.Listener, address string, relay func(client, server net.Conn)) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			if server, err := net.Dial("tcp", address); err == nil {
				defer server.Close()
				relay(client, server)
			}
		}()
	}
}

// relayRead serves a connection to a datanode, on which a call follows the end of the last.
func (n *slowNetwork) relayRead(client, server net.Conn) {
	const status = 3           // the bytes with which a client ends a read
	go io.Copy(client, server) //nolint:errcheck // hq sees any failure
	for request := make([]byte, 4096); ; {
		size, err := client.Read(request)
		if size > status {
			n.calls.Add(1)
			time.Sleep(addedLatency)
		}
		if _, writeErr := server.Write(request[:size]); err != nil || writeErr != nil {
			return
		}
	}
}

// relayCalls serves a connection to a namenode, whose replies it delays each on its own.
func (n *slowNetwork) relayCalls(client, server net.Conn) {
	const greeting = 7
	var methods sync.Map // by call
	go func() {
		defer server.Close()
		requests := bufio.NewReader(client)
		_, err := io.CopyN(server, requests, greeting)
		for err == nil {
			var request []rpc.Message
			if request, err = rpc.ReadFrame(requests); err == nil {
				methods.Store(protowire.DecodeZigZag(uint64(request[0].Int(3))), request[1].Text(1))
				_, err = server.Write(rpc.Frame(request...))
			}
		}
	}()
	for replies := bufio.NewReader(server); ; {
		reply, err := rpc.ReadFrame(replies)
		if err != nil {
			return
		}
		if method, _ := methods.LoadAndDelete(reply[0].Int(1)); method == "getBlockLocations" {
			reply[1] = n.redirect(reply[1], 1, 2, 3, 1) // the locations, their blocks, their datanodes, their IDs
		}
		n.calls.Add(1)
		time.AfterFunc(addedLatency, func() { _, _ = client.Write(rpc.Frame(reply...)) })
	}
}

// redirect gives the datanodes at a path of fields the ports of their fronts.
func (n *slowNetwork) redirect(m rpc.Message, path ...protowire.Number) rpc.Message {
	const ip, port = 1, 4
	if len(path) == 0 {
		front, err := n.front(fmt.Sprint(m.Text(ip), ":", m.Int(port)), n.relayRead)
		if err != nil {
			return nil // hq refuses the reply
		}
		return m.WithInt(port, int64(front.Port))
	}
	changed := m.Without(path[0])
	for inner := range m.All(path[0]) {
		changed = changed.With(path[0], n.redirect(inner, path[1:]...))
	}
	return changed
}
