package yarn

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"hq/internal/conf"
	"hq/internal/vfs"
)

// A standIn does for tests what Hadoop Streaming does, in this process and in memory. Its tasks share
// nothing with the client but files and bytes.
type standIn struct {
	env *Env
	// unreliable has each task first run without half of its input or output, as if killed, and then
	// twice to the end.
	unreliable bool
}

func (c *standIn) run(ctx context.Context, s *submission) (time.Duration, error) {
	s.started("job_local", "none", "none")
	dir, err := os.MkdirTemp(conf.ScratchDir.Get(c.env.settings()), "hq-container-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	fs := c.env.Own
	for name, location := range s.shipped {
		if err := localize(ctx, fs, location, filepath.Join(dir, name)); err != nil {
			return 0, err
		}
	}
	input, err := vfs.ReadFile(ctx, fs, s.input)
	if err != nil {
		return 0, err
	}
	lines := slices.Collect(bytes.Lines(input))
	slices.Reverse(lines) // Hadoop numbers map tasks by the lengths of their lines
	outputs, err := c.runTasks(ctx, dir, true, lines)
	if err == nil && s.reducers > 0 {
		s.progress(100, 0)
		outputs, err = c.runTasks(ctx, dir, false, sortShuffle(outputs, s.reducers))
	}
	if err == nil {
		s.progress(100, 100)
		err = fs.MkdirAll(ctx, s.output)
	}
	for i := 0; i < len(outputs) && err == nil; i++ {
		err = vfs.WriteFile(ctx, fs, vfs.Join(s.output, fmt.Sprintf("part-%05d", i)), outputs[i])
	}
	return 0, err
}

func localize(ctx context.Context, fs vfs.FS, location, path string) error {
	if vfs.IsLocal(location) {
		return os.Symlink(vfs.Path(location), path)
	}
	return vfs.Copy(ctx, fs, location, vfs.FromPath(path))
}

// runTasks returns the output of a task for each input.
func (c *standIn) runTasks(ctx context.Context, dir string, isMap bool, inputs [][]byte) (outputs [][]byte, err error) {
	for task, input := range inputs {
		attempt := func(input []byte, out io.Writer) error {
			variables := map[string]string{
				attemptVariable: fmt.Sprint("attempt_", task), isMapVariable: strconv.FormatBool(isMap), partitionVariable: strconv.Itoa(task),
			}
			getenv := func(name string) string { return variables[name] }
			return process{dir: dir, getenv: getenv, in: bytes.NewReader(input), out: out, log: io.Discard, formats: c.env.Scan.Formats}.run(ctx)
		}
		if c.unreliable {
			_, closed := io.Pipe()
			_ = closed.Close()
			if isMap {
				_ = attempt(input, closed)
			} else {
				_ = attempt(input[:len(input)/2], closed)
			}
			_ = attempt(input, io.Discard)
		}
		var out bytes.Buffer
		if err := attempt(input, &out); err != nil {
			return nil, err
		}
		outputs = append(outputs, out.Bytes())
	}
	return outputs, nil
}

// sortShuffle turns the outputs of map tasks into the inputs of reducers.
func sortShuffle(outputs [][]byte, reducers int) [][]byte {
	type record struct{ key, value []byte }
	var records []record
	for _, output := range outputs {
		for in := bytes.NewReader(output); in.Len() > 0; {
			key, _ := readSized(in, nil) // a task that succeeds writes whole records
			value, _ := readSized(in, nil)
			records = append(records, record{key, value})
		}
	}
	slices.SortFunc(records, func(a, b record) int { return bytes.Compare(a.key, b.key) })
	inputs := make([][]byte, reducers)
	for _, r := range records {
		reducer := partition(r.key, reducers)
		inputs[reducer] = appendSized(appendSized(inputs[reducer], r.key), r.value)
	}
	return inputs
}
