package inputformat

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"hq/formats"
	"hq/formats/formattest"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/internal/vfs/faultfs"
	"hq/vector"
	"hq/vector/types"
)

func numbers(n int) (lines []string) {
	for i := range n {
		lines = append(lines, strconv.Itoa(i))
	}
	return lines
}

func TestWhichFilesCount(t *testing.T) {
	f := newFixture(t, "s:string")
	f.part("a", "b", "2", "a.txt", "1", "_SUCCESS", "no", ".part.crc", "no", "_temporary/0", "no", "empty.gz", "",
		"c_$folder$", "no", "d._COPYING_", "no", "sub/1/000000_0", "3")
	f.part("missing")
	f.part("single", "file", "4").Location += "/file"
	f.want("1", "2", "3", "4")
	if len(f.warnings) != 2 || !strings.Contains(f.warnings[0], "d._COPYING_") || !strings.Contains(f.warnings[1], "missing does not exist") {
		t.Error(f.warnings)
	}
	if want := (Counters{Partitions: 3, Files: 4, Splits: 1, Bytes: 4, Records: 4}); f.counters != want {
		t.Errorf("got %+v, want %+v", f.counters, want)
	}
}

func TestWarningsAreBounded(t *testing.T) {
	f := newFixture(t, "s:string")
	for _, name := range numbers(100) {
		f.part(name)
	}
	if f.want(); len(f.warnings) != mostWarnings+1 || !strings.HasPrefix(f.warnings[mostWarnings], "90 more") {
		t.Error(f.warnings)
	}
}

func TestSymlinkTablesReadTheirTargets(t *testing.T) {
	f := newFixture(t, "s:string")
	f.part("data", "a.txt", "1", "b.txt", "2", "dir/c", "3")
	f.storage.InputFormat, f.spec.Parts = hiveIO+"SymlinkTextInputFormat", nil
	f.part("links", "list", f.dir+"/data/dir\r\nfile:"+f.dir+"/data/*.txt\n")
	f.want("3", "1", "2")
	f.part("broken", "list", f.dir+"/data/gone\n")
	if _, err := f.rows(); err == nil || !strings.Contains(err.Error(), "data/gone") {
		t.Error(err)
	}
}

