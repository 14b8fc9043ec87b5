package auth

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"hq/internal/sasl"
)

// loginPatience is how long a client has for TLS and SASL together.
const loginPatience = 20 * time.Second

// The first byte of a connection tells its transport.
const (
	saslStart    = 0x01
	thriftBinary = 0x80
)

// A Conn is an admitted connection. Each Write must be one whole Thrift message.
type Conn struct {
	// User is "" for NOSASL, which only the mode NONE admits.
	User string
	io.ReadWriter
}

// Accept runs the login on a connection from Listen. The caller still owns raw, and closes it.
func (g *Guard) Accept(raw net.Conn) (*Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), g.patience)
	defer cancel()
	if err := raw.SetDeadline(time.Now().Add(g.patience)); err != nil {
		return nil, err
	}
	buffered := bufio.NewReader(raw)
	first, err := buffered.Peek(1)
	if err != nil {
		return nil, err
	}
	conn := &Conn{ReadWriter: struct {
		io.Reader
		io.Writer
	}{buffered, raw}}
	switch {
	case first[0] == saslStart:
		conn.User, conn.ReadWriter, err = g.acceptor(ctx, raw.RemoteAddr().String()).Accept(conn.ReadWriter)
	case first[0] != thriftBinary:
		err = errors.New("the client speaks neither SASL nor Thrift's binary protocol")
	case g.mode != modeNone:
		err = errors.New("the client did not log in, and NOSASL is only for the mode NONE")
	}
	if err != nil {
		g.failures.Add(1)
		return nil, err
	}
	return conn, raw.SetDeadline(time.Time{})
}

func (g *Guard) acceptor(ctx context.Context, remote string) sasl.Acceptor {
	if g.service != nil {
		return sasl.Acceptor{Service: g.service, Protection: g.protection}
	}
	return sasl.Acceptor{Password: func(user, password string) (string, error) { return g.login(ctx, remote, user, password) }}
}

const maxPasswordBytes = 1024

// errLogin starts with Hive's words, and does not say which of the two was wrong.
var errLogin = errors.New("Error validating the login: the user or the password is wrong") //nolint:staticcheck // as Hive spells it

func (g *Guard) login(ctx context.Context, remote, user, password string) (string, error) {
	user = cmp.Or(user, "anonymous")
	if err := checkName(user, g.mode == modeFile || g.mode == modeLDAP); err != nil {
		return "", err
	}
	// To an LDAP server an empty password is a successful anonymous login.
	if g.mode != modeNone && (password == "" || len(password) > maxPasswordBytes) {
		return "", errLogin
	}
	from, _, _ := net.SplitHostPort(remote)
	return g.check(ctx, from, user, password)
}

type userKey struct{}

// User returns the user of a request that passed HTTP. It is "" for a POST with no login under NONE.
func User(ctx context.Context) string {
	user, _ := ctx.Value(userKey{}).(string)
	return user
}

// HTTP lets only requests with a login through to next. It also keeps out those that a web page of
// another site has a browser send.
func (g *Guard) HTTP(next http.Handler) http.Handler {
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A site that points its own name at loopback is the same origin, but sends that name.
		if g.mode == modeNone && !isLoopback(r.Host) {
			http.Error(w, "without authentication, this server answers only as localhost or a loopback address", http.StatusForbidden)
			return
		}
		user, err := g.identify(w, r)
		if err != nil {
			g.challenge(w, r, err)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), userKey{}, user)))
	}))
}

func (g *Guard) identify(w http.ResponseWriter, r *http.Request) (string, error) {
	if g.service != nil {
		user, answer, err := g.service.AcceptHTTP(r.Header.Get("Authorization"))
		if answer != "" {
			w.Header().Set("WWW-Authenticate", answer)
		}
		return user, cmp.Or(err, checkName(user, false))
	}
	user, password, given := r.BasicAuth()
	if !given && g.mode == modeNone && r.Method == http.MethodPost {
		return "", nil
	}
	if !given {
		return "", errors.New("this server needs a user and a password")
	}
	ctx, cancel := context.WithTimeout(r.Context(), g.patience)
	defer cancel()
	return g.login(ctx, r.RemoteAddr, user, password)
}

func (g *Guard) challenge(w http.ResponseWriter, r *http.Request, err error) {
	if r.Header.Get("Authorization") != "" {
		g.failures.Add(1)
	}
	scheme, status := `Basic realm="hq", charset="UTF-8"`, http.StatusUnauthorized
	if g.service != nil {
		scheme = "Negotiate"
	}
	if errors.Is(err, errThrottled) {
		status = http.StatusTooManyRequests
	}
	w.Header().Set("WWW-Authenticate", scheme)
	http.Error(w, err.Error(), status)
}

// isLoopback judges a host, with or without a port, by its text alone.
func isLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return strings.EqualFold(host, "localhost") || net.ParseIP(strings.Trim(host, "[]")).IsLoopback()
}
