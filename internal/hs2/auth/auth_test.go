package auth

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hq/internal/conf"
	"hq/internal/sasl"
	"hq/ql"
)

type settings = map[string]string

const modeKey = "hive.server2.authentication"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, what string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want an error with %q", what, err, want)
	}
}

// isolate gives the test an empty warehouse, configuration and state directory.
func isolate(t *testing.T) {
	for _, name := range []string{"XDG_STATE_HOME", "XDG_DATA_HOME", "HIVE_CONF_DIR", "HADOOP_CONF_DIR"} {
		t.Setenv(name, t.TempDir())
	}
}

func open(t *testing.T, all ...settings) (*Guard, error) {
	merged := settings{}
	for _, some := range all {
		maps.Copy(merged, some)
	}
	engine, err := ql.Open(merged)
	check(t, err)
	t.Cleanup(func() { check(t, engine.Close()) })
	return Open(engine)
}

// A door is a guard with a binary and an HTTP port, each of which answers with its client's name.
type door struct {
	*Guard
	t       *testing.T
	address string
	url     string
	trust   *tls.Config
}

func newDoor(t *testing.T, all ...settings) *door {
	g, err := open(t, all...)
	check(t, err)
	return doorOf(t, g)
}

func doorOf(t *testing.T, g *Guard) *door {
	binary, err := g.Listen(0)
	check(t, err)
	web, err := g.Listen(0)
	check(t, err)
	t.Cleanup(func() { check(t, errors.Join(binary.Close(), web.Close())) })
	go func() {
		for raw, err := binary.Accept(); err == nil; raw, err = binary.Accept() {
			go greet(g, raw)
		}
	}()
	go http.Serve(web, g.HTTP(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { //nolint:errcheck // until it is closed
		_, _ = io.WriteString(w, User(r.Context()))
	})))
	d := &door{Guard: g, t: t, address: binary.Addr().String(), url: "http://" + web.Addr().String()}
	if g.TLS() {
		d.url = "https://" + web.Addr().String()
	}
	return d
}

// greeting starts as a Thrift message does.
const greeting = "\x80hello "

func greet(g *Guard, raw net.Conn) {
	defer raw.Close()
	if conn, err := g.Accept(raw); err == nil {
		heard := make([]byte, len(greeting))
		if _, err := io.ReadFull(conn, heard); err == nil {
			_, _ = conn.Write(append(heard, conn.User...))
		}
	}
}

func (d *door) dial() net.Conn {
	conn, err := net.Dial("tcp", d.address)
	check(d.t, err)
	d.t.Cleanup(func() { conn.Close() })
	if d.trust != nil {
		return tls.Client(conn, d.trust)
	}
	return conn
}

// whoAmI returns the name with which the door greets a stream.
func whoAmI(stream io.ReadWriter, err error) (string, error) {
	if err == nil {
		_, err = io.WriteString(stream, greeting)
	}
	if err != nil {
		return "", err
	}
	reply, _ := io.ReadAll(stream)
	if name, ok := strings.CutPrefix(string(reply), greeting); ok {
		return name, nil
	}
	return "", errors.New("no greeting")
}

func (d *door) request(method string, change func(*http.Request)) (string, error) {
	r, err := http.NewRequestWithContext(d.t.Context(), method, d.url, nil)
	check(d.t, err)
	change(r)
	response, err := (&http.Transport{TLSClientConfig: d.trust, DisableKeepAlives: true}).RoundTrip(r)
	check(d.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", errors.New(response.Status + " " + response.Header.Get("WWW-Authenticate") + ": " + string(body))
	}
	return string(body), err
}

// logins tries a password on both ports.
func (d *door) logins(user, password string, judge func(port, name string, err error)) {
	d.t.Helper()
	name, err := whoAmI(sasl.DialPlain(d.dial(), user, password))
	judge("binary", name, err)
	name, err = d.request(http.MethodPost, func(r *http.Request) { r.SetBasicAuth(user, password) })
	judge("HTTP", name, err)
}

