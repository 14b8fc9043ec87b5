package hdfsclient

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net"
	"slices"
	"strconv"

	"hq/hdfsclient/rpc"
)

// The fields of LocatedBlocksProto, LocatedBlockProto, ExtendedBlockProto and DatanodeIDProto.
const (
	blocksLength, blocksList, blocksOpen, blocksLast           = 1, 2, 3, 4
	blocksLastIsComplete, blocksEncryption, blocksErasureCoded = 5, 6, 7

	blockIdentity, blockOffset, blockReplicas, blockToken = 1, 2, 3, 5
	identityID, identityLength                            = 2, 4
	nodeIP, nodeHost, nodeTransferPort, nodeRPCPort       = 1, 2, 4, 6
)

// A block is a stretch of a file, with where its replicas are and the token that opens them.
type block struct {
	start, end int64
	located    rpc.Message
}

func blockOf(located rpc.Message) block {
	start := located.Int(blockOffset)
	return block{start, start + located.Get(blockIdentity).Int(identityLength), located}
}

func (b block) id() int64 { return b.located.Get(blockIdentity).Int(identityID) }

// until returns the block as if it ended no later than end.
func (b block) until(end int64) rpc.Message {
	identity := b.located.Get(blockIdentity).WithInt(identityLength, min(b.end, end)-b.start)
	return b.located.Without(blockIdentity).With(blockIdentity, identity)
}

// locate returns the LocatedBlocksProto of all of a file.
func (f *FS) locate(ctx context.Context, loc string) (rpc.Message, error) {
	reply, err := f.rpc.Call(ctx, "getBlockLocations", about(loc).WithInt(2, 0).WithInt(3, math.MaxInt64/2))
	if err == nil && reply.Get(1) == nil {
		err = fs.ErrNotExist
	}
	return reply.Get(1), err
}

// blocksOf returns a file's blocks that are not empty. One that is still being written ends with
// its last flushed byte, which only its datanodes know.
func (f *FS) blocksOf(ctx context.Context, located rpc.Message) (blocks []block, err error) {
	for each := range located.All(blocksList) {
		blocks = append(blocks, blockOf(each))
	}
	if unfinished := located.Get(blocksLast); unfinished != nil && located.Int(blocksLastIsComplete) == 0 {
		last := blockOf(unfinished)
		flushed, err := f.flushedLength(ctx, unfinished)
		if err != nil {
			return nil, fmt.Errorf("the file is being written, and no datanode can say how long it is: %w", err)
		}
		last.end = last.start + flushed
		blocks = append(slices.DeleteFunc(blocks, func(b block) bool { return b.start >= last.start }), last)
	}
	return slices.DeleteFunc(blocks, func(b block) bool { return b.start == b.end }), nil
}

func (f *FS) flushedLength(ctx context.Context, located rpc.Message) (int64, error) {
	var failure error
	for node := range located.All(blockReplicas) {
		options := f.rpcOptions("ClientDatanodeProtocol", 0)
		options.Addresses = []string{f.address(node, true)}
		if token := located.Get(blockToken); len(token.Get(1)) > 0 {
			options.Login = f.tokenLogin(token)
		} else {
			options.User = f.user
		}
		client := rpc.NewClient(options)
		reply, err := client.Call(ctx, "getReplicaVisibleLength", rpc.Message{}.With(1, located.Get(blockIdentity)))
		client.Close()
		if err == nil {
			return reply.Int(1), nil
		}
		// A writer that has not sent the block's first byte has made no replica, and DFSInputStream
		// takes that block for empty.
		if !rpc.Threw(err, "ReplicaNotFoundException") {
			failure = err
		}
	}
	if located.Get(blockReplicas) == nil {
		failure = errors.New("the namenode knows of no replica")
	}
	return 0, failure
}

// address returns where a datanode moves blocks, or where it takes calls.
func (f *FS) address(node rpc.Message, forCalls bool) string {
	id := node.Get(1)
	host, port := id.Text(nodeIP), id.Int(nodeTransferPort)
	if f.transfer.UseDatanodeHostname {
		host = id.Text(nodeHost)
	}
	if forCalls {
		port = id.Int(nodeRPCPort)
	}
	return net.JoinHostPort(host, strconv.FormatInt(port, 10))
}