func TestWhatCannotBeReadIsRefusedByName(t *testing.T) {
	for want, spoil := range map[string]func(*fixture){
		"com.example.InputFormat": func(f *fixture) { f.storage.InputFormat = "com.example.InputFormat" },
		"com.example.SerDe":       func(f *fixture) { f.storage.SerDe = "com.example.SerDe" },
		"transactional":           func(f *fixture) { f.spec.Properties = map[string]string{"transactional": "TRUE"} },
		"Iceberg":                 func(f *fixture) { f.spec.Properties = map[string]string{"table_type": "ICEBERG"} },
		"_delta_log":              func(f *fixture) { f.part("b", "_delta_log/0.json", "{}") },
	} {
		f := newFixture(t, "s:string")
		f.part("a", "file", "1")
		spoil(f)
		if _, err := f.rows(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// splits spells each split as the sizes of its pieces.
func (f *fixture) splits(maxSize string) string {
	f.env.Call.Settings = conf.Of("mapred.max.split.size", maxSize)
	splits, err := Splits(f.Context(), f.env, f.spec)
	if err != nil {
		f.Fatal(err)
	}
	sizes := make([][]int64, len(splits))
	for s, split := range splits {
		for _, piece := range split {
			sizes[s] = append(sizes[s], piece.End-piece.Start)
		}
	}
	return fmt.Sprint(sizes)
}

func TestSplitsArePooledAndCut(t *testing.T) {
	f := newFixture(t, "s:string")
	for _, name := range numbers(6) {
		own := *f.storage // equal, but not shared
		f.part(name, "000000_0", name+"\n").Storage = &own
	}
	for maxSize, want := range map[string]string{"256000000": "[[2 2 2 2 2 2]]", "5": "[[2 2 2] [2 2 2]]", "2": "[[2] [2] [2] [2] [2] [2]]"} {
		if got := f.splits(maxSize); got != want {
			t.Errorf("under %s: got %s, want %s", maxSize, got, want)
		}
	}
	f.spec.Parts[1].Storage, f.spec.Parts[4].Storage = storageOf("sequencefile", "s:string"), storageOf("textfile", "s:int")
	if got, want := f.splits("1000"), "[[2 2 2 2] [2] [2]]"; got != want {
		t.Errorf("with other formats and columns: got %s, want %s", got, want)
	}
	f.spec.Parts = nil
	f.part("large", "a", strings.Repeat("x", 250), "b.gz", strings.Repeat("x", 250))
	if got, want := f.splits("100"), "[[100] [75 75] [250]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEverySplitSizeGivesEachRowOnce(t *testing.T) {
	f := newFixture(t, "n:int")
	f.part("a", "1", strings.Join(numbers(12), "\r\n"), "2", "7\n8\n")
	f.part("b", "1", "9")
	f.column(FromPartition, 0, types.String)
	f.column(BlockOffset, 0, types.BigInt)
	want := strings.Fields("0|a|0 1|a|3 2|a|6 3|a|9 4|a|12 5|a|15 6|a|18 7|a|21 8|a|24 9|a|27 10|a|30 11|a|34 7|a|0 8|a|2 9|b|0")
	for size := range 45 {
		f.env.Call.Settings = conf.Of("mapreduce.input.fileinputformat.split.maxsize", strconv.Itoa(size))
		f.want(want...)
	}
}

func TestTheFirstNulledValueHasItsLineUnderAnyCut(t *testing.T) {
	lines := numbers(200_000)
	lines[0], lines[150_000], lines[199_000] = "header", "oops", "later"
	for _, maxSize := range []string{"1GB", "10000"} {
		f := newFixture(t, "n:int", "mapred.max.split.size", maxSize)
		f.spec.Properties = map[string]string{"skip.header.line.count": "1"}
		f.part("a", "first", "header\n1\n", "second", strings.Join(lines, "\n"))
		err := f.run(t.Context(), func(*vector.Batch) error { return nil })
		want := `2 value(s) did not suit their column's type and were read as NULL; the first is "oops" in file:` + f.dir + "/a/second, line 150001, column n (int)"
		if err != nil || !slices.Equal(f.warnings, []string{want}) || f.counters.Records != 200_000 {
			t.Error(f.warnings, f.counters, err)
		}
	}
}

func TestEachPartitionIsReadInItsOwnTypes(t *testing.T) {
	f := newFixture(t, "a:double,b:decimal(4,2),c:string")
	f.part("new", "f", "1.5,1.25,x\n9,9,y")
	f.part("old", "f", "1.5,100.5,ignored\n2,3").Storage = storageOf("textfile", "a:int,b:decimal(38,2)")
	f.want("1.5|1.25|x", "9.0|9.00|y", "1.0|NULL|NULL", "2.0|3.00|NULL")
	f.filter(0, "<", "1.75")
	f.want("1.5|1.25|x", "1.0|NULL|NULL")
	f.filter(2, "=", "x")
	f.spec.Outputs = 1
	f.want("1.5")
	f.spec.Outputs = 0
	f.want("")
}

// lazyFormat is a format whose readers do not promise to apply their filters.
type lazyFormat struct{ formats.Format }

func (f lazyFormat) NewReader(options *formats.ReadOptions) (formats.Reader, error) {
	all := *options
	all.Filters, all.Outputs = nil, len(options.Columns)
	reader, err := f.Format.NewReader(&all)
	return struct{ formats.Reader }{reader}, err
}

func TestFiltersApplyWhateverTheFormatDoes(t *testing.T) {
	f := newFixture(t, "a:int,b:int")
	f.part("1", "f", "1,1\n2,1\n3,0\n4,1")
	f.part("2", "f", "5,1\n6,0")
	partition := f.column(FromPartition, 0, types.String)
	f.spec.Outputs = 1
	f.filter(1, "=", "1")
	f.spec.Filters = append(f.spec.Filters, f.call("<>", f.spec.Columns[0].Ref, partition))
	f.want("2", "4", "5")
	entry, _ := f.env.Formats.StoredAs("TEXTFILE")
	entry.Format = lazyFormat{entry.Format}
	f.env.Formats.Register(entry)
	f.want("2", "4", "5")
}

func TestAFileThatItsNameRulesOutIsNotOpened(t *testing.T) {
	f := newFixture(t, "n:int")
	f.part("a", "1", "1", "2", "2", "3", "3")
	name := "file:" + f.dir + "/a/2"
	f.column(FileName, 0, types.String)
	f.filter(1, "=", name)
	if f.want("2|" + name); !slices.Equal(f.fs.Locations("Open"), []string{name}) {
		t.Error(f.fs.Locations("Open"))
	}
}

func TestSamples(t *testing.T) {
	f := newFixture(t, "n:int", "mapred.max.split.size", "3", "hq.batch.rows", "2")
	f.part("a", "1", "1\n2\n3\n4\n", "2", "5\n")
	f.part("b", "1", "6\n7\n8\n9\n0\n")
	f.spec.Sample = Sample{Bytes: 5}
	f.want("1", "2", "3")
	f.spec.Sample = Sample{Percent: 60}
	f.want("1", "2", "3", "4", "5", "6")
	f.spec.Sample = Sample{Rows: 3}
	f.want("1", "2", "3", "5", "6", "7", "8")
	f.filter(0, ">", "2")
	f.want("3", "5", "6", "7", "8")
}

func TestStoppingEarlyEndsTheListing(t *testing.T) {
	f := newFixture(t, "n:int")
	for _, name := range numbers(300) {
		f.part(name, "f", name)
	}
	f.want(numbers(300)...)
	f.fs.Reset(nil)
	enough := errors.New("enough")
	if err := f.run(t.Context(), func(*vector.Batch) error { return enough }); err != enough { //nolint:errorlint // it must not be wrapped
		t.Error(err)
	}
	if listed := len(f.fs.Locations("List")); listed > 20 {
		t.Errorf("%d directories were listed for one row", listed)
	}
}

// posingAsRemote gives the parts a scheme that is not local. vfs.Local pays no heed to it.
func (f *fixture) posingAsRemote() {
	for p := range f.spec.Parts {
		f.spec.Parts[p].Location = "remote://host" + vfs.Path(f.spec.Parts[p].Location)
	}
}

func TestAnyFailedCallFailsTheScan(t *testing.T) {
	f := newFixture(t, "n:int")
	f.part("a", "1", "1", "sub/2", "2")
	f.part("b", "1.gz", string(formattest.Load(t, "../conformance/fixtures/serde/gz_members/a.txt.gz")))
	for _, name := range numbers(8) {
		f.part(name, "f", name)
	}
	for range 2 {
		f.fs.Reset(nil)
		f.want(strings.Fields("1 2 1 2 3 0 1 2 3 4 5 6 7")...)
		for n := range len(f.fs.Calls()) {
			f.fs.Reset(faultfs.FailCall(n))
			if _, err := f.rows(); !errors.Is(err, faultfs.ErrInjected) || fault.KindOf(err) != fault.Environment {
				t.Errorf("call %d: %v", n, err)
			}
		}
		f.posingAsRemote()
	}
}

func TestRemoteFilesAreFetchedTogether(t *testing.T) {
	f := newFixture(t, "n:int")
	for _, name := range numbers(60) {
		f.part(name, "f", name)
	}
	f.posingAsRemote()
	var both sync.WaitGroup // neither file opens until the other is being opened
	both.Add(2)
	f.fs.Reset(func(_ int, call faultfs.Call) error {
		if call.Op == "Open" && (strings.HasSuffix(call.Loc, "/58/f") || strings.HasSuffix(call.Loc, "/59/f")) {
			both.Done()
			both.Wait()
		}
		return nil
	})
	f.want(numbers(60)...)
}

func TestAFileThatChangesUnderTheScanFailsIt(t *testing.T) {
	for _, change := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 2) }} {
		f := newFixture(t, "n:int")
		f.part("a", "1", "1\n", "2", "2\n3\n")
		second := filepath.Join(f.dir, "a/2")
		if err := f.run(t.Context(), func(*vector.Batch) error { return change(second) }); err == nil || !strings.Contains(err.Error(), second) {
			t.Error(err)
		}
	}
}

func TestCancellingStopsAScanThatEmitsNothing(t *testing.T) {
	f := newFixture(t, "n:int")
	f.part("a", "f", strings.Join(numbers(500_000), "\n"))
	f.filter(0, "<", "0")
	ctx, cancel := context.WithCancel(t.Context())
	f.fs.Reset(func(_ int, call faultfs.Call) error {
		if call.Op == "Read" {
			cancel()
		}
		return nil
	})
	if err := f.run(ctx, nil); !errors.Is(err, context.Canceled) || len(f.fs.Locations("Read")) != 1 {
		t.Error(err, f.fs.Locations("Read"))
	}
}
