package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const asCommand = "HQ_TEST_AS_COMMAND"

// TestMain lets the test binary stand in for hq, which saves building it.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	m.Run()
}

// command returns a process whose home, and so whose default warehouse and log, is its own.
func command(t *testing.T, home, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = []string{asCommand + "=1", "HOME=" + home, "TMPDIR=" + home, "PATH=" + os.Getenv("PATH")}
	return cmd
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// endless makes a temporary table, and then prints ten billion rows.
const endless = `create temporary table t as select 'hq-test-row' a;
	select a from t lateral view explode(split(space(99999), ' ')) x as b lateral view explode(split(space(99999), ' ')) y as c`

// startEndless returns once the process has printed a row.
func startEndless(t *testing.T, home string) (cmd *exec.Cmd, stdout io.ReadCloser) {
	cmd = command(t, home, os.Args[0], "-S", "-e", endless)
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	_, err = stdout.Read(make([]byte, 1))
	check(t, err)
	return cmd, stdout
}

func wantExit(t *testing.T, cmd *exec.Cmd, code int) {
	t.Helper()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != code {
		t.Errorf("got %v, want exit code %d", err, code)
	}
}

// holdsTemporaryTable reports whether the rows of endless's table are anywhere under home.
func holdsTemporaryTable(t *testing.T, home string) (found bool) {
	check(t, filepath.WalkDir(home, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, _ := os.ReadFile(path)
			found = found || string(data) == "hq-test-row\n"
		}
		return err
	}))
	return found
}

func TestASignalCancelsAndCleansUp(t *testing.T) {
	for sig, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGPIPE: 141} {
		home := t.TempDir()
		cmd, stdout := startEndless(t, home)
		if !holdsTemporaryTable(t, home) {
			t.Error("the temporary table is not where the test looks")
		}
		if sig == syscall.SIGPIPE {
			check(t, stdout.Close())
		} else {
			check(t, cmd.Process.Signal(sig))
			_, err := io.Copy(io.Discard, stdout)
			check(t, err)
		}
		wantExit(t, cmd, code)
		if holdsTemporaryTable(t, home) {
			t.Errorf("%v left the temporary table", sig)
		}
	}
}

func TestASecondSignalExitsAtOnce(t *testing.T) {
	// The one row is more than a pipe holds and nobody reads it, so the first signal cannot end hq.
	cmd := command(t, t.TempDir(), os.Args[0], "-S", "-e", "select space(9000000)")
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	_, err = stdout.Read(make([]byte, 1))
	check(t, err)
	check(t, cmd.Process.Signal(os.Interrupt))
	if line, err := bufio.NewReader(stderr).ReadString('\n'); !strings.HasPrefix(line, "Interrupting") {
		t.Fatalf("got %q, %v", line, err)
	}
	check(t, cmd.Process.Signal(os.Interrupt))
	wantExit(t, cmd, 130)
}

func TestTheTourRunsTwiceAndLeavesNothing(t *testing.T) {
	self, err := filepath.Abs(os.Args[0])
	check(t, err)
	home := t.TempDir()
	for range 2 {
		cmd := command(t, home, "../../examples/tour/run")
		cmd.Env = append(cmd.Env, "HQ="+self)
		printed, err := cmd.CombinedOutput()
		for _, want := range []string{
			"dt=2024-05-02/city=lisbon\n",
			"beijing\t5\t213\nlisbon\t5\t178\n",
			"visitor\tpage\ndina\t/home\ncaio\t/cart\ndina\t/cart\n",
			"ana\tdt=2024-05-01/city=beijing/part-0.csv\t27\ncaio\tdt=2024-05-02/city=lisbon/part-0.csv\t14\n",
			"the\t5\nbee\t2\nhive\t2\nhoney\t2\n",
		} {
			if err != nil || !strings.Contains(string(printed), want) {
				t.Fatalf("%v: no %q in\n%s", err, want, printed)
			}
		}
	}
	if left, err := os.ReadDir(home); err != nil || len(left) > 0 {
		t.Errorf("the tour left %v, %v", left, err)
	}
}

// A terminal signals both hq and its program, in either order.
func TestCtrlCDuringAProgramStopsAForcedScript(t *testing.T) {
	if signal.Ignored(os.Interrupt) {
		t.Skip("a background job's children ignore SIGINT")
	}
	home := t.TempDir()
	check(t, os.WriteFile(home+"/ctrl-c", []byte("kill -INT $$"), 0o600))
	cmd := command(t, home, os.Args[0], "-S", "--force", "-e", "!sh ctrl-c; select 1")
	cmd.Dir = home
	check(t, cmd.Start())
	wantExit(t, cmd, 130)
}
