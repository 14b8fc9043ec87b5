// Package auth decides who a client of the server is, and opens that client's confined sessions.
// docs/security.md has the rules.
package auth

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/sasl"
	"hq/ql"
)

// The values of hive.server2.authentication.
const (
	modeGenerated = "GENERATED"
	modeFile      = "FILE"
	modeLDAP      = "LDAP"
	modeKerberos  = "KERBEROS"
	modeNone      = "NONE"
)

// startPatience bounds the checks of the cluster at start.
const startPatience = time.Minute

// A Guard admits clients. It is safe for concurrent use.
type Guard struct {
	mode        string
	description string
	address     net.IP
	tls         *tls.Config // nil without TLS

	check      checker // nil under Kerberos
	service    *sasl.Service
	protection sasl.Protection
	patience   time.Duration // for one login
	failures   atomic.Int64

	confinement *ql.Confinement
	doAs        bool
	writers     []string
}

// A checker returns the name of the user whose password this is. from is the client's IP address.
type checker func(ctx context.Context, from, user, password string) (string, error)

// Open returns the guard that the engine's settings describe. It fails if they are unsafe.
func Open(engine *ql.Engine) (*Guard, error) {
	settings := engine.Settings()
	g := &Guard{mode: modeOf(settings), doAs: conf.DoAs.Get(settings), patience: loginPatience}
	for _, step := range []func(*conf.Settings) error{g.chooseAddress, g.loadTLS, g.checkExposure, g.chooseMode} {
		if err := step(settings); err != nil {
			return nil, &fault.Error{Kind: fault.Environment, Err: err}
		}
	}
	g.chooseWriters(settings)
	ctx, cancel := context.WithTimeout(context.Background(), startPatience)
	defer cancel()
	var err error
	if g.confinement, err = engine.Confine(ctx, secretFiles(settings)...); err != nil {
		return nil, err
	}
	return g, nil
}

func modeOf(settings *conf.Settings) string {
	mode := strings.ToUpper(conf.Authentication.Get(settings))
	if mode == "NOSASL" {
		return modeNone
	}
	return mode
}

// secretFiles lists those of every mode: the next start may be in another.
func secretFiles(settings *conf.Settings) []string {
	password, _ := conf.ServerPasswordFile(settings)
	users, _ := usersFile(settings)
	paths := []string{password, users}
	for _, key := range []conf.Key[string]{conf.TLSKey, conf.TLSCertificate, conf.LDAPAuthority, conf.ServerKeytab, conf.HTTPKeytab} {
		paths = append(paths, key.Get(settings))
	}
	return paths
}

// chooseAddress resolves the host once, so that the address that is judged is the one that is used.
func (g *Guard) chooseAddress(settings *conf.Settings) error {
	address, err := net.ResolveIPAddr("ip", cmp.Or(conf.BindHost.Get(settings), "127.0.0.1"))
	if err != nil {
		return fmt.Errorf("%s: %w", conf.BindHost.Name(), err)
	}
	g.address = address.IP
	return nil
}

func (g *Guard) loadTLS(settings *conf.Settings) error {
	certificate, key := conf.TLSCertificate.Get(settings), conf.TLSKey.Get(settings)
	switch on := conf.UseTLS.Get(settings); {
	case !on && certificate+key == "":
		return nil
	case !on:
		return fmt.Errorf("the server has a certificate, but %s is not true", conf.UseTLS.Name())
	case certificate == "" || key == "":
		return fmt.Errorf("%s needs PEM files in %s and %s; hq does not read Java's key stores",
			conf.UseTLS.Name(), conf.TLSCertificate.Name(), conf.TLSKey.Name())
	}
	pair, err := tls.LoadX509KeyPair(certificate, key)
	if err != nil {
		return fmt.Errorf("cannot load the server's certificate: %w", err)
	}
	g.tls = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	return nil
}

func (g *Guard) checkExposure(*conf.Settings) error {
	switch {
	case g.address.IsLoopback():
		return nil
	case g.mode == modeNone:
		return fmt.Errorf("%s=NONE is for loopback only, and %s is %s", conf.Authentication.Name(), conf.BindHost.Name(), g.address)
	case g.mode != modeKerberos && g.tls == nil:
		return fmt.Errorf("passwords would cross the network in the clear, since %s is %s; set %s", conf.BindHost.Name(), g.address, conf.UseTLS.Name())
	}
	return nil
}

