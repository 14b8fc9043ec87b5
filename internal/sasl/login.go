// Package sasl logs in to Kerberos, and holds both sides of Thrift's SASL transport, with the
// mechanisms PLAIN and GSSAPI, and of HTTP's Negotiate.
package sasl

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/types"

	"hq/internal/fault"
)

// ErrLogin is the cause of every failure to get a ticket. Trying again does not help.
var ErrLogin = errors.New("no Kerberos login")

// A Login is a user's Kerberos credentials, from a keytab or a ticket cache. It reads nothing until
// it is used, and is safe for concurrent use.
type Login struct {
	keytab, principal string

	mu       sync.Mutex
	client   *client.Client
	identity Identity
	cached   time.Time // when the cache that client came from was written
}

// An Identity says who is logged in, and how.
type Identity struct {
	Principal string    // such as "ana@EXAMPLE.COM"
	Source    string    // such as "the ticket cache /tmp/krb5cc_1000"
	Expires   time.Time // zero for a keytab, with which hq logs in again by itself
}

// User returns the ShortName of the principal.
func (i Identity) User() string { return ShortName(i.Principal) }

// ShortName is the default rule of hadoop.security.auth_to_local: the first part of a principal.
func ShortName(principal string) string { return principal[:strings.IndexAny(principal+"@", "/@")] }

// NewLogin returns the login of a principal in a keytab; "" is its first. With no keytab, here or in
// KRB5_CLIENT_KTNAME, it is that of the ticket cache.
func NewLogin(keytab, principal string) *Login {
	return &Login{keytab: strings.TrimPrefix(cmp.Or(keytab, os.Getenv("KRB5_CLIENT_KTNAME")), "FILE:"), principal: principal}
}

// Client returns a client that has a valid ticket. Call it for each new connection: it notices a
// new kinit, and names an expired ticket as such.
func (l *Login) Client() (*client.Client, Identity, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var err error
	if l.keytab == "" {
		err = l.readCache()
	} else if l.client == nil {
		err = l.readKeytab()
	}
	if err != nil {
		return nil, Identity{}, loginFailure(err)
	}
	return l.client, l.identity, nil
}

func loginFailure(err error) error { return fault.Errorf(fault.Environment, "%w: %w", ErrLogin, err) }

// Close stops the renewal of tickets.
func (l *Login) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.client != nil {
		l.client.Destroy()
		l.client = nil
	}
}

// readSecrets parses a file of keys. gokrb5 panics on a short one, and its errors can quote the keys.
func readSecrets(path, what string, parse func([]byte) error) (err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot read the %s: %w", what, err)
	}
	defer func() {
		if recover() != nil || err != nil {
			err = fmt.Errorf("%s is damaged, or is not a %s", path, what)
		}
	}()
	return parse(data)
}

func (l *Login) readKeytab() error {
	keys := keytab.New()
	if err := readSecrets(l.keytab, "keytab", keys.Unmarshal); err != nil {
		return err
	}
	settings, _, err := loadConfig()
	if err != nil {
		return err
	}
	for _, entry := range keys.Entries {
		name, realm := strings.Join(entry.Principal.Components, "/"), entry.Principal.Realm
		if l.principal != "" && l.principal != name && l.principal != name+"@"+realm {
			continue
		}
		fresh := client.NewWithKeytab(name, realm, keys, settings, client.DisablePAFXFAST(true))
		if err := fresh.Login(); err != nil {
			return fmt.Errorf("%s@%s cannot log in with the keytab %s: %w", name, realm, l.keytab, err)
		}
		l.client, l.identity = fresh, Identity{Principal: name + "@" + realm, Source: "the keytab " + l.keytab}
		return nil
	}
	return fmt.Errorf("the keytab %s has no key for %s", l.keytab, cmp.Or(l.principal, "any principal"))
}

func (l *Login) readCache() error {
	settings, configured, err := loadConfig()
	if err != nil {
		return err
	}
	path, err := cachePath(configured)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no ticket cache %s; run kinit, or set hq.kerberos.keytab", path)
	} else if err != nil {
		return err
	}
	if l.client == nil || !info.ModTime().Equal(l.cached) {
		if err := l.openCache(path, settings); err != nil {
			return err
		}
		l.cached = info.ModTime()
	}
	if time.Now().After(l.identity.Expires) {
		return fmt.Errorf("the ticket of %s in %s expired at %s; run kinit", l.identity.Principal, path, l.identity.Expires.Format(time.RFC3339))
	}
	return nil
}

func (l *Login) openCache(path string, settings *config.Config) error {
	cache := new(credentials.CCache)
	if err := readSecrets(path, "ticket cache", cache.Unmarshal); err != nil {
		return err
	}
	realm := cache.GetClientRealm()
	ticket, ok := cache.GetEntry(types.NewPrincipalName(nametype.KRB_NT_SRV_INST, "krbtgt/"+realm))
	if !ok {
		return fmt.Errorf("the ticket cache %s holds no ticket-granting ticket; run kinit", path)
	}
	// gokrb5 gives up on a ticket in the last sixth of its life unless it can renew it.
	ticket.AuthTime = ticket.EndTime
	fresh, err := client.NewFromCCache(cache, settings, client.DisablePAFXFAST(true))
	if err != nil {
		return fmt.Errorf("the ticket cache %s: %w", path, err)
	}
	l.client = fresh
	l.identity = Identity{cache.GetClientPrincipalName().PrincipalNameString() + "@" + realm, "the ticket cache " + path, ticket.EndTime}
	return nil
}

// cachePath finds the cache as MIT's library does, given krb5.conf's default_ccache_name.
func cachePath(configured string) (string, error) {
	uid := strconv.Itoa(os.Getuid())
	usual := "/tmp/krb5cc_" + uid
	configured = strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{TEMP}", os.TempDir()).Replace(configured)
	name := cmp.Or(os.Getenv("KRB5CCNAME"), configured, usual)
	kind, path, hasKind := strings.Cut(name, ":")
	if !hasKind {
		return name, nil
	}
	if kind == "FILE" {
		return path, nil
	}
	if _, err := os.Stat(usual); err == nil && name == configured {
		return usual, nil // where Hadoop's own clients look
	}
	return "", fmt.Errorf("the ticket cache is of the kind %s, and hq reads only files; export KRB5CCNAME=FILE:%s and run kinit", kind, usual)
}
