package main

import (
	"context"
	_ "embed"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// Each engine runs in a process of its own, so that neither's memory or threads touch the other's.
// That process is this program, with the engine's name in this variable.
const workerVariable = "HQ_BENCH_WORKER"

// pythonWorker is that process for the engines that Python drives, and for pyarrowWorker.
//
//go:embed peers.py
var pythonWorker string

const pyarrowWorker = "pyarrow"

// An engine runs one statement at a time.
type engine interface {
	io.Closer
	version() string
	// run runs a statement to its end. It adds the rows to result unless that is nil.
	run(ctx context.Context, r *request, result *answer) error
}

// engineConfig is the first message to a worker.
type engineConfig struct {
	Threads  int
	Scratch  string
	Settings map[string]string // of hq
	Hive     string            // its launcher
}

type request struct {
	SQL       string
	Collect   bool          // return the rows
	Every     int           // of hq's rows, return only one in this many
	PrintTo   string        // a file that takes the rows as hq's command line prints them
	Timeout   time.Duration // zero for a statement that is not measured
	ResetPeak bool
	Profile   string // a file to which to start writing a CPU profile

	// For peers.py, in place of SQL.
	Table   *declaration
	Rewrite *rewrite
}

// A rewrite has pyarrow copy a file of Parquet.
type rewrite struct{ Source, Target, Codec string }

type response struct {
	Err       string
	Version   string
	Answer    answer
	Wall, CPU time.Duration
	Peak      int64 // bytes of resident memory since the last reset; zero if unknown
}

// A worker is the handle of an engine's process.
type worker struct {
	name     string
	process  *exec.Cmd
	input    io.Closer
	requests interface{ Encode(any) error }
	replies  interface{ Decode(any) error }
}

func startWorker(name string, o *options) (*worker, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	config := engineConfig{Threads: o.threads, Settings: maps.Clone(o.settings), Hive: o.hiveCLI}
	if config.Scratch, err = os.MkdirTemp(o.scratch, name+"-"); err != nil {
		return nil, err
	}
	if name == engineKinds[limitedHQ].name {
		config.Settings[memoryLimit] = o.limit
	}
	process := exec.Command(self)
	inPython := name == pyarrowWorker || slices.ContainsFunc(engineKinds[:], func(k engineKind) bool { return k.name == name && k.module != "" })
	if inPython {
		process = exec.Command(o.python, "-c", pythonWorker, name)
	}
	process.Env = append(os.Environ(), workerVariable+"="+name, "GOMAXPROCS="+strconv.Itoa(o.threads), "TZ=UTC")
	process.Stderr = os.Stderr
	input, inputErr := process.StdinPipe()
	output, outputErr := process.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, process.Start()); err != nil {
		return nil, err
	}
	w := &worker{name: name, process: process, input: input, requests: gob.NewEncoder(input), replies: gob.NewDecoder(output)}
	if inPython {
		w.requests, w.replies = json.NewEncoder(input), json.NewDecoder(output)
	}
	return w, w.requests.Encode(config)
}

func (w *worker) close() {
	w.input.Close()
	if err := w.process.Wait(); err != nil {
		fmt.Fprintf(os.Stderr, "bench: %s: %v\n", w.name, err)
	}
}

// grace is how long a process has to notice a timeout, and then to obey a signal.
const grace = 10 * time.Second

var errEnded = errors.New("its process ended, by a crash or the timeout")

func (w *worker) do(r request) (*response, error) {
	if r.Timeout > 0 {
		for i, signal := range []os.Signal{syscall.SIGTERM, os.Kill} {
			timer := time.AfterFunc(r.Timeout+time.Duration(i+1)*grace, func() { _ = w.process.Process.Signal(signal) }) // it may just have ended
			defer timer.Stop()
		}
	}
	reply := &response{}
	err := w.requests.Encode(r)
	if err == nil {
		err = w.replies.Decode(reply)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w: %w", w.name, errEnded, err)
	case reply.Err != "":
		return nil, fmt.Errorf("%s: %s", w.name, reply.Err)
	}
	return reply, nil
}

func (w *worker) doAll(requests []request) error {
	for _, r := range requests {
		if _, err := w.do(r); err != nil && r.SQL != "" {
			return fmt.Errorf("%w\nin %s", err, r.SQL)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) exec(texts ...string) error { return w.doAll(statements(texts...)) }

func (w *worker) query(statement string) ([][]cell, error) {
	reply, err := w.do(request{SQL: statement, Collect: true})
	if err != nil {
		return nil, err
	}
	return reply.Answer.Rows, nil
}

var errNotWorker = errors.New("not a worker")

// serveIfWorker answers requests on the standard input until it ends.
func serveIfWorker() error {
	open := map[string]func(engineConfig) (engine, error){"hq": openHQ, "hq-limited": openHQ, "DuckDB": openDuckDB}[os.Getenv(workerVariable)]
	if open == nil {
		return errNotWorker
	}
	requests, replies := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	var config engineConfig
	if err := requests.Decode(&config); err != nil {
		return err
	}
	e, err := open(config)
	if err != nil {
		return err
	}
	defer e.Close()
	defer pprof.StopCPUProfile()
	for {
		var r request
		if err := requests.Decode(&r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var reply response
		if err := serve(e, &r, &reply); err != nil {
			reply = response{Err: err.Error()}
		}
		if err := replies.Encode(&reply); err != nil {
			return err
		}
	}
}

func serve(e engine, r *request, reply *response) error {
	if r.Profile != "" {
		file, err := os.Create(r.Profile)
		if err != nil {
			return err
		}
		return pprof.StartCPUProfile(file)
	}
	if r.ResetPeak {
		debug.FreeOSMemory()
		_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // only Linux has it
	}
	ctx := context.Background()
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.Timeout)
		defer cancel()
	}
	var result *answer
	if r.Collect {
		result = &reply.Answer
	}
	cpu, start := cpuTime(), time.Now()
	err := e.run(ctx, r, result)
	reply.Wall, reply.CPU, reply.Peak, reply.Version = time.Since(start), cpuTime()-cpu, peakMemory(), e.version()
	return err
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail for the process itself
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

func peakMemory() int64 {
	status, _ := os.ReadFile("/proc/self/status")
	match := peakLine.FindSubmatch(status)
	if match == nil {
		return 0
	}
	kilobytes, _ := strconv.ParseInt(string(match[1]), 10, 64)
	return kilobytes << 10
}