func (d *door) admits(user, password, want string) {
	d.t.Helper()
	d.logins(user, password, func(port, name string, err error) {
		if name != want || err != nil {
			d.t.Errorf("%s as %s: got %q, %v; want %s", port, user, name, err, want)
		}
	})
}

func (d *door) refuses(user, password, want string) {
	d.t.Helper()
	d.logins(user, password, func(port, _ string, err error) { wantError(d.t, port+" as "+user, err, want) })
}

const wrong = "Error validating the login"

// certify writes the certificate and key that package httptest has for 127.0.0.1.
func certify(t *testing.T) (certificate, key string, trust *tls.Config) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	der, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	check(t, err)
	certificate, key = filepath.Join(t.TempDir(), "certificate.pem"), filepath.Join(t.TempDir(), "key.pem")
	check(t, os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	check(t, os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), 0o600))
	trust = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	trust.RootCAs.AddCert(server.Certificate())
	return certificate, key, trust
}

func TestDefaultIsLoopbackAndAGeneratedPassword(t *testing.T) {
	isolate(t)
	d := newDoor(t)
	password, err := LocalPassword(nil)
	check(t, err)
	path := filepath.Join(os.Getenv("XDG_STATE_HOME"), "hq", "server.password")
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 || !strings.HasPrefix(d.address, "127.0.0.1:") || strings.Contains(d.Describe(), password) {
		t.Errorf("got %v, %v at %s: %s", info, err, d.address, d.Describe())
	}
	d.admits("ana", password, "ana")
	d.refuses("ana", password+"x", wrong)
	d.refuses("ana", "", wrong)
	d.refuses("ana\nbo", password, "control character")
	_, err = whoAmI(d.dial(), nil)
	wantError(t, "NOSASL", err, "no greeting")
	_, err = d.request(http.MethodPost, func(*http.Request) {})
	wantError(t, "no header", err, "401 Unauthorized Basic")
	for until := time.Now().Add(time.Minute); d.FailedLogins() < 7 && time.Now().Before(until); {
		time.Sleep(time.Millisecond) // a refusal is sent before it is counted
	}
	if got := d.FailedLogins(); got != 7 {
		t.Errorf("%d logins failed, want 7", got)
	}
	newDoor(t).admits("bo", password, "bo")

	check(t, os.Chmod(path, 0o640))
	_, err = open(t)
	wantError(t, "a file that others can read", err, "chmod 600")
	check(t, errors.Join(os.Chmod(path, 0o600), os.WriteFile(path, []byte("short\n"), 0o600)))
	_, err = open(t)
	wantError(t, "a short password", err, "fewer than 20")
}

func TestUnsafeSettingsStopTheServer(t *testing.T) {
	isolate(t)
	certificate, key, _ := certify(t)
	withTLS := settings{"hive.server2.use.SSL": "true", "hq.server.tls.certificate": certificate, "hq.server.tls.key": key}
	everywhere := settings{"hive.server2.thrift.bind.host": "0.0.0.0"} // Open does not listen
	directory := settings{modeKey: "LDAP", ldapPrefix + "url": "ldap://127.0.0.1", ldapPrefix + "baseDN": "dc=test"}
	for _, c := range []struct {
		want string
		all  []settings
	}{
		{"in the clear", []settings{everywhere}},
		{"in the clear", []settings{everywhere, {modeKey: "FILE"}}},
		{"in the clear", []settings{everywhere, directory}},
		{"loopback only", []settings{everywhere, withTLS, {modeKey: "NONE"}}},
		{"loopback only", []settings{everywhere, {modeKey: "nosasl"}}},
		{"PAM is not supported", []settings{{modeKey: "PAM"}}},
		{"is not supported", []settings{{modeKey: ""}}},
		{"key stores", []settings{{"hive.server2.use.SSL": "true"}}},
		{"is not true", []settings{withTLS, {"hive.server2.use.SSL": "false"}}},
		{"--add-user", []settings{{modeKey: "FILE"}}},
		{"KERBEROS needs", []settings{{modeKey: "KERBEROS"}}},
		{"groupFilter is not supported", []settings{directory, {ldapPrefix + "groupFilter": "analysts"}}},
		{"needs a %s", []settings{directory, {ldapPrefix + "userDNPattern": "uid=ana,dc=test"}}},
		{"must stay private", []settings{withTLS, {"hq.server.roots": filepath.Dir(key)}}},
		{"must stay private", []settings{{"hq.server.roots": os.Getenv("XDG_STATE_HOME"), "hive.log.dir": t.TempDir()}}},
		{"needs a Metastore", []settings{{"hive.server2.enable.doAs": "true"}}},
	} {
		_, err := open(t, c.all...)
		wantError(t, c.want, err, c.want)
	}
	_, err := open(t, everywhere, withTLS)
	check(t, err)
}

