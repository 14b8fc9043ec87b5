package inputformat

import (
	"cmp"
	"context"
	"slices"

	"hq/formats"
	"hq/formats/orc"
	"hq/inputformat/acid"
	"hq/vector"
)

// usualRowBytes stands in when the size of a row cannot be measured.
const usualRowBytes = 100

// EstimateRows guesses how many rows the parts of a scan hold, before its filters and sample. It
// lists three parts at most, and reads the start or the footer of one file. It is for planning only,
// and so reports no error: the scan will.
func EstimateRows(ctx context.Context, env Env, spec *Spec) int64 {
	if len(spec.Parts) == 0 {
		return 0
	}
	chosen := slices.Compact([]int{0, len(spec.Parts) / 2, len(spec.Parts) - 1})
	layouts, files, bytes := listSome(ctx, env, spec, chosen)
	if len(files) == 0 {
		return int64(len(spec.Parts) - len(chosen))
	}
	largest := slices.MaxFunc(files, func(a, b listedFile) int { return cmp.Compare(a.size, b.size) })
	perByte := rowsPerByte(ctx, env, layouts[largest.part], largest)
	return int64(float64(bytes)*perByte*float64(len(spec.Parts))/float64(len(chosen)) + 0.5)
}

// listSome lists the chosen parts of a scan, up to the first error.
func listSome(ctx context.Context, env Env, spec *Spec, chosen []int) (_ []*layout, _ []listedFile, bytes int64) {
	few := &Spec{Properties: spec.Properties, Snapshot: spec.Snapshot}
	for _, p := range chosen {
		few.Parts = append(few.Parts, spec.Parts[p])
	}
	layouts, err := findLayouts(ctx, env, few)
	finder := fileFinder{ctx: ctx, fs: env.FS}
	for p := 0; p < len(layouts) && err == nil; p++ {
		err = finder.addPart(p, few.Parts[p].Location, layouts[p])
	}
	for _, file := range finder.files {
		bytes += file.size
	}
	return layouts, finder.files, bytes
}

// rowsPerByte counts rows, of no columns, until the format goes back to the file for more.
// A columnar format never does, and so gives the count of its footer.
func rowsPerByte(ctx context.Context, env Env, l *layout, listed listedFile) float64 {
	formatEnv := formats.NewEnv(env.Call.Settings, env.Call.Zone, func(string) {})
	format := l.Format
	if _, isFull := format.(*acid.Table); isFull { // a guess need not load the deletions
		format = orc.Transactional{}
	}
	reader, err := format.NewReader(&formats.ReadOptions{Env: formatEnv, Storage: l.storage})
	if err != nil {
		return 1.0 / usualRowBytes
	}
	f, err := openFile(ctx, env.FS, listed.location, listed.size)
	if err != nil {
		return 1.0 / usualRowBytes
	}
	defer f.close()
	var rows, bytes int64
	err = reader.Read(f, 0, f.size, func(b *vector.Batch) error {
		if rows > 0 && f.bytes.Load() > bytes {
			return errSampled
		}
		rows, bytes = rows+int64(b.N), f.bytes.Load()
		return ctx.Err()
	})
	switch {
	case err == nil:
		return float64(rows) / float64(listed.size)
	case bytes == 0:
		return 1.0 / usualRowBytes
	}
	return float64(rows) / float64(bytes)
}
