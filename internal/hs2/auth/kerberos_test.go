package auth

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"hq/internal/filesystems/clustertest"
	"hq/internal/sasl"
)

const service = "hive/localhost@HQ.TEST"

func kerberosSettings(t *testing.T) settings {
	return settings{
		modeKey: "KERBEROS", "hive.server2.thrift.bind.host": "localhost",
		modeKey + ".kerberos.keytab": clustertest.Need(t, "HQ_TEST_KEYTAB"), modeKey + ".kerberos.principal": "hive/_HOST@HQ.TEST",
	}
}

func TestKerberos(t *testing.T) {
	isolate(t)
	login := clustertest.Login(t)
	for _, qop := range []string{"auth", "auth-int", "auth-conf"} {
		d := newDoor(t, kerberosSettings(t), settings{"hive.server2.thrift.sasl.qop": qop})
		if name, err := whoAmI(sasl.DialThrift(d.dial(), login, service, sasl.AnyProtection)); name != "hq" {
			t.Errorf("%s: got %q, %v", qop, name, err)
		}
	}
	d := newDoor(t, kerberosSettings(t))
	d.refuses("hq", "any", "needs Kerberos")
	_, err := whoAmI(d.dial(), nil)
	wantError(t, "NOSASL", err, "no greeting")
	_, err = sasl.DialThrift(d.dial(), login, "hdfs/localhost", sasl.AnyProtection)
	wantError(t, "a ticket for another key of the keytab", err, "refused")

	header, err := sasl.Negotiate(login, service)
	check(t, err)
	negotiate := func(r *http.Request) { r.Header.Set("Authorization", header) }
	if name, err := d.request(http.MethodPost, negotiate); name != "hq" {
		t.Errorf("HTTP: got %q, %v", name, err)
	}
	_, err = d.request(http.MethodPost, negotiate)
	wantError(t, "the same token again", err, "401 Unauthorized Negotiate: the Kerberos ticket was refused: replay")
}

// Like a browser, curl wraps its ticket for HTTP/host in SPNEGO.
func TestKerberosBySPNEGO(t *testing.T) {
	isolate(t)
	d := newDoor(t, kerberosSettings(t), settings{modeKey + ".spnego.principal": "HTTP/_HOST@HQ.TEST"})
	output, err := exec.CommandContext(t.Context(), "curl", "-sS", "--noproxy", "*", "--negotiate", "-u", ":",
		strings.Replace(d.url, "127.0.0.1", "localhost", 1)).CombinedOutput()
	if string(output) != "hq" {
		t.Errorf("got %q, %v", output, err)
	}
}
