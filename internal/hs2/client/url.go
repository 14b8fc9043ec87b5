package client

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"hq/internal/sasl"
)

const scheme = "jdbc:hive2://"

// A URL is a parsed jdbc:hive2://host:port/database;parameters?settings#variables.
type URL struct {
	Host, Port     string // Host is "" for Hive's embedded mode
	Database       string
	User, Password string
	Settings       map[string]string
	Variables      map[string]string

	noSASL        bool
	principal     string
	protection    sasl.Protection
	proxyUser     string
	tls           bool
	trustStore    string
	trustPassword string
	plainPassword bool // may cross a network without TLS
	http          bool
	httpPath      string
	headers       map[string]string
	fetchSize     int64
	timeout       time.Duration // of each call
}

// ParseURL reads a URL as Hive's JDBC driver does. It refuses a parameter that hq would not obey.
// No error quotes the value of a password.
func ParseURL(text string) (*URL, error) {
	// Beeline drops these quotes, and Airflow relies on that.
	rest, ok := strings.CutPrefix(strings.Trim(text, `"'`), scheme)
	if !ok {
		return nil, errors.New("the URL must start with " + scheme)
	}
	rest, variables, _ := strings.Cut(rest, "#")
	rest, settings, _ := strings.Cut(rest, "?")
	rest, parameters, _ := strings.Cut(rest, ";")
	address, database, _ := strings.Cut(rest, "/")
	u := &URL{
		Database: database, Settings: pairs(settings), Variables: pairs(variables),
		protection: sasl.AnyProtection, headers: map[string]string{}, fetchSize: 10000,
	}
	for name, value := range pairs(parameters) {
		if err := u.set(name, value); err != nil {
			return nil, fmt.Errorf("the URL's parameter %s: %w", name, err)
		}
	}
	return u, u.setAddress(address)
}

func pairs(list string) map[string]string {
	values := map[string]string{}
	for pair := range strings.SplitSeq(list, ";") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			values[name] = value
		}
	}
	return values
}

func (u *URL) setAddress(address string) (err error) {
	if strings.ContainsAny(address, ",@") {
		return errors.New("the URL must name one server, as host:port")
	}
	if u.Host, u.Port, err = net.SplitHostPort(address); err != nil {
		u.Host, u.Port = strings.Trim(address, "[]"), "10000"
	}
	if _, err := strconv.ParseUint(u.Port, 10, 16); err != nil {
		return fmt.Errorf("the URL's port %q is not a number below 65536", u.Port)
	}
	return nil
}

var errUnsupported = errors.New("it is not supported by hq")

func (u *URL) set(name, value string) (err error) {
	switch lower := strings.ToLower(value); name {
	case "user":
		u.User = value
	case "password":
		u.Password = value
	case "auth":
		u.noSASL = lower == "nosasl"
		err = oneOf(lower, "nosasl", "", "none", "plain", "ldap", "pam", "custom", "kerberos")
	case "principal":
		u.principal = value
	case "saslQop", "sasl.qop":
		u.protection = map[string]sasl.Protection{"auth": sasl.AnyProtection, "auth-int": sasl.Integrity, "auth-conf": sasl.Privacy}[lower]
		err = oneOf(lower, "auth", "auth-int", "auth-conf")
	case "hive.server2.proxy.user":
		u.proxyUser = value
	case "ssl":
		u.tls, err = strconv.ParseBool(lower)
	case "sslTrustStore":
		u.trustStore = value
	case "trustStorePassword":
		u.trustPassword = value
	case "allowPlainPassword":
		u.plainPassword, err = strconv.ParseBool(lower)
	case "transportMode", "hive.server2.transport.mode":
		u.http = lower == "http"
		err = oneOf(lower, "binary", "http")
	case "httpPath", "hive.server2.thrift.http.path":
		u.httpPath = value
	case "fetchSize":
		var rows uint64
		rows, err = strconv.ParseUint(value, 10, 31)
		u.fetchSize = cmp.Or(int64(rows), u.fetchSize)
	case "socketTimeout":
		var milliseconds uint64
		milliseconds, err = strconv.ParseUint(value, 10, 31)
		u.timeout = time.Duration(milliseconds) * time.Millisecond
	case "serviceDiscoveryMode":
		if lower != "none" {
			err = errors.New("discovery through ZooKeeper is not supported by hq; name one of the servers")
		}
	case "trustStoreType", "zooKeeperNamespace", "cookieAuth", "cookieName", "retries", "retryInterval", "applicationName", "fetchThreads":
		// These change neither who is trusted nor what a statement does.
	default:
		header, ok := strings.CutPrefix(name, "http.header.")
		if !ok {
			return errUnsupported
		}
		u.headers[header] = value
	}
	return err
}

func oneOf(value string, allowed ...string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%q is not supported by hq", value)
}

// Address returns the server's host and port.
func (u *URL) Address() string { return net.JoinHostPort(u.Host, u.Port) }

// IsLoopback reports whether the server is on this machine. It trusts no name but localhost.
func (u *URL) IsLoopback() bool {
	address, err := netip.ParseAddr(u.Host)
	return u.Host == "localhost" || err == nil && address.IsLoopback()
}

// TakesPassword reports whether the way of logging in that the URL chooses sends a password.
func (u *URL) TakesPassword() bool { return u.Host != "" && u.principal == "" && (u.http || !u.noSASL) }
