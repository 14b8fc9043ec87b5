package inputformat

import (
	"slices"
	"strings"
	"sync"

	"hq/formats"
	"hq/formats/avro"
	"hq/formats/infer"
	"hq/formats/orc"
	"hq/formats/parquet"
	"hq/formats/rcfile"
	"hq/formats/sequencefile"
	"hq/formats/serde"
	"hq/formats/text"
	"hq/internal/fault"
)

// An Entry ties Hive's class names to the Format that does their work.
type Entry struct {
	Name                             string // what follows STORED AS, in lower case; it may be empty
	InputFormat, OutputFormat, SerDe string
	// Format is nil for an entry that tables can declare, but that hq cannot read or write.
	Format formats.Format
	// Symlinks says that the files of a table list the paths of its data.
	Symlinks bool
	// OwnSchema says that DDL shows the columns that Format, a formats.Resolver, gives.
	OwnSchema bool
}

// A Registry is a table of formats. It is safe for concurrent use.
type Registry struct {
	mu      sync.RWMutex
	entries []Entry
}

// The classes of the built-in formats.
const (
	hiveIO        = "org.apache.hadoop.hive.ql.io."
	hiveSerDes    = "org.apache.hadoop.hive.serde2."
	contribSerDes = "org.apache.hadoop.hive.contrib.serde2."

	textInput      = "org.apache.hadoop.mapred.TextInputFormat"
	textOutput     = hiveIO + "HiveIgnoreKeyTextOutputFormat"
	sequenceInput  = "org.apache.hadoop.mapred.SequenceFileInputFormat"
	sequenceOutput = hiveIO + "HiveSequenceFileOutputFormat"

	// LazySimpleSerDe is the class of ROW FORMAT DELIMITED.
	LazySimpleSerDe = hiveSerDes + "lazy.LazySimpleSerDe"
)

// NewRegistry returns a registry of the built-in formats.
func NewRegistry() *Registry {
	delimited := text.Format{SerDe: serde.Simple{}}
	r := &Registry{entries: []Entry{
		{Name: "textfile", InputFormat: textInput, OutputFormat: textOutput, SerDe: LazySimpleSerDe, Format: delimited},
		{Name: "sequencefile", InputFormat: sequenceInput, OutputFormat: sequenceOutput, SerDe: LazySimpleSerDe,
			Format: sequencefile.Format{SerDe: serde.Simple{}}},
		{InputFormat: sequenceInput, OutputFormat: sequenceOutput, SerDe: hiveSerDes + "lazybinary.LazyBinarySerDe",
			Format: sequencefile.Format{SerDe: serde.Binary{}}},
		{Name: "parquet", InputFormat: hiveIO + "parquet.MapredParquetInputFormat",
			OutputFormat: hiveIO + "parquet.MapredParquetOutputFormat", SerDe: hiveIO + "parquet.serde.ParquetHiveSerDe",
			Format: parquet.Format{}},
		{Name: "orc", InputFormat: hiveIO + "orc.OrcInputFormat",
			OutputFormat: hiveIO + "orc.OrcOutputFormat", SerDe: hiveIO + "orc.OrcSerde", Format: orc.Format{}},
		{Name: "rcfile", InputFormat: hiveIO + "RCFileInputFormat",
			OutputFormat: hiveIO + "RCFileOutputFormat", SerDe: hiveSerDes + "columnar.LazyBinaryColumnarSerDe",
			Format: rcfile.Format{SerDe: serde.Binary{}}},
		{InputFormat: hiveIO + "RCFileInputFormat",
			OutputFormat: hiveIO + "RCFileOutputFormat", SerDe: hiveSerDes + "columnar.ColumnarSerDe",
			Format: rcfile.Format{SerDe: serde.Simple{}}},
		{Name: "avro", InputFormat: hiveIO + "avro.AvroContainerInputFormat",
			OutputFormat: hiveIO + "avro.AvroContainerOutputFormat", SerDe: hiveSerDes + "avro.AvroSerDe",
			Format: avro.Format{}, OwnSchema: true},
		{Name: "jsonfile", InputFormat: textInput, OutputFormat: textOutput, SerDe: hiveSerDes + "JsonSerDe",
			Format: text.Format{SerDe: serde.JSON{}}},
		{InputFormat: textInput, OutputFormat: textOutput, SerDe: hiveSerDes + "OpenCSVSerde", Format: text.NewCSV()},
		{InputFormat: textInput, OutputFormat: textOutput, SerDe: InferredCSV, Format: infer.CSV{}},
		{InputFormat: textInput, OutputFormat: textOutput, SerDe: InferredJSON, Format: infer.JSON{}},
		{InputFormat: sequenceInput, OutputFormat: sequenceOutput, SerDe: hiveSerDes + "JsonSerDe",
			Format: sequencefile.Format{SerDe: serde.JSON{}}},
	}}
	for _, rows := range []struct {
		class string
		serde.SerDe
	}{
		{"org.apache.hive.hcatalog.data.JsonSerDe", serde.JSON{}},
		{"org.openx.data.jsonserde.JsonSerDe", serde.JSON{OpenX: true}},
		{hiveSerDes + "RegexSerDe", serde.Regex{}},
		{contribSerDes + "RegexSerDe", serde.Regex{}},
		{hiveSerDes + "MultiDelimitSerDe", serde.MultiDelimit{}},
		{contribSerDes + "MultiDelimitSerDe", serde.MultiDelimit{}},
	} {
		r.entries = append(r.entries,
			Entry{InputFormat: textInput, OutputFormat: textOutput, SerDe: rows.class, Format: text.Format{SerDe: rows.SerDe}},
			Entry{InputFormat: sequenceInput, OutputFormat: sequenceOutput, SerDe: rows.class, Format: sequencefile.Format{SerDe: rows.SerDe}})
	}
	return r
}

