package client

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/beltran/gohive/v2/hiveserver"
	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"hq/formats"
	"hq/formats/serde"
	"hq/internal/filesystems/clustertest"
	"hq/internal/hs2"
	"hq/internal/hs2/auth"
	"hq/internal/sasl"
	"hq/ql"
	"hq/ql/catalog"
	"hq/vector"
	"hq/vector/types"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A server is hq's own, with the start of a URL for each transport.
type server struct{ binary, http, password string }

func startServer(t *testing.T, pairs ...string) server {
	dir := t.TempDir()
	t.Setenv("XDG_STATE_HOME", dir)
	settings := map[string]string{
		"hive.metastore.warehouse.dir": dir + "/warehouse", "hq.conf.dir": dir, "hive.server2.transport.mode": "all",
		"hive.server2.thrift.port": "0", "hive.server2.thrift.http.port": "0", "hive.server2.webui.port": "0",
	}
	for i := 0; i < len(pairs); i += 2 {
		settings[pairs[i]] = pairs[i+1]
	}
	engine, err := ql.Open(settings)
	check(t, err)
	s, err := hs2.Start(engine)
	check(t, err)
	t.Cleanup(func() { check(t, errors.Join(s.Shutdown(context.Background()), engine.Close())) })
	password, _ := auth.LocalPassword(engine.Settings())
	return server{scheme + s.Addr() + "/", scheme + s.HTTPAddr() + "/;transportMode=http", ";password=" + password}
}

func dial(t *testing.T, text string) (*Client, error) {
	url, err := ParseURL(text)
	check(t, err)
	login := sasl.NewLogin("", "")
	t.Cleanup(login.Close)
	c, err := Dial(t.Context(), url, login)
	if err == nil {
		t.Cleanup(func() { check(t, c.Close()) })
	}
	return c, err
}

func wantRefusal(t *testing.T, url, want string) {
	t.Helper()
	if _, err := dial(t, url); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", url, err, want)
	}
}

// printed returns a statement's header and rows.
func printed(ctx context.Context, c *Client, statement string) (string, error) {
	var text []byte
	_, err := c.Execute(ctx, statement, ql.Output{
		Columns: func(columns []formats.Column) error {
			text = fmt.Appendln(text, catalog.Names(columns))
			return nil
		},
		Batch: func(b *vector.Batch) error {
			text = serde.NewPrinter(b.Types(), time.UTC).AppendRows(text, b)
			return nil
		},
	})
	return string(text), err
}