func TestTLS(t *testing.T) {
	isolate(t)
	certificate, key, trust := certify(t)
	d := newDoor(t, settings{"hive.server2.use.SSL": "true", "hq.server.tls.certificate": certificate, "hq.server.tls.key": key})
	password, err := LocalPassword(nil)
	check(t, err)
	_, err = sasl.DialPlain(d.dial(), "ana", password)
	wantError(t, "without TLS", err, "")
	d.trust = trust
	d.admits("ana", password, "ana")
}

func TestNoneKeepsWebPagesOut(t *testing.T) {
	isolate(t)
	d := newDoor(t, settings{modeKey: "NONE"})
	d.admits("Ana Lima", "", "Ana Lima")
	if _, _, err := d.NewSession(t.Context(), "", Request{User: "${env.HOME}"}); !errors.Is(err, conf.ErrRefused) {
		t.Errorf("a variable as a name: got %v", err)
	}
	if name, err := whoAmI(d.dial(), nil); name != "" || err != nil {
		t.Errorf("NOSASL: got %q, %v", name, err)
	}
	_, err := d.request(http.MethodPost, func(*http.Request) {})
	check(t, err)
	_, err = d.request(http.MethodPost, func(r *http.Request) { r.Host = "site.test" })
	wantError(t, "another name", err, "403")
	_, err = d.request(http.MethodPost, func(r *http.Request) { r.Header.Set("Origin", "http://site.test") })
	wantError(t, "another origin", err, "403")
	d.url = "http://" + d.address
	r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, d.url, strings.NewReader(greeting))
	check(t, err)
	if response, err := new(http.Transport).RoundTrip(r); err == nil || d.FailedLogins() != 1 {
		t.Errorf("HTTP on the binary port: got %v, %v", response, err)
	}
}

func TestLoginIsBoundedInSizeAndTime(t *testing.T) {
	isolate(t)
	g, err := open(t)
	check(t, err)
	conn := doorOf(t, g).dial()
	_, err = io.WriteString(conn, "\x01\x7f\xff\xff\xff")
	check(t, err)
	if reply, _ := io.ReadAll(conn); !strings.Contains(string(reply), "the limit is 131072") {
		t.Errorf("a huge message: got %q", reply)
	}
	hasty, err := open(t)
	check(t, err)
	hasty.patience = time.Millisecond
	_, err = io.ReadAll(doorOf(t, hasty).dial()) // ends only if the server hangs up
	check(t, err)
}

func TestFileOfUsers(t *testing.T) {
	isolate(t)
	check(t, AddUser(nil, "ana", "first: päss"))
	d := newDoor(t, settings{modeKey: "FILE"})
	d.admits("ana", "first: päss", "ana")
	d.refuses("cy", "first: päss", wrong)
	path, _ := usersFile(nil)
	text, err := readPrivate(path)
	if err != nil || strings.Contains(text, "first") {
		t.Errorf("the file holds %q (%v)", text, err)
	}
	// The vector is from RFC 7914, section 11.
	check(t, os.WriteFile(path, []byte("bo:pbkdf2-sha256:1:salt:55ac046e56e3089fec1691c22544b605f94185216dde0465e68b9d57c20dacbc\n"), 0o600))
	d.admits("bo", "passwd", "bo")
	for range failuresOfUser / 2 {
		d.refuses("bo", "guess", wrong)
	}
	d.refuses("bo", "passwd", "too many failed logins")
	wantError(t, "a name with a colon", AddUser(nil, "a:b", "x"), "only ASCII letters")
	wantError(t, "no password", AddUser(nil, "cy", ""), "1 to 1024")
}