// Register adds an entry, which wins over an older one of the same name or classes.
func (r *Registry) Register(entry Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.entries = append([]Entry{entry}, r.entries...)
}

func (r *Registry) find(match func(Entry) bool) (Entry, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, entry := range r.entries {
		if match(entry) {
			return entry, true
		}
	}
	return Entry{}, false
}

// StoredAs returns the entry that STORED AS name means. It ignores case, and like Hive takes ORCFILE,
// PARQUETFILE and AVROFILE too.
func (r *Registry) StoredAs(name string) (Entry, bool) {
	name = strings.ToLower(name)
	return r.find(func(e Entry) bool { return e.Name != "" && (e.Name == name || e.Name+"file" == name) })
}

// textVariants are the classes that read what textInput does, whatever the SerDe.
var textVariants = [...]string{symlinkInput, "com.hadoop.mapred.DeprecatedLzoTextInputFormat"}

const symlinkInput = hiveIO + "SymlinkTextInputFormat"

func (r *Registry) match(s *formats.Storage) (Entry, bool) {
	entry, ok := r.find(func(e Entry) bool { return e.InputFormat == s.InputFormat && e.SerDe == s.SerDe })
	if !ok && slices.Contains(textVariants[:], s.InputFormat) {
		entry, ok = r.match(&formats.Storage{InputFormat: textInput, SerDe: s.SerDe})
		entry.InputFormat, entry.Symlinks = s.InputFormat, s.InputFormat == symlinkInput
	}
	return entry, ok
}

func (r *Registry) entry(s *formats.Storage) (Entry, error) {
	entry, _ := r.match(s)
	if entry.Format != nil {
		return entry, nil
	}
	if _, ok := r.find(func(e Entry) bool { return e.InputFormat == s.InputFormat && e.Format != nil }); ok || slices.Contains(textVariants[:], s.InputFormat) {
		return entry, fault.Errorf(fault.Semantic, "the SerDe %s is not supported with %s", s.SerDe, s.InputFormat)
	}
	return entry, fault.Errorf(fault.Semantic, "the file format %s is not supported", s.InputFormat)
}

// Lookup returns the format that reads files of the given storage, or an error that names the class
// that hq lacks.
func (r *Registry) Lookup(s *formats.Storage) (formats.Format, error) {
	entry, err := r.entry(s)
	return entry.Format, err
}

// LookupWritable is Lookup for writing.
func (r *Registry) LookupWritable(s *formats.Storage) (formats.WritableFormat, error) {
	entry, err := r.entry(s)
	if err != nil {
		return nil, err
	}
	format, ok := entry.Format.(formats.WritableFormat)
	switch {
	case s.SerDe == InferredCSV || s.SerDe == InferredJSON:
		return nil, fault.Errorf(fault.Semantic, "a table of the SerDe %s can only be read", s.SerDe)
	case !ok || entry.Symlinks:
		return nil, fault.Errorf(fault.Semantic, "a table of the file format %s can only be read", s.InputFormat)
	case s.OutputFormat != entry.OutputFormat && hiveOutputFormat(s.OutputFormat) != entry.OutputFormat:
		return nil, fault.Errorf(fault.Semantic, "the output format %s is not supported with %s", s.OutputFormat, s.InputFormat)
	}
	return format, nil
}

// hiveOutputFormat returns the class that Hive uses in place of one of Hadoop's
// (HiveFileFormatUtils.getOutputFormatSubstitute).
func hiveOutputFormat(class string) string {
	switch class {
	case hiveIO + "IgnoreKeyTextOutputFormat", "org.apache.hadoop.mapred.TextOutputFormat":
		return textOutput
	case "org.apache.hadoop.mapred.SequenceFileOutputFormat":
		return sequenceOutput
	}
	return class
}