func (g *Guard) chooseMode(settings *conf.Settings) error {
	switch g.mode {
	case modeGenerated:
		return g.useGenerated(settings)
	case modeFile:
		return g.useFile(settings)
	case modeLDAP:
		return g.useLDAP(settings)
	case modeKerberos:
		return g.useKerberos(settings)
	case modeNone:
		g.description = "no authentication: anyone on this machine may connect under any name"
		g.check = func(_ context.Context, _, user, _ string) (string, error) { return user, nil }
		return nil
	}
	return fmt.Errorf("%s=%s is not supported; hq has GENERATED, FILE, LDAP, KERBEROS and NONE", conf.Authentication.Name(), g.mode)
}

func (g *Guard) chooseWriters(settings *conf.Settings) {
	switch g.writers = conf.List(conf.Writers.Get(settings)); {
	case len(g.writers) > 0:
	case g.mode == modeGenerated || g.doAs: // the password stands for the server's own user; or HDFS decides
		g.writers = []string{"*"}
	case g.mode == modeNone:
		if own, err := user.Current(); err == nil {
			g.writers = []string{own.Username}
		}
	}
}

// Describe says how clients log in, for the message at start.
func (g *Guard) Describe() string { return g.description }

// TLS reports whether the listeners use TLS.
func (g *Guard) TLS() bool { return g.tls != nil }

// FailedLogins returns how many logins were refused.
func (g *Guard) FailedLogins() int64 { return g.failures.Load() }

// Listen listens on a port of the server's address; 0 is any free one.
func (g *Guard) Listen(port int) (net.Listener, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(g.address.String(), strconv.Itoa(port)))
	if err != nil || g.tls == nil {
		return listener, err
	}
	return tls.NewListener(listener, g.tls), nil
}

// A Request is what a client says when it opens a session.
type Request struct {
	User     string // believed only where the transport has no user
	Settings map[string]string
}

// NewSession opens a confined session for the user of a transport, and returns whose it is. It
// applies the request's settings and variables, but not use:database.
func (g *Guard) NewSession(_ context.Context, user string, request Request) (session *ql.Session, owner string, err error) {
	if owner = user; owner == "" && g.mode == modeNone {
		owner = cmp.Or(request.User, "anonymous")
	}
	if err := checkName(owner, g.doAs); err != nil {
		return nil, "", fault.Errorf(fault.Semantic, "%w: %w", conf.ErrRefused, err)
	}
	mayWrite := slices.Contains(g.writers, "*") || slices.Contains(g.writers, owner)
	if session, err = g.confinement.NewSession(owner, mayWrite); err != nil {
		return nil, "", err
	}
	for _, name := range slices.Sorted(maps.Keys(request.Settings)) {
		value := request.Settings[name]
		if name == "use:database" || name == "hive.server2.proxy.user" && value == owner {
			continue
		}
		if err := session.Set(strings.TrimPrefix(name, "set:"), value); err != nil {
			return nil, "", errors.Join(err, session.Close())
		}
	}
	return session, owner, nil
}

const maxNameBytes = 256

// checkName refuses a name that could pass for more than a name. A plain one is also safe in a
// path, a DN and a line of a file.
func checkName(name string, plain bool) error {
	if strings.TrimSpace(name) == "" || len(name) > maxNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("a user's name has 1 to %d bytes, and no control character", maxNameBytes)
	}
	if strings.Contains(name, "${") { // Hadoop would expand it in the name of a job
		return errors.New("a user's name cannot hold a variable")
	}
	for i, c := range name {
		word := c < unicode.MaxASCII && (unicode.IsLetter(c) || unicode.IsDigit(c) || c == '_')
		if plain && !word && (i == 0 || !strings.ContainsRune(".-@", c)) {
			return errors.New("a user's name has only ASCII letters, digits and _, and after the first also . - and @")
		}
	}
	return nil
}
