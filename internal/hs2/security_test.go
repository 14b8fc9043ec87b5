package hs2

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"hq/internal/filesystems/clustertest"
	"hq/internal/hs2/auth"
	"hq/internal/hs2/client"
	"hq/ql"
	"hq/vector"
)

// connect opens a session of hq's own client.
func connect(t *testing.T, url, user, password string) *client.Client {
	parsed := must(client.ParseURL("jdbc:hive2://" + url))
	parsed.User, parsed.Password = user, password
	c := must(client.Dial(t.Context(), parsed, clustertest.Login(t)))
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// ask returns the string in the first row of a result.
func ask(ctx context.Context, c *client.Client, statement string) (answer string, err error) {
	_, err = c.Execute(ctx, statement, ql.Output{Batch: func(b *vector.Batch) error {
		answer = b.Cols[0].Value(0).Str
		return nil
	}})
	return answer, err
}

func TestClientsAreConfined(t *testing.T) {
	private := t.TempDir()
	t.Setenv("HQ_TEST_VALUE", "secret")
	s, password := startGuarded(t)
	for _, url := range []string{s.Addr(), s.HTTPAddr() + "/;transportMode=http;httpPath=cliservice"} {
		c := connect(t, url, "ana", password)
		for _, statement := range []string{
			"select * from '" + private + "'", "insert overwrite local directory '" + private + "' select 1", "dfs -ls " + private,
			"select transform(1) using 'touch " + private + "/ran'", "select '${env:HQ_TEST_VALUE}'", "set hive.log.dir=" + private,
		} {
			_, err := ask(t.Context(), c, statement)
			wantError(t, err, "ermission denied")
		}
	}
	if entries := must(os.ReadDir(private)); len(entries) > 0 {
		t.Errorf("a client made %v", entries)
	}
}

func TestKerberosWithBeeline(t *testing.T) {
	const principal = ";principal=hive/localhost@HQ.TEST"
	start := func(qop string) *Server {
		return startServer(t, "hive.server2.authentication", "KERBEROS", "hive.server2.thrift.sasl.qop", qop,
			"hive.server2.authentication.kerberos.principal", "hive/localhost@HQ.TEST",
			"hive.server2.authentication.kerberos.keytab", clustertest.Need(t, "HQ_TEST_KEYTAB"))
	}
	urls := []string{"localhost:" + port(start("auth").HTTPAddr()) + "/default;transportMode=http;httpPath=cliservice" + principal}
	for _, qop := range []string{"auth", "auth-int", "auth-conf"} {
		urls = append(urls, "localhost:"+port(start(qop).Addr())+"/default;saslQop="+qop+principal)
	}
	script := ""
	for _, url := range urls {
		if user, err := ask(t.Context(), connect(t, url, "", ""), "select current_user()"); user != "hq" {
			t.Errorf("hq's client at %s: got %q, %v", url, user, err)
		}
		script += "!connect jdbc:hive2://" + url + " ignored ignored\nselect concat('I am ', current_user(), '.');\n"
		script += "select concat(space(100000), 'end', '.');\n"
	}
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "script.sql"), []byte(script), 0o600))
	must(0, os.WriteFile(filepath.Join(dir, "core-site.xml"),
		[]byte(`<configuration><property><name>hadoop.security.authentication</name><value>kerberos</value></property></configuration>`), 0o600))
	for _, driver := range []string{"HQ_TEST_JDBC_2", "HQ_TEST_JDBC_4"} {
		t.Run(driver, func(t *testing.T) {
			rows, messages := java(t, dir+":"+need(t, driver), "-Djava.security.krb5.conf="+os.Getenv("KRB5_CONFIG"),
				"org.apache.hive.beeline.BeeLine", "--outputformat=csv2", "-f", filepath.Join(dir, "script.sql"))
			if strings.Count(rows, "I am hq.") != len(urls) || strings.Count(rows, " end.") != len(urls) {
				t.Errorf("Beeline printed\n%s\n%s", strings.Join(strings.Fields(rows), " "), messages)
			}
		})
	}
}

// browse returns a page as Chromium holds it once its scripts, if it had any, have run.
func browse(t *testing.T, url, name string) string {
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--no-proxy-server", "--user-data-dir=" + t.TempDir(), "--window-size=1200,800", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	if dir := os.Getenv("HQ_TEST_SCREENSHOTS"); dir != "" {
		args = append(args, "--screenshot="+filepath.Join(dir, name+".png"))
	}
	page, _ := output(t, exec.CommandContext(t.Context(), os.Getenv("HQ_TEST_CHROMIUM"), append(args, url)...))
	return page
}

func TestStatusPageInABrowser(t *testing.T) {
	if os.Getenv("HQ_TEST_CHROMIUM") == "" {
		t.Skip("HQ_TEST_CHROMIUM is not set: give it the path of Chromium")
	}
	const markup = `</code></pre><img id=injected><script>document.title="injected"</script>`
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	address := free.Addr().String()
	must(0, free.Close())
	s := startServer(t, "hive.server2.authentication", "GENERATED", "hive.server2.webui.port", port(address))
	password := must(auth.LocalPassword(s.engine.Settings()))
	ana := connect(t, s.Addr(), "ana", password)
	must(ask(t.Context(), connect(t, s.Addr(), "bo", password), "select 'only for bo'"))
	_, err := ask(t.Context(), ana, "select `"+markup+"`")
	wantError(t, err, "injected")
	must(ask(t.Context(), ana, "select concat(s, '"+markup+"'), count(*) from (select explode(array('a', 'b')) s) t group by s"))

	site := fmt.Sprintf("http://ana:%s@%s", password, address)
	overview := browse(t, site+"/", "overview")
	links := regexp.MustCompile(`href="(/query/[^"]+)"`).FindAllStringSubmatch(overview, -1)
	if len(links) != 2 {
		t.Fatalf("want ana's two queries in\n%s", overview)
	}
	asText := strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace(markup)
	for _, page := range []struct{ shown, want string }{
		{overview, "Your sessions"},
		{browse(t, site+links[0][1], "finished"), "Group By"},
		{browse(t, site+links[1][1], "failed"), "<h2>Error</h2>"},
	} {
		if !strings.Contains(page.shown, asText) || !strings.Contains(page.shown, page.want) || regexp.MustCompile(`<img|<script|only for bo`).MatchString(page.shown) {
			t.Errorf("want %q, and the markup as text, in\n%s", page.want, page.shown)
		}
	}
	for path, want := range map[string]string{"/": "needs a user and a password", "/health": "ok", "/metrics": "hq_sessions 2\n"} {
		response := must(http.Get("http://" + address + path))
		if body := string(must(io.ReadAll(response.Body))); response.Body.Close() != nil || !strings.Contains(body, want) {
			t.Errorf("%s without a login: got %s", path, body)
		}
	}
}
