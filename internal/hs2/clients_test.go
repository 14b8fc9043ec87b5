package hs2

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"hq/internal/hs2/auth"
)

// These tests use real clients, which .ci/clients/install provides.

func need(t *testing.T, variable string) string {
	if os.Getenv(variable) == "" {
		t.Skipf(`%s is not set; run eval "$(.ci/clients/install)"`, variable)
	}
	return os.Getenv(variable)
}

// output runs a program that must succeed, with a home of its own, and returns what it prints.
func output(t *testing.T, command *exec.Cmd) (stdout, stderr string) {
	t.Helper()
	var out, messages bytes.Buffer
	command.Stdout, command.Stderr = &out, &messages
	command.Env = append(command.Environ(), "HOME="+t.TempDir())
	if err := command.Run(); err != nil {
		t.Fatalf("%v\n%s\n%s", err, &out, &messages)
	}
	return out.String(), messages.String()
}

func java(t *testing.T, classPath string, args ...string) (stdout, stderr string) {
	t.Helper()
	return output(t, exec.CommandContext(t.Context(), "java", append([]string{
		"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8", "-Duser.timezone=UTC", "-Duser.home=" + t.TempDir(),
		"--add-opens=java.base/java.net=ALL-UNNAMED", "-cp", classPath,
	}, args...)...))
}

// startGuarded starts a server with the default authentication.
func startGuarded(t *testing.T) (s *Server, password string) {
	s = startServer(t, "hive.server2.authentication", "GENERATED")
	return s, must(auth.LocalPassword(s.engine.Settings()))
}

func port(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

func sameLines(t *testing.T, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Errorf("line %d:\n got %s\nwant %s", i+1, gotLines[i], wantLines[i])
		}
	}
	if len(gotLines) != len(wantLines) {
		t.Errorf("got %d lines, want %d", len(gotLines), len(wantLines))
	}
}

func TestJDBCSeesWhatItSeesOfHive(t *testing.T) {
	want := string(must(os.ReadFile("testdata/transcript.txt")))
	transcript := func(t *testing.T, driver, url, password string) {
		got, _ := java(t, need(t, driver), "testdata/Transcript.java", "jdbc:hive2://"+url, "ann", password)
		sameLines(t, got, want)
	}
	t.Run("the transcript is Hive's", func(t *testing.T) {
		transcript(t, "HQ_TEST_JDBC_4", need(t, "HQ_TEST_HIVESERVER")+"/default", "any")
	})
	for _, driver := range []string{"HQ_TEST_JDBC_2", "HQ_TEST_JDBC_4"} {
		t.Run(driver, func(t *testing.T) {
			s, password := startGuarded(t)
			transcript(t, driver, s.Addr()+"/default", password)
			transcript(t, driver, s.HTTPAddr()+"/default;transportMode=http;httpPath=cliservice", password)
		})
	}
}

func TestBeeline(t *testing.T) {
	const script = `create table dept (deptno int, dname string);
insert into dept values (10, 'ACCOUNTING'), (20, 'RESEARCH');
select * from dept;
!set outputformat csv2
select deptno, INPUT__FILE__NAME rlike '/warehouse/dept/.+' as in_table, BLOCK__OFFSET__INSIDE__FILE from dept;
!tables
`
	want := []string{
		`+--------------+-------------+
| dept.deptno  | dept.dname  |
+--------------+-------------+
| 10           | ACCOUNTING  |
| 20           | RESEARCH    |
+--------------+-------------+`,
		"deptno,in_table,block__offset__inside__file\n10,true,0\n20,true,14\n",
		",default,dept,TABLE,",
	}
	for _, driver := range []string{"HQ_TEST_JDBC_2", "HQ_TEST_JDBC_4"} {
		t.Run(driver, func(t *testing.T) {
			classPath, file := need(t, driver), filepath.Join(t.TempDir(), "script.sql")
			s, password := startGuarded(t)
			must(0, os.WriteFile(file, []byte(script), 0o600))
			rows, messages := java(t, classPath, "org.apache.hive.beeline.BeeLine", "-u", "jdbc:hive2://"+s.Addr(), "-n", "ann", "-p", password, "-f", file)
			for _, part := range want {
				if !strings.Contains(rows, part) {
					t.Errorf("Beeline did not print\n%s\nbut\n%s", part, rows)
				}
			}
			if !strings.Contains(messages, "INFO  : Completed executing") || regexp.MustCompile(`Error|Exception`).MatchString(messages) {
				t.Errorf("Beeline said\n%s", messages)
			}
		})
	}
}

func TestPythonClients(t *testing.T) {
	python := need(t, "HQ_TEST_CLIENTS_PYTHON")
	guarded, password := startGuarded(t)
	for s, password := range map[*Server]string{guarded: password, startServer(t): ""} {
		output(t, exec.CommandContext(t.Context(), python, "testdata/clients.py", port(s.Addr()), port(s.HTTPAddr()), password))
	}
}

func TestDBT(t *testing.T) {
	program, project := filepath.Join(filepath.Dir(need(t, "HQ_TEST_CLIENTS_PYTHON")), "dbt"), t.TempDir()
	must(0, os.CopyFS(project, os.DirFS("testdata/dbt")))
	s := startServer(t)
	dbt := func(args ...string) {
		command := exec.CommandContext(t.Context(), program, args...)
		command.Dir = project
		command.Env = append(os.Environ(), "HQ_PORT="+port(s.HTTPAddr()), "HQ_PASSWORD=any", "DO_NOT_TRACK=1")
		output(t, command)
	}
	p := dial(t, s).open()
	dbt("build")
	p.want("select * from shop.daily order by dt", "2|d1", "2|d2")
	dbt("build", "--vars", "factor: 10") // which replaces each of them, and one partition
	p.want("select * from shop.daily order by dt", "2|d1", "20|d2")
	p.want("select * from shop.by_city order by city", "Lima|7.25", "Oslo|10.5", "上海|20")
	p.want("show views in shop", "paid")
	dbt("docs", "generate")
	if catalog := string(must(os.ReadFile(filepath.Join(project, "target/catalog.json")))); !strings.Contains(catalog, `"name": "total"`) {
		t.Errorf("dbt's catalog is %s", catalog)
	}
}
