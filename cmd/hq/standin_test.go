package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// serve starts hq serve, and returns its address. It must exit with 0 on SIGTERM when the test ends.
func serve(t *testing.T, home string, settings ...string) (address string) {
	check(t, os.MkdirAll(filepath.Join(home, "data"), 0o700))
	args := []string{"--service", "hiveserver2"}
	for _, setting := range append(settings, "hive.server2.thrift.port=0", "hive.server2.webui.port=0", "hq.server.roots="+home+"/data") {
		args = append(args, "--hiveconf", setting)
	}
	cmd := command(t, home, os.Args[0], args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() {
		_, _ = io.Copy(io.Discard, stderr)
		wantExit(t, cmd, 0)
	})
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if url, ok := strings.CutPrefix(lines.Text(), "Listening on jdbc:hive2://"); ok {
			address, _, _ = strings.Cut(url, "/")
			return address
		}
		t.Log(lines.Text())
	}
	t.Fatal("hq serve did not start")
	return ""
}

// links returns a directory in which hive and beeline are hq.
func links(t *testing.T) string {
	self, err := filepath.Abs(os.Args[0])
	check(t, err)
	dir := t.TempDir()
	for _, name := range []string{"hive", "beeline"} {
		check(t, os.Symlink(self, filepath.Join(dir, name)))
	}
	return dir
}

func TestBeelineReachesAServerWithItsGeneratedPassword(t *testing.T) {
	home := t.TempDir()
	url, beeline := "jdbc:hive2://"+serve(t, home)+"/default", filepath.Join(links(t), "beeline")
	const script = "set hive.cli.errors.ignore=true;\nselect nosuch;\nselect ${a} a,\n# a comment\n'${hiveconf:b}' b"
	args := []string{"-u", url, "--silent=true", "--outputformat=csv2", "--hivevar", "a=1", "--hiveconf", "b=2", "-e", script}
	if got, err := command(t, home, beeline, args...).Output(); err != nil || string(got) != "a,b\n1,2\n" {
		t.Errorf("got %q, %v", got, err)
	}
	wantExitOf := func(code int, more ...string) {
		t.Helper()
		cmd := command(t, t.TempDir(), beeline, append(more, args...)...)
		check(t, cmd.Start())
		wantExit(t, cmd, code)
	}
	wantExitOf(2)
	wantExitOf(0, "-w", filepath.Join(home, ".local/state/hq/server.password"))
}

func TestTheShellAsAClient(t *testing.T) {
	serverHome, home := t.TempDir(), t.TempDir()
	add := command(t, serverHome, os.Args[0], "serve", "--add-user", "ana")
	add.Stdin = strings.NewReader("hunter2\n")
	check(t, add.Run())
	query, address := slowQuery(t, serverHome), serve(t, serverHome, "hive.server2.authentication=FILE")
	url, prompt := "jdbc:hive2://"+address+"/;fetchSize=7", "hive@"+address+">"

	s := newTerminal(t, home)
	s.press("", endsWith(firstPrompt))
	s.press("!connect "+url+" ana wrong\rselect 1;\r", endsWith("FAILED: there is no connection…", "…", firstPrompt))
	s.press("!connect "+url+"\r", endsWith("User:"))
	s.press("ana\rhunter2\r", endsWith("User: ana", "Password:", "Connected to "+address, prompt))
	s.press("desc sl\t", endsWith(prompt+" desc slow"))
	s.press(ctrlC, endsWith(prompt))
	s.wantCtrlCToStopOnlyTheQuery(query, prompt)
	s.press("!close\r", endsWith(firstPrompt))
	if saved, err := os.ReadFile(filepath.Join(home, ".local/state/hq/history")); err != nil || strings.Contains(string(saved), "wrong") {
		t.Errorf("the history holds %q, %v", saved, err)
	}

	s = newTerminal(t, home, "-u", url, "-n", "ana", "-p")
	s.press("", endsWith("Password:"))
	s.press("hunter2\r", endsWith("Password:", "hq …", prompt))
}

func TestAirflowsHook(t *testing.T) {
	python := os.Getenv("HQ_TEST_AIRFLOW")
	if python == "" {
		t.Skip("HQ_TEST_AIRFLOW does not name a Python with apache-airflow-providers-apache-hive; see .ci/slow")
	}
	for name, useBeeline := range map[string]bool{"hive": false, "beeline": true} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			connection := map[string]any{"conn_type": "hive_cli", "schema": "default", "extra": map[string]any{"use_beeline": useBeeline}}
			if useBeeline {
				host, port, err := net.SplitHostPort(serve(t, home))
				check(t, err)
				connection["host"], connection["port"], connection["login"] = host, port, "airflow"
			}
			encoded, err := json.Marshal(connection)
			check(t, err)
			cmd := command(t, home, python, "testdata/airflow_hook.py", filepath.Join(home, "data", "visits.csv"))
			cmd.Env = append(cmd.Env, "PATH="+links(t)+":"+os.Getenv("PATH"), "AIRFLOW_CONN_HIVE_CLI_DEFAULT="+string(encoded),
				"AIRFLOW__USAGE_DATA_COLLECTION__ENABLED=False", "SCARF_ANALYTICS=false", "DO_NOT_TRACK=1", "OTEL_SDK_DISABLED=true")
			if printed, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v:\n%s", err, printed)
			}
		})
	}
}

func TestThePipelineGivesHivesTables(t *testing.T) {
	cmd := command(t, t.TempDir(), "../../examples/pipeline/compare", "hq")
	cmd.Env = append(cmd.Env, "HQ="+filepath.Join(links(t), "hive"))
	if printed, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, printed)
	}
}
