package inputformat

import (
	"context"
	"errors"

	"hq/formats"
	"hq/formats/codec"
	"hq/formats/orc"
	"hq/inputformat/acid"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/vector"
	"hq/vector/types"
)

const (
	// usualRowBytes stands in when the size of a row cannot be measured.
	usualRowBytes = 100
	// A sample is clumps of rows that lie together.
	sampleClumps, clumpRows = 24, 48
	clumpBytes              = 4 << 10
	// surveyBytes is how much of a file may have been read when a sample takes its last clump.
	surveyBytes = 2 << 20
)

// survey estimates each column that a layout reads from a file, and then one that has only the rows.
// The result is usable even with an error.
func survey(ctx context.Context, env Env, l *layout, listed listedFile) (columns []fileColumn, err error) {
	columns = make([]fileColumn, len(l.columns)+1)
	columns[len(l.columns)].rows = float64(listed.size) / usualRowBytes
	defer fault.Recover(&err)
	options := &formats.ReadOptions{
		Env: formats.NewEnv(env.Call.Settings, env.Call.Zone, func(string) {}), Storage: l.storage, Columns: l.columns, Outputs: len(l.columns),
	}
	options.BatchRows = 4 * clumpRows
	format := l.Format
	if _, isFull := format.(*acid.Table); isFull { // a guess need not load the deletions
		format = orc.Transactional{}
	}
	reader, err := format.NewReader(options)
	if err != nil {
		return columns, err
	}
	f, err := openFile(ctx, env.FS, listed.location, listed.size)
	if err != nil {
		return columns, err
	}
	defer f.close()
	if summarizer, ok := reader.(formats.Summarizer); ok {
		return columns, summarize(summarizer, f, l, columns)
	}
	s := sampler{reader: reader, file: f, columns: make([]sampledColumn, len(l.columns))}
	rows, err := s.sample(l)
	if err != nil {
		return columns, err
	}
	for i := range s.columns {
		columns[i] = s.estimate(&s.columns[i], l.refs[i].Type, rows)
	}
	columns[len(l.columns)].rows = rows
	return columns, nil
}

func summarize(reader formats.Summarizer, f *file, l *layout, columns []fileColumn) error {
	summaries, err := reader.Summarize(f, 0, f.size, vfs.IsLocal(f.name))
	if err != nil {
		return err
	}
	whole := fileColumn{columnar: true}
	for _, summary := range summaries {
		whole.rows += float64(summary.Rows)
	}
	stretches := make([]fileColumn, len(summaries))
	for i, ref := range l.refs {
		for s, summary := range summaries {
			stretches[s] = fromSummary(ref.Type, summary.Columns[i], summary.Rows)
		}
		columns[i] = fileColumn{ColumnEstimate: combine(ref.Type, stretches, whole.rows), rows: whole.rows}
	}
	columns[len(l.refs)] = whole
	return nil
}

// A sampler reads clumps of the rows of a file.
type sampler struct {
	reader       formats.Reader
	file         *file
	columns      []sampledColumn
	rows, clumps int
	scattered    bool // the clumps are from all over the file
}

type sampledColumn struct {
	ColumnEstimate
	nulls  int
	values map[valueKey]sighting
}

// A sighting says in how many clumps a value is, and in which last.
type sighting struct{ clumps, last int }

// sample returns about how many rows the file has.
func (s *sampler) sample(l *layout) (float64, error) {
	compression, _ := codec.ByExtension(s.file.name)
	small := compression == nil && s.file.size <= sampleClumps*clumpBytes // and so is its own sample
	scatter := compression == nil && !small && vfs.IsLocal(s.file.name) && l.canCut(s.file.name)
	clumps := sampleClumps // from the start of the file
	if scatter {
		clumps = 1
	} else if small {
		clumps *= 8
	}
	// Rows are counted until the format goes back to the file for more.
	var rows, bytes int64
	err := s.reader.Read(s.file, 0, s.file.size, func(b *vector.Batch) error {
		if rows > 0 && s.file.bytes.Load() > bytes {
			return errSampled
		}
		for from := 0; from < b.N && s.clumps < clumps; from += clumpRows {
			s.add(b, from)
		}
		rows, bytes = rows+int64(b.N), s.file.bytes.Load()
		return s.file.ctx.Err()
	})
	switch {
	case err == nil:
		bytes = s.file.size
	case !errors.Is(err, errSampled):
		return 0, err
	}
	if scatter {
		s.scatter()
	}
	return float64(rows) * float64(s.file.size) / float64(max(bytes, 1)), s.file.ctx.Err()
}

// scatter adds clumps from all over the file, and from its end first. A format of blocks has no rows
// in most short pieces, so those grow until one has.
func (s *sampler) scatter() {
	stride, size := s.file.size/sampleClumps, int64(clumpBytes)
	for i := sampleClumps; i > 1 && s.file.bytes.Load() < surveyBytes; i-- {
		end := int64(i) * stride
		err := s.reader.Read(s.file, end-size, end, func(b *vector.Batch) error {
			s.add(b, 0)
			return errSampled
		})
		if err == nil {
			size = min(2*size, stride)
		} else if !errors.Is(err, errSampled) {
			break
		}
	}
	s.scattered = s.clumps >= sampleClumps/6
}

// add takes a clump that starts at a row of b.
func (s *sampler) add(b *vector.Batch, from int) {
	to := min(from+clumpRows, b.N)
	s.rows, s.clumps = s.rows+to-from, s.clumps+1
	for i, v := range b.Cols {
		c := &s.columns[i]
		if c.values == nil {
			c.values = map[valueKey]sighting{}
		}
		for row := from; row < to && !v.Type.IsNested(); row++ {
			value := v.Value(row)
			if value.Null {
				c.nulls++
				continue
			}
			if x, ok := Magnitude(v.Type, value); ok {
				c.include(x)
			}
			key := keyOf(value)
			if seen := c.values[key]; seen.last != s.clumps {
				c.values[key] = sighting{seen.clumps + 1, s.clumps}
			}
		}
	}
}

// estimate extends the sample of a column to the file's rows. The values that are in only one clump,
// against those in two, tell how many are in none (Chao's estimator).
func (s *sampler) estimate(c *sampledColumn, t *types.Type, rows float64) fileColumn {
	var once, twice float64
	for _, seen := range c.values {
		switch seen.clumps {
		case 1:
			once++
		case 2:
			twice++
		}
	}
	seen, sampled := float64(len(c.values)), float64(max(s.rows, 1))
	unseen := once * (rows/sampled - 1)
	if twice > 1 || once < seen/2 {
		unseen = min(unseen, once*(once-1)/(2*twice+2))
	}
	c.HasRange = c.HasRange && (s.scattered || rows <= 2*sampled)
	c.Distinct, c.NullShare = min(seen+max(unseen, 0), c.Span(t)), float64(c.nulls)/sampled
	return fileColumn{ColumnEstimate: c.ColumnEstimate, rows: rows}
}