func TestThrottleForgetsAfterAWindow(t *testing.T) {
	password, calls, now := "old", 0, time.Now()
	throttle := newThrottle(func(_ context.Context, user, given string) (string, error) {
		if calls++; given != password {
			return "", errLogin
		}
		return user, nil
	})
	throttle.now = func() time.Time { return now }
	want := func(from, user, given string, want error) {
		t.Helper()
		if _, err := throttle.check(t.Context(), from, user, given); !errors.Is(err, want) {
			t.Fatalf("%s at %s: got %v, want %v", user, from, err, want)
		}
	}
	for i := range failuresOfAddress {
		want("here", strings.Repeat("u", 1+i), "guess", errLogin)
	}
	want("here", "ana", "old", errThrottled)
	want("there", "ana", "old", nil)
	if want("there", "ana", "old", nil); calls != failuresOfAddress+1 {
		t.Errorf("the slow check ran %d times", calls)
	}
	password, now = "new", now.Add(window)
	want("there", "ana", "old", errLogin)
	want("here", "ana", "new", nil)
}

func TestSessions(t *testing.T) {
	isolate(t)
	own, err := user.Current()
	check(t, errors.Join(err, AddUser(nil, "ana", "x")))
	for _, c := range []struct {
		mode, writers, user, claimed, owner string
		writes                              bool
	}{
		{"GENERATED", "", "ana", "bo", "ana", true},
		{"GENERATED", "bo", "ana", "bo", "ana", false},
		{"FILE", "", "ana", "", "ana", false},
		{"FILE", "bo, ana", "ana", "", "ana", true},
		{"NONE", "", "", "", "anonymous", false},
		{"NONE", "", "", own.Username, own.Username, true},
		{"NONE", "*", "ana", "", "ana", true},
	} {
		g, err := open(t, settings{modeKey: c.mode, "hq.server.writers": c.writers})
		check(t, err)
		session, owner, err := g.NewSession(t.Context(), c.user, Request{User: c.claimed})
		check(t, err)
		_, err = session.Execute(t.Context(), "DROP TABLE IF EXISTS t", ql.Output{})
		if owner != c.owner || (err == nil) != c.writes {
			t.Errorf("%+v: got %s, %v", c, owner, err)
		}
		check(t, session.Close())
	}
}

func TestOpeningSettingsAreConfined(t *testing.T) {
	isolate(t)
	g, err := open(t)
	check(t, err)
	for _, name := range []string{"hive.server2.proxy.user", "set:hiveconf:hive.log.dir", "set:hq.threads", "fs.defaultFS"} {
		if _, _, err := g.NewSession(t.Context(), "ana", Request{Settings: settings{name: "1"}}); !errors.Is(err, conf.ErrRefused) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, _, err := g.NewSession(t.Context(), "", Request{User: "ana"}); !errors.Is(err, conf.ErrRefused) {
		t.Errorf("a name without a login: got %v", err)
	}
	session, _, err := g.NewSession(t.Context(), "ana", Request{Settings: settings{"set:hivevar:a": "1", "set:hiveconf:b": "2", "use:database": "d"}})
	check(t, err)
	if got, err := session.Substitute("${a}${hiveconf:b}"); got != "12" {
		t.Errorf("got %q, %v", got, err)
	}
	check(t, session.Close())
}

func FuzzUsers(f *testing.F) {
	f.Add("ana:pbkdf2-sha256:1:salt:00\n\n")
	f.Fuzz(func(t *testing.T, text string) {
		users, _ := parseUsers(text)
		for name, h := range users {
			if checkName(name, true) != nil || h.rounds < 1 || h.rounds > maxRounds {
				t.Errorf("got %q: %+v", name, h)
			}
		}
	})
}
