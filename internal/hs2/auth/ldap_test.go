package auth

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// slapdConfiguration lets a name bind with no password, as some directories do.
const slapdConfiguration = `include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
allow bind_anon_dn
%s
database ldif
suffix dc=test
directory %s
`

func people() string {
	entries := "dn: dc=test\nobjectClass: domain\ndc: test\n"
	for _, unit := range [][2]string{{"people", "ana"}, {"robots", "bo"}} {
		entries += fmt.Sprintf("\ndn: ou=%s,dc=test\nobjectClass: organizationalUnit\nou: %[1]s\n", unit[0])
		entries += fmt.Sprintf("\ndn: uid=%[2]s,ou=%[1]s,dc=test\nobjectClass: account\nobjectClass: simpleSecurityObject\nuid: %[2]s\nuserPassword: %[2]s-secret\n", unit[0], unit[1])
	}
	return entries
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// startSlapd starts OpenLDAP, and returns its URL.
func startSlapd(t *testing.T, scheme, options string) string {
	program := os.Getenv("HQ_TEST_SLAPD")
	if program == "" {
		t.Skip("HQ_TEST_SLAPD is not set: give it the path of OpenLDAP's slapd")
	}
	file, address := filepath.Join(t.TempDir(), "slapd.conf"), freeAddress(t)
	check(t, os.WriteFile(file, fmt.Appendf(nil, slapdConfiguration, options, t.TempDir()), 0o600))
	fill := exec.CommandContext(t.Context(), program, "-T", "add", "-f", file)
	fill.Stdin = strings.NewReader(people())
	if output, err := fill.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	server := exec.CommandContext(t.Context(), program, "-d", "0", "-f", file, "-h", scheme+"://"+address)
	check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the context has killed it
	for range 600 {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return scheme + "://" + address
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Fatal("slapd did not start")
	return ""
}

func ldapSettings(urls string) settings {
	return settings{modeKey: "LDAP", ldapPrefix + "url": urls, ldapPrefix + "baseDN": "ou=people,dc=test"}
}

func TestLDAP(t *testing.T) {
	isolate(t)
	base := ldapSettings(startSlapd(t, "ldap", ""))
	d := newDoor(t, base)
	d.admits("ana", "ana-secret", "ana")
	d.admits("ANA", "ana-secret", "ana")
	d.refuses("ana", "bo-secret", wrong)
	d.refuses("ana", "", wrong)
	d.refuses("bo", "bo-secret", wrong)
	d.refuses("uid=bo,ou=robots,dc=test", "bo-secret", "only ASCII letters")

	patterns := settings{ldapPrefix + "userDNPattern": "uid=%s,ou=people,dc=test:uid=%s,ou=robots,dc=test"}
	newDoor(t, base, patterns).admits("bo", "bo-secret", "bo")
	d = newDoor(t, base, patterns, settings{ldapPrefix + "userFilter": "Bo, cy"})
	d.admits("bo", "bo-secret", "bo")
	d.refuses("ana", "ana-secret", wrong)
}

func TestLDAPOverTLS(t *testing.T) {
	isolate(t)
	certificate, key, _ := certify(t)
	options := fmt.Sprintf("TLSCertificateFile %s\nTLSCertificateKeyFile %s\nsecurity tls=1", certificate, key)
	trusting := settings{"hq.server.ldap.ca": certificate}
	secure, upgrading, plain := startSlapd(t, "ldaps", options), startSlapd(t, "ldap", options), startSlapd(t, "ldap", "")
	newDoor(t, ldapSettings(secure), trusting).admits("ana", "ana-secret", "ana")
	newDoor(t, ldapSettings(secure)).refuses("ana", "ana-secret", "unknown authority")
	newDoor(t, ldapSettings(plain), trusting).refuses("ana", "ana-secret", "StartTLS")
	newDoor(t, ldapSettings(plain+" "+upgrading), trusting).admits("ana", "ana-secret", "ana")
}

func TestLDAPOffLoopbackNeedsTLS(t *testing.T) {
	for host, want := range map[string]bool{"127.0.0.1:389": false, "[::1]": false, "localhost": false, "ldap.test": true, "127.0.0.1.test:389": true} {
		if got := new(directory).needsStartTLS(&url.URL{Scheme: "ldap", Host: host}); got != want {
			t.Errorf("%s: got %v", host, got)
		}
	}
}
