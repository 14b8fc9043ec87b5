package sasl

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"
)

// The exchange itself is tested against Java's servers, in ql/catalog/metastore and hdfsclient.

func write(t *testing.T, path, text string) string {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestConfigFollowsIncludes(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/d/b.conf", "[realms]\nB = {\nkdc = 127.0.0.1:2\n}\n[libdefaults]\npermitted_enctypes = DEFAULT")
	write(t, dir+"/d/ignored.rpmsave", "[libdefaults]\ndefault_realm = B")
	t.Setenv("KRB5_CONFIG", dir+"/none:"+write(t, dir+"/krb5.conf", "includedir "+dir+"/d\n"+
		"[libdefaults]\n default_realm = A\n dns_canonicalize_hostname = fallback\n default_ccache_name = KCM:\n[realms]\nA = {\nkdc = 127.0.0.1:1\n}"))
	settings, cache, err := loadConfig()
	if err != nil || len(settings.Realms) != 2 || settings.LibDefaults.DefaultRealm != "A" || cache != "KCM:" {
		t.Errorf("got %+v, %q, %v", settings, cache, err)
	}
}

func TestLoginNamesTheCause(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("KRB5_CONFIG", write(t, dir+"/krb5.conf", ""))
	t.Setenv("KRB5_CLIENT_KTNAME", "")
	for _, c := range []struct{ cache, keytab, want string }{
		{dir + "/none", "", "run kinit"},
		{"KEYRING:persistent:0", "", "export KRB5CCNAME=FILE:"},
		{"FILE:" + write(t, dir+"/short", "\x05"), "", "is damaged"},
		{"", write(t, dir+"/keytab", "\x05\x02\x00\x00\x00\x40sesame"), "is damaged"},
	} {
		t.Setenv("KRB5CCNAME", c.cache)
		if _, _, err := NewLogin(c.keytab, "").Client(); !errors.Is(err, ErrLogin) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func layer(protection Protection) *GSSAPI {
	key := types.EncryptionKey{KeyType: etypeID.AES128_CTS_HMAC_SHA1_96, KeyValue: bytes.Repeat([]byte{7}, 16)}
	return &GSSAPI{Protection: protection, key: key, cipher: crypto.Aes128CtsHmacSha96{}, verified: true}
}

// signed returns a server's first token, as gokrb5 makes it.
func signed(t testing.TB, message string) []byte {
	token := gssapi.WrapToken{Flags: sentByAcceptor, EC: 12, Payload: []byte(message)}
	if err := token.SetCheckSum(layer(Integrity).key, keyusage.GSSAPI_ACCEPTOR_SEAL); err != nil {
		t.Fatal(err)
	}
	data, err := token.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestUnwrapRefusesARepeatedOrUnsealedToken(t *testing.T) {
	g, token := layer(Integrity), signed(t, "hello")
	if got, err := g.Unwrap(token); string(got) != "hello" {
		t.Errorf("got %q, %v", got, err)
	}
	for _, refuser := range []*GSSAPI{g, layer(Privacy)} {
		if _, err := refuser.Unwrap(token); err == nil {
			t.Errorf("protection %d took the token", refuser.Protection)
		}
	}
	if _, _, err := layer(Privacy).Step(signed(t, "\x03\x01\x00\x00")); err == nil {
		t.Error("an offer without privacy was taken")
	}
}

func FuzzUnwrap(f *testing.F) {
	f.Add(signed(f, "hello"))
	f.Add(append([]byte{5, 4, sentByAcceptor | sealed, 0xff}, make([]byte, 20)...))
	f.Fuzz(func(t *testing.T, token []byte) {
		if got, err := layer(Integrity).Unwrap(token); err == nil && string(got) != "hello" {
			t.Errorf("a damaged token gave %q", got)
		}
	})
}