// exercise makes the same demands of any server.
func exercise(t *testing.T, url string) {
	t.Helper()
	c, err := dial(t, url+";fetchSize=9?hive.cli.print.header=true#v=7")
	check(t, err)
	want := func(statement, want string) {
		t.Helper()
		if got, err := printed(t.Context(), c, statement); err != nil || got != want {
			t.Errorf("%s: %.100s\n got %q, %v\nwant %q", url, statement, got, err, want)
		}
	}
	want(`SELECT -1Y a, 2S b, ${v} c, 4L d, float(0.1) e, 0.1D f, CAST(-1.5 AS decimal(30, 4)) g, true h, NULL i, 'x中' j,
		binary('b') k, DATE '2020-01-02' l, TIMESTAMP '2020-01-02 03:04:05.6' m, map('k', array(1)) n, '${hiveconf:hive.cli.print.header}' o`,
		"[a b c d e f g h i j k l m n o]\n-1\t2\t7\t4\t0.1\t0.1\t-1.5000\ttrue\tNULL\tx中\tb\t2020-01-02\t2020-01-02 03:04:05.6\t{\"k\":[1]}\ttrue\n")
	want("SELECT explode(array("+strings.Repeat("1, NULL, 2, ", 10)+"3)) n", "[n]\n"+strings.Repeat("1\nNULL\n2\n", 10)+"3\n")
	want("SELECT length('"+strings.Repeat("x", 20000)+"') n", "[n]\n20000\n")
	want("USE default", "")

	_, err = printed(t.Context(), c, "SELECT nosuch")
	if failure, ok := errors.AsType[*Error](err); !ok || failure.State != "42000" || !strings.Contains(failure.Message, "nosuch") {
		t.Errorf("%s: got %#v", url, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = c.Execute(ctx, "SELECT explode(split(space(999999), ' '))", ql.Output{Batch: func(*vector.Batch) error { cancel(); return nil }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("%s: got %v", url, err)
	}
	want("SET hivevar:v", "[set]\nhivevar:v=7\n")
}

func TestRealHiveServer2(t *testing.T) {
	exercise(t, scheme+clustertest.Need(t, "HQ_TEST_HIVESERVER")+"/default;user=ana;password=any")
}

func TestPasswords(t *testing.T) {
	s := startServer(t)
	exercise(t, s.binary+s.password)
	exercise(t, s.http+s.password)
	wantRefusal(t, s.binary+";password=wrong", "refused")
	wantRefusal(t, s.http+";password=wrong", "401")
	wantRefusal(t, s.binary+";auth=noSasl", "as on the server")
	wantRefusal(t, s.binary+"nosuch"+s.password, "nosuch")
	// This address also reaches the test's server, but is not one of loopback.
	elsewhere := strings.Replace(s.binary, "127.0.0.1", "0.0.0.0", 1) + s.password
	wantRefusal(t, elsewhere, "in the clear")
	_, err := dial(t, elsewhere+";allowPlainPassword=true")
	check(t, err)
}

func TestNoSASL(t *testing.T) {
	exercise(t, startServer(t, "hive.server2.authentication", "NONE").binary+";auth=noSasl")
}

func TestTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	donor.Close()
	certificate := donor.Certificate()
	file := func(data []byte, err error) string {
		path := filepath.Join(t.TempDir(), "file")
		check(t, errors.Join(err, os.WriteFile(path, data, 0o600)))
		return path
	}
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	asPEM := file(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}), err)
	store, jks := keystore.New(), new(bytes.Buffer)
	check(t, store.SetTrustedCertificateEntry("a", keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X509", Content: certificate.Raw}}))
	check(t, store.Store(jks, []byte("changeit")))

	s := startServer(t, "hive.server2.use.SSL", "true", "hq.server.tls.certificate", asPEM,
		"hq.server.tls.key", file(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), nil))
	const trust = ";ssl=true;trustStorePassword=changeit;sslTrustStore="
	exercise(t, s.http+s.password+trust+asPEM)
	exercise(t, s.binary+s.password+trust+file(jks.Bytes(), nil))
	exercise(t, s.binary+s.password+trust+file(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{certificate}, "changeit")))
	exercise(t, s.binary+s.password+trust+file(pkcs12.Modern.Encode(donor.TLS.Certificates[0].PrivateKey, certificate, nil, "changeit")))
	wantRefusal(t, s.binary+s.password, "as on the server")
	wantRefusal(t, startServer(t).binary+trust+asPEM, "as on the server")
	wantRefusal(t, s.binary+s.password+";ssl=true", "certificate")
	wantRefusal(t, s.http+s.password+";ssl=true", "certificate")
	wantRefusal(t, s.binary+s.password+trust+file([]byte("junk"), nil), "could not read")
}

func TestKerberos(t *testing.T) {
	const principal = "hive/localhost@HQ.TEST"
	for _, protection := range []string{"auth", "auth-conf"} {
		s := startServer(t, "hive.server2.authentication", "KERBEROS", "hive.server2.thrift.sasl.qop", protection,
			"hive.server2.authentication.kerberos.keytab", clustertest.Need(t, "HQ_TEST_KEYTAB"),
			"hive.server2.authentication.kerberos.principal", principal)
		exercise(t, s.binary+";principal="+principal+";saslQop="+protection)
		if protection == "auth" {
			exercise(t, s.http+";principal="+principal)
			wantRefusal(t, s.binary+";principal="+principal+";saslQop=auth-conf", "protect")
		}
	}
}

func TestACancellationReachesAStatementThatYieldsNothing(t *testing.T) {
	s := startServer(t)
	c, err := dial(t, s.binary+s.password)
	check(t, err)
	const many = " LATERAL VIEW explode(split(space(99999 + length(s)), ' ')) "
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err = printed(ctx, c, "SELECT max(concat(a, b)) FROM (SELECT '' s) t"+many+"u AS a"+many+"v AS b")
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	_, err = printed(t.Context(), c, "SELECT 1")
	check(t, err)
}

func TestMalformedRowsAreRefused(t *testing.T) {
	integers := func(values ...int32) *hiveserver.TColumn {
		return &hiveserver.TColumn{I32Val: &hiveserver.TI32Column{Values: values}}
	}
	text := &hiveserver.TColumn{StringVal: &hiveserver.TStringColumn{Values: []string{"x"}}}
	for _, columns := range [][]*hiveserver.TColumn{{integers(1)}, {text, text}, {integers(1), text}, {integers(1), {}}} {
		if err := decode(&hiveserver.TRowSet{Columns: columns}, vector.NewBatch([]*types.Type{types.Int, types.Decimal(3, 0)})); err == nil {
			t.Errorf("%v was taken", columns)
		}
	}
	if err := decode(&hiveserver.TRowSet{Columns: []*hiveserver.TColumn{integers(1), integers()}}, vector.NewBatch([]*types.Type{types.Int, types.Int})); err == nil {
		t.Error("columns of different lengths were taken")
	}
}
