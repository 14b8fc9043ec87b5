package conf

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// loadFiles loads a site from the directories "hive" and "hadoop", given the inside of each file's root.
func loadFiles(t *testing.T, files map[string]string) (*Settings, error) {
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		text = `<?xml version="1.0" encoding="ISO-8859-1"?><configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + text + "</configuration>"
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	site, err := LoadSite([]string{root + "/hive", root + "/hadoop"})
	if err != nil {
		return nil, err
	}
	settings := New()
	return settings, settings.UseSite(site)
}

func properties(pairs ...string) (text string) {
	for i := 0; i < len(pairs); i += 2 {
		text += fmt.Sprintf("<property><name> %s </name><value>%s</value><description>x</description></property>", pairs[i], pairs[i+1])
	}
	return text
}

func TestSiteFiles(t *testing.T) {
	t.Setenv("HQ_SET", "set")
	t.Setenv("HQ_EMPTY", "")
	s, err := loadFiles(t, map[string]string{
		"hadoop/core-site.xml": properties("fs.default.name", "hdfs://${ns}", "later", "core", "kept", "core") +
			`<property name="fixed" value="core" final="true"/><xi:include href="sub/more.xml"/>` +
			`<xi:include href="none.xml"><xi:fallback>` + properties("fallen", "back") + `</xi:fallback></xi:include>`,
		"hadoop/sub/more.xml":  properties("ns", "prod", "port.prod", "8020"),
		"hadoop/hive-site.xml": properties("shadowed", "yes"),
		"hive/hive-site.xml": properties("later", "hive", "fixed", "hive", "kept", "", "nested", "${port.${ns}} ${unknown}", "loop", "${loop}",
			"env", "${env.HQ_SET} ${env.HQ_EMPTY:-a} ${env.HQ_EMPTY-b} ${env.HQ_UNSET-c-d}", "metastore.client.socket.timeout", "5m"),
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"fs.defaultFS": "hdfs://prod", "later": "hive", "fixed": "core", "kept": "core", "fallen": "back", "shadowed": "",
		"nested": "8020 ${unknown}", "loop": "${loop}", "env": "set a  c-d",
	} {
		if got, _ := s.Clone().Lookup(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if s.FollowServer("2.3"); MetastoreTimeout.Get(s) != 5*time.Minute || NullsLast.Get(s) || s.Portable()["hq.compat"] != "2.3" {
		t.Errorf("got %v", s.All())
	}
}

func TestAnotherWarehouseLeavesTheMetastoreAlone(t *testing.T) {
	s, err := loadFiles(t, map[string]string{"hive/hive-site.xml": properties(MetastoreURIs.name, "thrift://a:1", WarehouseDir.name, "/w")})
	for dir, want := range map[string]string{"/w": "thrift://a:1", "/scratch": ""} {
		asked := Of(WarehouseDir.name, dir)
		if err != nil || asked.UseSite(s.Site()) != nil || MetastoreURIs.Get(asked) != want {
			t.Errorf("%s gave %v, %v", dir, asked.Portable(), err)
		}
	}
}

func TestSecretsAreOnlyInProperties(t *testing.T) {
	t.Setenv("HQ_DB_PASSWORD", "sesame")
	secrets := []string{
		"javax.jdo.option.ConnectionPassword", "sesame", "fs.s3a.bucket.b.access.key", "sesame", "fs.s3a.session.token", "sesame",
		"fs.azure.account.key.x", "sesame", "url", "jdbc:x;Password=sesame", "proxy", "http://ana:sesame@host", "my.hidden.a", "sesame",
		"odd", "sesame", "built", "a${odd}", "from.env", "${env.HQ_DB_PASSWORD}",
	}
	s, err := loadFiles(t, map[string]string{"hive/hive-site.xml": properties(secrets...) +
		properties("hive.conf.hidden.list", "x, my.hidden", "hadoop.security.sensitive-config-keys", "\n^od+$\n")})
	if err != nil {
		t.Fatal(err)
	}
	if shown := fmt.Sprint(s.All(), s.Portable()); strings.Contains(shown, "sesame") {
		t.Errorf("a secret is in %s", shown)
	}
	for i := 0; i < len(secrets); i += 2 {
		if value, ok := s.Lookup(secrets[i]); ok || !strings.Contains(s.Properties()[secrets[i]], "sesame") {
			t.Errorf("%s is shown as %q, and is %q", secrets[i], value, s.Properties()[secrets[i]])
		}
	}
}

func TestBadSiteFiles(t *testing.T) {
	var doubling []string
	for i := range 15 {
		doubling = append(doubling, fmt.Sprint("k", i), strings.Repeat(fmt.Sprintf("${k%d}", i+1), 10))
	}
	for want, text := range map[string]string{
		"line 2 is not well-formed":     "\n" + properties("password", "a&sesame;"),
		"which does not exist":          `<xi:include href="none.xml"/>`,
		"include itself":                `<xi:include href="hive-site.xml"/>`,
		"only a local file":             `<xi:include href="ftp://localhost/a.xml"/>`,
		"invalid value 'soon' for hive": properties("hive.txn.timeout", "soon"),
		"holds a secret":                properties("fs.defaultFS", "s3a://key:sesame@bucket"),
		"bytes long":                    properties(doubling...),
	} {
		_, err := loadFiles(t, map[string]string{"hive/hive-site.xml": text})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "hive-site.xml") || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzSubstitute(f *testing.F) {
	f.Add("${a${b}} $} ${")
	f.Fuzz(func(t *testing.T, text string) {
		if got := substitute(text, func(string) (string, bool) { return "", false }); got != text && len(text) <= maxValueBytes {
			t.Errorf("with no variables, %q became %q", text, got)
		}
	})
}
