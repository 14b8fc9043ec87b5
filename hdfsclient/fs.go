// Package hdfsclient is HDFS as a vfs.FS.
//
// Calls to the namenode go through package rpc. Blocks are read and written by
// github.com/colinmarc/hdfs, whose own calls to the namenode a session relays.
package hdfsclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"hq/hdfsclient/rpc"
	"hq/internal/sasl"
	"hq/internal/vfs"
)

const (
	rpcPort     = "8020"
	dialTimeout = 20 * time.Second
	// patience is how long a call is repeated while the namenode fails over or leaves safe mode.
	patience = 2 * time.Minute
	// mostReads bounds the connections to datanodes, each of which costs one of them a thread.
	mostReads = 256
)

// An FS is one HDFS. It connects on first use, and is safe for concurrent use.
type FS struct {
	authority string // the one spelling of it
	conf      map[string]string
	namenodes []namenode
	user      string // whose home holds the trash
	secure    bool
	umask     int64
	transfer  hdfs.ClientOptions // how to talk to datanodes
	dial      func(ctx context.Context, network, address string) (net.Conn, error)

	rpc   *rpc.Client
	reads chan struct{} // holds one for each read in progress
	idle  idleConns
	web   web

	kept      sync.Map // replies that hold for a while, by method
	reachable sync.Map // when each datanode last took a connection, by address
}

// A namenode is one of those of a nameservice, or the only one.
type namenode struct {
	address string
	suffix  string // of its keys in the configuration
}

// New returns the HDFS at authority, which is a host, a nameservice of the Hadoop configuration, or ""
// for that configuration's fs.defaultFS. login serves if the cluster needs Kerberos. New does not connect.
func New(authority string, conf map[string]string, login *sasl.Login) (*FS, error) {
	if authority == "" {
		scheme, fallback, _ := vfs.Split(cmp.Or(conf["fs.defaultFS"], conf["fs.default.name"]))
		if authority = fallback; scheme != "hdfs" || authority == "" {
			return nil, errors.New("the location names no namenode, and fs.defaultFS is not an HDFS")
		}
	}
	f := &FS{conf: conf, transfer: hdfs.ClientOptionsFromConf(conf), reads: make(chan struct{}, mostReads)}
	f.dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	f.authority, f.namenodes = findNamenodes(authority, conf)
	var err error
	if f.umask, err = parseUmask(cmp.Or(conf["fs.permissions.umask-mode"], "022")); err != nil {
		return nil, err
	}
	options := f.rpcOptions("ClientProtocol", patience)
	for _, n := range f.namenodes {
		options.Addresses = append(options.Addresses, n.address)
	}
	if err := f.identify(&options, login); err != nil {
		return nil, err
	}
	f.rpc = rpc.NewClient(options)
	return f, nil
}

func (f *FS) rpcOptions(protocol string, patience time.Duration) rpc.Options {
	return rpc.Options{
		Protocol: "org.apache.hadoop.hdfs.protocol." + protocol, Patience: patience,
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			return f.dial(ctx, network, address)
		},
	}
}

// Close ends the connections.
func (f *FS) Close() error {
	f.rpc.Close()
	f.web.close()
	return nil
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r <= ' ' })
}

// findNamenodes also returns the one spelling of the authority: a nameservice for any of its namenodes.
func findNamenodes(authority string, conf map[string]string) (string, []namenode) {
	address := strings.ToLower(withPort(authority, rpcPort))
	for _, service := range append([]string{authority}, splitList(conf["dfs.nameservices"])...) {
		var found []namenode
		matches := service == authority
		for _, id := range append(splitList(conf["dfs.ha.namenodes."+service]), "") {
			suffix := strings.TrimSuffix("."+service+"."+id, ".")
			if at := strings.TrimSpace(conf["dfs.namenode.rpc-address"+suffix]); at != "" {
				found = append(found, namenode{withPort(at, rpcPort), suffix})
				matches = matches || strings.EqualFold(withPort(at, rpcPort), address)
			}
		}
		if matches && len(found) > 0 {
			return service, found
		}
	}
	return address, []namenode{{address: address}}
}

func withPort(address, port string) string {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return address + ":" + port
	}
	return address
}

// parseUmask takes "027", or "u=rwx,g=rx,o=", which names what is allowed.
func parseUmask(text string) (int64, error) {
	if umask, err := strconv.ParseUint(strings.TrimSpace(text), 8, 9); err == nil {
		return int64(umask), nil
	}
	umask := int64(0o777)
	for _, clause := range splitList(text) {
		who, what, ok := strings.Cut(clause, "=")
		if !ok || who == "" || strings.Trim(who, "ugoa") != "" || strings.Trim(what, "rwx-") != "" {
			return 0, fmt.Errorf("fs.permissions.umask-mode is %q, and neither like 022 nor like u=rwx,g=rx,o=", text)
		}
		for bit := range 9 {
			if strings.ContainsAny(who, "a"+"ogu"[bit/3:][:1]) && strings.Contains(what, "xwr"[bit%3:][:1]) {
				umask &^= 1 << bit
			}
		}
	}
	return umask, nil
}

type keptReply struct {
	reply rpc.Message
	at    time.Time
}

// ask is a call whose reply is kept for a while: the server's defaults, a key or a token.
func (f *FS) ask(ctx context.Context, method string, request rpc.Message) (rpc.Message, error) {
	const life = 10 * time.Minute
	if kept, ok := f.kept.Load(method); ok && time.Since(kept.(keptReply).at) < life {
		return kept.(keptReply).reply, nil
	}
	reply, err := f.rpc.Call(ctx, method, request)
	if err == nil {
		f.kept.Store(method, keptReply{reply, time.Now()})
	}
	return reply, err
}

// A refusal is a denial in the namenode's words, which name the user and the directory at fault.
type refusal string

func (r refusal) Error() string      { return string(r) }
func (refusal) Is(target error) bool { return target == fs.ErrPermission }

// translate names the location in an error, and makes it match those of package vfs. It passes nil.
func translate(op, loc string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := err.(*fs.PathError); ok { //nolint:errorlint // one further down is of another file
		err = inner.Err
	}
	if thrown, ok := errors.AsType[*rpc.Exception](err); ok {
		err = meaning(thrown)
	}
	return &fs.PathError{Op: op, Path: loc, Err: err}
}

func meaning(thrown *rpc.Exception) error {
	says := func(words string) bool { return strings.Contains(thrown.Message, words) }
	switch class := thrown.Class; {
	case class == "FileNotFoundException":
		return fs.ErrNotExist
	case class == "FileAlreadyExistsException", class == "AlreadyBeingCreatedException", says("must both be directories"):
		return fs.ErrExist
	case class == "PathIsNotEmptyDirectoryException":
		return syscall.ENOTEMPTY
	case class == "ParentNotDirectoryException", class == "AccessControlException" && says("is not a directory"):
		return vfs.ErrNotDir
	case class == "AccessControlException" && says("authentication is not enabled"):
		return errors.New("the cluster needs Kerberos: set HADOOP_CONF_DIR to a configuration with hadoop.security.authentication=kerberos")
	case class == "AccessControlException":
		return refusal(thrown.Message)
	case class == "UnknownCryptoProtocolVersionException":
		return errors.New("writing into an encryption zone is not supported")
	case says("can't be moved") && says("encryption zone"):
		return vfs.ErrCrossDevice
	}
	return thrown
}
