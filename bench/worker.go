package main

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"runtime/pprof"
	"strconv"
	"syscall"
	"time"
)

// Each engine runs in a process of its own, so that neither's memory or threads touch the other's.
// That process is this program, with the engine's name in this variable.
const workerVariable = "HQ_BENCH_WORKER"

// An engine runs one statement at a time.
type engine interface {
	io.Closer
	// run runs a statement to its end. It adds the rows to result unless that is nil.
	run(ctx context.Context, r *request, result *answer) error
}

// engineConfig is the first message to a worker.
type engineConfig struct {
	Threads  int
	Scratch  string
	Settings map[string]string // of hq
}

type request struct {
	SQL       string
	Collect   bool   // return the rows
	PrintTo   string // a file that takes the rows as hq's command line prints them
	Timeout   time.Duration
	ResetPeak bool
	Profile   string // a file to which to start writing a CPU profile
}

type response struct {
	Err       string
	Answer    answer
	Wall, CPU time.Duration
	Peak      int64 // bytes of resident memory since the last reset; zero if unknown
}

// A worker is the handle of an engine's process.
type worker struct {
	name     string
	process  *exec.Cmd
	input    io.Closer
	requests *gob.Encoder
	replies  *gob.Decoder
}

func startWorker(name string, o *options) (*worker, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(o.scratch, name+"-")
	if err != nil {
		return nil, err
	}
	process := exec.Command(self)
	process.Env = append(os.Environ(), workerVariable+"="+name, "GOMAXPROCS="+strconv.Itoa(o.threads), "TZ=UTC")
	process.Stderr = os.Stderr
	input, inputErr := process.StdinPipe()
	output, outputErr := process.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, process.Start()); err != nil {
		return nil, err
	}
	w := &worker{name: name, process: process, input: input, requests: gob.NewEncoder(input), replies: gob.NewDecoder(output)}
	return w, w.requests.Encode(engineConfig{Threads: o.threads, Scratch: scratch, Settings: o.settings})
}

func (w *worker) close() {
	w.input.Close()
	if err := w.process.Wait(); err != nil {
		fmt.Fprintf(os.Stderr, "bench: %s: %v\n", w.name, err)
	}
}

func (w *worker) do(r request) (*response, error) {
	reply := &response{}
	err := w.requests.Encode(r)
	if err == nil {
		err = w.replies.Decode(reply)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s's process has ended: %w", w.name, err)
	case reply.Err != "":
		return nil, fmt.Errorf("%s: %s", w.name, reply.Err)
	}
	return reply, nil
}

func (w *worker) exec(statements ...string) error {
	for _, statement := range statements {
		if _, err := w.do(request{SQL: statement}); err != nil {
			return fmt.Errorf("%w\nin %s", err, statement)
		}
	}
	return nil
}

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
	open := map[string]func(engineConfig) (engine, error){"hq": openHQ, "DuckDB": openDuckDB}[os.Getenv(workerVariable)]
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
	reply.Wall, reply.CPU, reply.Peak = time.Since(start), cpuTime()-cpu, peakMemory()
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
