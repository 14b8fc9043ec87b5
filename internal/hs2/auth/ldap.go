package auth

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"

	"hq/internal/conf"
)

// ldapPatience is how long one LDAP server may take over one login.
const ldapPatience = 5 * time.Second

const ldapPrefix = "hive.server2.authentication.ldap."

// ldapFilters are Hive's keys that keep some users out, and that hq cannot follow.
var ldapFilters = []string{"groupFilter", "customLDAPQuery", "userSearchFilter", "groupSearchFilter"}

// A directory checks a password by binding as its user.
type directory struct {
	servers     []*url.URL
	patterns    []string // of the names to bind as, with %s for the user
	users       []string // the only ones, if there are any
	authorities *x509.CertPool
}

func (g *Guard) useLDAP(settings *conf.Settings) error {
	for _, name := range ldapFilters {
		if strings.TrimSpace(settings.Properties()[ldapPrefix+name]) != "" {
			return fmt.Errorf("%s is not supported, and ignoring it would let more users in; use %s", ldapPrefix+name, conf.LDAPUsers.Name())
		}
	}
	d := &directory{patterns: bindPatterns(settings), users: conf.List(strings.ToLower(conf.LDAPUsers.Get(settings)))}
	for text := range strings.FieldsSeq(conf.LDAPURL.Get(settings)) {
		server, err := url.Parse(text)
		if err != nil || server.Scheme != "ldap" && server.Scheme != "ldaps" || server.Hostname() == "" {
			return fmt.Errorf("%s holds %q, and not ldap://HOST or ldaps://HOST", conf.LDAPURL.Name(), text)
		}
		d.servers = append(d.servers, server)
	}
	if len(d.servers) == 0 || len(d.patterns) == 0 {
		return fmt.Errorf("LDAP needs %s, and a baseDN, userDNPattern or Domain", conf.LDAPURL.Name())
	}
	if slices.ContainsFunc(d.patterns, func(pattern string) bool { return !strings.Contains(pattern, "%s") }) {
		return fmt.Errorf("each pattern of %s needs a %%s for the user", conf.LDAPPatterns.Name())
	}
	if path := conf.LDAPAuthority.Get(settings); path != "" {
		pem, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if d.authorities = x509.NewCertPool(); !d.authorities.AppendCertsFromPEM(pem) {
			return fmt.Errorf("%s holds no certificate in PEM", path)
		}
	}
	g.description, g.check = "log in as a user of "+d.servers[0].Redacted(), newThrottle(d.check).check
	return nil
}

// bindPatterns follows Hive's LdapUtils.createCandidatePrincipals, but takes no DN from a client.
func bindPatterns(settings *conf.Settings) (patterns []string) {
	if domain := conf.LDAPDomain.Get(settings); domain != "" {
		return []string{"%s@" + domain}
	}
	base := conf.LDAPBaseDN.Get(settings)
	for pattern := range strings.SplitSeq(conf.LDAPPatterns.Get(settings), ":") {
		if pattern = strings.TrimSpace(pattern); pattern != "" {
			patterns = append(patterns, pattern)
		}
	}
	if len(patterns) == 0 && base != "" {
		return []string{conf.LDAPUserKey.Get(settings) + "=%s," + base}
	}
	return patterns
}

// check is given a plain name, which needs no escape in a DN. LDAP ignores its case.
func (d *directory) check(ctx context.Context, user, password string) (string, error) {
	if user = strings.ToLower(user); len(d.users) > 0 && !slices.Contains(d.users, user) {
		return "", errLogin
	}
	var err error
	for _, server := range d.servers {
		if err = d.bind(ctx, server, user, password); err == nil {
			return user, nil
		} else if errors.Is(err, errLogin) {
			return "", err
		}
	}
	return "", fmt.Errorf("no LDAP server could check the login: %w", err)
}

func (d *directory) bind(ctx context.Context, server *url.URL, user, password string) error {
	ctx, cancel := context.WithTimeout(ctx, ldapPatience)
	defer cancel()
	secure := &tls.Config{ServerName: server.Hostname(), RootCAs: d.authorities, MinVersion: tls.VersionTLS12}
	deadline, _ := ctx.Deadline()
	conn, err := ldap.DialURL(server.String(), ldap.DialWithDialer(&net.Dialer{Deadline: deadline}), ldap.DialWithTLSConfig(secure))
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() }) // on return too
	if d.needsStartTLS(server) {
		if err := conn.StartTLS(secure); err != nil {
			return fmt.Errorf("StartTLS: %w", err)
		}
	}
	for _, pattern := range d.patterns {
		err := conn.Bind(strings.ReplaceAll(pattern, "%s", user), password)
		if !ldap.IsErrorAnyOf(err, ldap.LDAPResultInvalidCredentials, ldap.LDAPResultNoSuchObject) {
			return err
		}
	}
	return errLogin
}

// needsStartTLS spares only a server on loopback for which no authority was named.
func (d *directory) needsStartTLS(server *url.URL) bool {
	return server.Scheme == "ldap" && (!isLoopback(server.Host) || d.authorities != nil)
}
