package yarn

import (
	"bytes"
	"encoding/base64"
	"encoding/gob"
	"fmt"
	"runtime/debug"
	"slices"

	"hq/inputformat"
	"hq/internal/fault"
	"hq/ql/write"
)

// What a task finds in its working directory.
const (
	binaryName = "hq"
	jobName    = "hq.job"
	filesName  = "hq.files"
)

// A job is what all the tasks of a stage are told.
type job struct {
	Build      string
	Plan       []byte            // its roots are those of the stage
	Properties map[string]string // of the file systems, without secrets
	Dir        string            // the stage's own, in the scratch directory
	Reducers   int
	Memory     [2]int64 // what the operators of a map task may hold, and those of a reducer

	Stored      map[int][]inputformat.Piece // the files of the stages that tasks read whole
	Moved       map[string]string           // see write.Snapshot.Moved
	Hot         hotKeys
	Target      *write.Assignment // if the stage writes
	Files, Jars []string          // below filesName
}

// A share is the work of one map task, and a line of the job's input.
type share struct {
	Task   int
	Mapper int
	Leaf   int // among the nodes of that mapper
	Split  inputformat.Split
}

// A report is what a task did. As a line, it is the job's output, so that Hadoop keeps that of one attempt.
type report struct {
	Task     int
	Stored   []inputformat.Piece
	Staged   []write.StagedFile
	Warnings []string
	Counters map[string]int64
}

// mostWarnings is how many different warnings of its tasks a stage passes on.
const mostWarnings = 20

// add takes in another report.
func (r *report) add(other *report) {
	r.Stored, r.Staged = append(r.Stored, other.Stored...), append(r.Staged, other.Staged...)
	for _, warning := range other.Warnings {
		r.warn(warning)
	}
	for name, value := range other.Counters {
		r.count(name, value)
	}
}

func (r *report) warn(message string) {
	if len(r.Warnings) < mostWarnings && !slices.Contains(r.Warnings, message) {
		r.Warnings = append(r.Warnings, message)
	}
}

func (r *report) count(name string, value int64) {
	if r.Counters == nil {
		r.Counters = map[string]int64{}
	}
	if value != 0 {
		r.Counters[name] += value
	}
}

// A failure is why an attempt failed. Hadoop passes on no more than an exit code, so it goes in a file.
type failure struct {
	Kind    fault.Kind
	Message string
}

// build tells versions of hq apart, since nothing that they exchange has a version of its own.
func build() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == "hq" {
		return info.Main.Version
	}
	return ""
}

func encode(value any) []byte {
	var buf bytes.Buffer
	if err := gob.NewEncoder(&buf).Encode(value); err != nil {
		panic(err) // the types are fixed
	}
	return buf.Bytes()
}

func decode[T any](data []byte) (*T, error) {
	value := new(T)
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(value); err != nil {
		return nil, fmt.Errorf("cannot read a %T: %w", *value, err)
	}
	return value, nil
}

func appendLine(dst []byte, value any) []byte {
	return append(base64.StdEncoding.AppendEncode(dst, encode(value)), '\n')
}

func decodeLine[T any](line []byte) (*T, error) {
	data, err := base64.StdEncoding.AppendDecode(nil, bytes.TrimSpace(line))
	if err != nil {
		return nil, fmt.Errorf("cannot read a %T: %w", *new(T), err)
	}
	return decode[T](data)
}
