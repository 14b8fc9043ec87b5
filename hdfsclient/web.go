package hdfsclient

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"hq/hdfsclient/rpc"
	"hq/internal/vfs"
)

// webTimeout bounds one read, which is of a few megabytes.
const webTimeout = 2 * time.Minute

// web is the way to WebHDFS, where a datanode decodes or decrypts what hq cannot.
type web struct {
	once      sync.Once
	transport http.Transport
	token     rpc.Message // that hq was given, if any
}

func (w *web) close() { w.transport.CloseIdleConnections() }

func (f *FS) readThroughWeb(ctx context.Context, path string, p []byte, offset int64) error {
	query, err := f.webIdentity(ctx)
	if err == nil {
		query.Set("op", "OPEN")
		query.Set("offset", strconv.FormatInt(offset, 10))
		query.Set("length", strconv.Itoa(len(p)))
		// A call finds the active namenode. It also shows that the file is still there.
		if _, err = f.status(ctx, path); err == nil {
			target := f.webAddress(f.namenodes[f.rpc.Active()])
			target.Path, target.RawQuery = "/webhdfs/v1"+path, query.Encode()
			err = f.get(ctx, target.String(), p)
		}
	}
	if err != nil {
		return fmt.Errorf("it is erasure-coded or encrypted, and WebHDFS, which reads such files, failed: %v", err) //nolint:errorlint // the cause is of another path
	}
	return nil
}

func (f *FS) webAddress(n namenode) *url.URL {
	scheme, port := "http", "9870"
	if strings.EqualFold(f.conf["dfs.http.policy"], "HTTPS_ONLY") {
		scheme, port = "https", "9871"
	}
	key := "dfs.namenode." + scheme + "-address"
	host, port, _ := net.SplitHostPort(withPort(strings.TrimSpace(cmp.Or(f.conf[key+n.suffix], f.conf[key])), port))
	if host == "" || host == "0.0.0.0" {
		host, _, _ = net.SplitHostPort(n.address)
	}
	return &url.URL{Scheme: scheme, Host: net.JoinHostPort(host, port)}
}

// webIdentity says who asks. On a secure cluster that is a delegation token, which spares SPNEGO.
func (f *FS) webIdentity(ctx context.Context) (url.Values, error) {
	token := f.web.token
	switch {
	case !f.secure && f.user != vfs.RealUser():
		return url.Values{"user.name": {vfs.RealUser()}, "doas": {f.user}}, nil
	case !f.secure:
		return url.Values{"user.name": {f.user}}, nil
	case token == nil:
		reply, err := f.ask(ctx, "getDelegationToken", rpc.Message{}.WithText(1, ""))
		if err != nil {
			return nil, err
		}
		token = reply.Get(1)
	}
	return url.Values{"delegation": {base64.RawURLEncoding.EncodeToString(writableToken(token))}}, nil
}

func (f *FS) get(ctx context.Context, target string, p []byte) error {
	f.web.once.Do(func() { f.web.transport.DialContext, f.web.transport.MaxIdleConnsPerHost = f.dial, 32 })
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	var response *http.Response
	if err == nil {
		response, err = (&http.Client{Transport: &f.web.transport, Timeout: webTimeout}).Do(request)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // the URL holds the token
	} else if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // only read
	if response.StatusCode == http.StatusOK && response.Header.Get("Content-Type") == "application/octet-stream" {
		_, err = io.ReadFull(response.Body, p)
		return err
	}
	var body struct {
		RemoteException struct{ JavaClassName, Message string }
	}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&body) != nil {
		return fmt.Errorf("%s answers %s, and not with the file", response.Request.URL.Host, response.Status)
	}
	return rpc.NewException(body.RemoteException.JavaClassName, body.RemoteException.Message)
}
