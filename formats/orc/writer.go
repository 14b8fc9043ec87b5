package orc

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"hq/formats"
	"hq/formats/columnar"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/vector"
	"hq/vector/types"
)

// A stripe is the unit of parallel reading, and is held in memory until it is written. It ends with the
// row group that passes either size.
const (
	defaultStripeRows  = 250_000
	defaultStripeBytes = 32 << 20
	defaultStride      = 10_000
	defaultBloomChance = 0.01
)

const (
	// ownWriter is none of the registered writers, so that no reader expects their faults.
	ownWriter      = 0x6871
	software       = "hq"
	maxUnion       = 128 // a tag is a signed byte in Java
	hoursWest      = 12  // the zones Etc/GMT+1 to Etc/GMT+12
	secondsPerHour = 3600
)

// Extension is empty, as in Hive. It fails where NewWriter would.
func (f Format) Extension(options *formats.WriteOptions) (string, error) {
	_, err := f.NewWriter(io.Discard, options)
	return "", err
}

// NewWriter starts a file on w.
func (Format) NewWriter(w io.Writer, options *formats.WriteOptions) (formats.Writer, error) {
	fw := &writer{out: w}
	row := types.Struct(nil, nil)
	for _, column := range options.Storage.Columns {
		if t := unwritable(column.Type); t != nil {
			return nil, fault.Errorf(fault.Semantic, "column %s: ORC cannot store %s", column.Name, t)
		}
		row.Names, row.Elems = append(row.Names, column.Name), append(row.Elems, column.Type)
	}
	fw.pending = vector.New(row)
	fw.addColumn(row)
	if err := fw.configure(options); err != nil {
		return nil, err
	}
	return fw, nil
}

// unwritable returns a part of a type that ORC lacks, or nil.
func unwritable(t *types.Type) *types.Type {
	if !slices.Contains(kinds[:], t.Kind) || t.Kind == types.KindUnion && len(t.Elems) > maxUnion {
		return t
	}
	for _, elem := range t.Elems {
		if part := unwritable(elem); part != nil {
			return part
		}
	}
	return nil
}

type writer struct {
	columns []*columnWriter // in preorder, from the struct of a row

	codec                           int
	chunker                         chunker
	stride, stripeRows, stripeBytes int

	pending *vector.Vector // the rows of the row group in hand
	rows    int            // of the stripe, without those
	behind  int64          // the seconds by which the stripe's zone is behind UTC

	out               io.Writer
	offset, allRows   int
	index, data       []byte
	stripes, metadata message
}

// addColumn adds the writers of a type and its parts.
func (w *writer) addColumn(t *types.Type) *columnWriter {
	c := newColumnWriter(t)
	c.id, w.columns = len(w.columns), append(w.columns, c)
	for _, elem := range t.Elems {
		c.kids = append(c.kids, w.addColumn(elem))
	}
	return c
}

// describe returns the Type message of a column.
func (c *columnWriter) describe() message {
	t := c.typ
	m := message(nil).uint(typeKind, slices.Index(kinds[:], t.Kind))
	var ids []int
	for _, kid := range c.kids {
		ids = append(ids, kid.id)
	}
	if len(ids) > 0 {
		m = m.packed(typeSubtypes, ids...)
	}
	for _, name := range t.Names {
		m = m.bytes(typeNames, []byte(name))
	}
	switch t.Kind {
	case types.KindChar, types.KindVarchar:
		return m.uint(typeLength, t.Length)
	case types.KindDecimal:
		return m.uint(typePrecision, t.Precision).uint(typeScale, t.Scale)
	}
	return m
}

func (w *writer) configure(options *formats.WriteOptions) (err error) {
	option := func(name string) string { return columnar.Option(options.Env, options.Storage, name) }
	number := func(name string, standard, least, most int) int {
		n, bad := strconv.Atoi(cmp.Or(option(name), strconv.Itoa(standard)))
		if err == nil && (bad != nil || n < least || n > most) {
			err = fault.Errorf(fault.Semantic, "%s is %q, and must be from %d to %d", name, option(name), least, most)
		}
		return n
	}
	w.codec, w.chunker.compress, err = chooseCompressor(option(conf.ORCCompression.Name()))
	w.chunker.size = number("orc.compress.size", defaultChunkSize, 1, maxChunkSize-1)
	w.stride = cmp.Or(number("orc.row.index.stride", defaultStride, 0, 1<<30), defaultStride)
	w.stripeRows = number("orc.stripe.row.count", defaultStripeRows, 1, 1<<31-1)
	w.stripeBytes = min(number("orc.stripe.size", defaultStripeBytes, 1, 1<<40), defaultStripeBytes)
	if err != nil {
		return err
	}
	return w.chooseBlooms(option("orc.bloom.filter.columns"), option("orc.bloom.filter.fpp"))
}

func (w *writer) chooseBlooms(columns, fpp string) error {
	if columns == "" {
		return nil
	}
	chance, err := strconv.ParseFloat(cmp.Or(fpp, fmt.Sprint(defaultBloomChance)), 64)
	if err != nil || !(chance >= 1e-9 && chance < 1) {
		return fault.Errorf(fault.Semantic, "orc.bloom.filter.fpp is %q, and must be at least 1e-9 and below 1", fpp)
	}
	root, shape := w.columns[0], newBloomShape(min(w.stride, w.stripeRows, defaultStripeRows), chance)
	for name := range strings.SplitSeq(strings.ToLower(columns), ",") {
		for i, c := range root.kids {
			if name = strings.TrimSpace(name); (name == "*" || name == root.typ.Names[i]) && hasBlooms(c.typ) {
				c.blooms = &shape
			}
		}
	}
	return nil
}

func (w *writer) Write(b *vector.Batch) error {
	for from := 0; from < b.N; {
		n := min(b.N-from, w.stride-w.pending.N, w.stripeRows-w.rows-w.pending.N)
		for c, column := range w.pending.Kids {
			column.AppendRange(b.Cols[c], from, from+n)
		}
		w.pending.N, from = w.pending.N+n, from+n
		if w.pending.N == w.stride || w.rows+w.pending.N == w.stripeRows || filled(w.pending) >= defaultStripeBytes {
			if err := w.endGroup(); err != nil {
				return err
			}
		}
	}
	return nil
}

// filled returns about how many bytes the rows of a flat vector take.
func filled(v *vector.Vector) int {
	n := len(v.Data) + 8*v.N
	for _, kid := range v.Kids {
		n += filled(kid)
	}
	return n
}

func (w *writer) Buffered() int64 {
	size := w.pending.Size() + int64(cap(w.index)+cap(w.data)+cap(w.chunker.compressed)+cap(w.metadata))
	for _, c := range w.columns {
		size += c.size()
	}
	return size
}

// endGroup encodes the pending rows. A row group that is short must be the last of its stripe.
func (w *writer) endGroup() error {
	if err := w.chooseZone(); err != nil {
		return err
	}
	if err := w.columns[0].addGroup(w.pending, w.behind); err != nil {
		return fault.Errorf(fault.Runtime, "%w", err)
	}
	short, waiting := w.pending.N < w.stride, 0
	w.rows += w.pending.N
	w.pending.Reset()
	for _, c := range w.columns {
		waiting += c.waiting()
	}
	if short || w.rows >= w.stripeRows || waiting >= w.stripeBytes {
		return w.endStripe()
	}
	return nil
}

// chooseZone starts a stripe in another zone if the pending rows have a timestamp that cannot be stored in this
// one's. Readers give the same clock times whatever the zone.
func (w *writer) chooseZone() error {
	if !hasUnstorable(w.pending, w.behind) {
		return nil
	}
	err := w.endStripe()
	for w.behind < hoursWest*secondsPerHour && hasUnstorable(w.pending, w.behind) {
		w.behind += secondsPerHour
	}
	return err
}

func hasUnstorable(v *vector.Vector, behind int64) bool {
	if v.Type.Kind == types.KindTimestamp {
		return slices.ContainsFunc(v.Wides, func(t types.Int128) bool { return unstorable(t, behind) })
	}
	return slices.ContainsFunc(v.Kids, func(kid *vector.Vector) bool { return hasUnstorable(kid, behind) })
}

func (w *writer) endStripe() error {
	zone := "UTC"
	if w.behind != 0 {
		zone = fmt.Sprint("Etc/GMT+", w.behind/secondsPerHour)
	}
	if w.behind = 0; w.rows == 0 {
		return nil
	}
	var indexStreams, dataStreams, encodings, statistics message
	w.index, w.data = w.index[:0], w.data[:0]
	for _, c := range w.columns {
		c.seal()
		positions := make([][]int, len(c.groups))
		for _, s := range c.sinks() {
			start := len(w.data)
			w.data = s.finish(w.data, &w.chunker, positions)
			dataStreams = appendStream(dataStreams, s.kind, c.id, len(w.data)-start)
		}
		indexStreams = w.addIndexes(indexStreams, c, positions)
		encodings, statistics = encodings.bytes(stripeEncodings, c.encoding()), statistics.bytes(1, c.stripe.encode())
		c.endStripe()
	}
	footer := w.chunker.append(nil, slices.Concat(indexStreams, dataStreams, encodings).bytes(stripeZone, []byte(zone)))
	info := message(nil).uint(stripeOffset, max(w.offset, len(magic))).uint(stripeIndexSize, len(w.index)).
		uint(stripeDataSize, len(w.data)).uint(stripeFooterSize, len(footer)).uint(stripeRows, w.rows)
	w.stripes, w.metadata = w.stripes.bytes(footerStripes, info), w.metadata.bytes(1, statistics)
	w.allRows, w.rows = w.allRows+w.rows, 0
	return w.write(w.index, w.data, footer)
}

func appendStream(streams message, kind, column, size int) message {
	return streams.bytes(stripeStreams, message(nil).uint(streamKind, kind).uint(streamColumn, column).uint(streamSize, size))
}

// addIndexes stores the row index and the Bloom filters of a column, and appends them to a list of streams.
func (w *writer) addIndexes(streams message, c *columnWriter, positions [][]int) message {
	add := func(kind int, content message) {
		start := len(w.index)
		w.index = w.chunker.append(w.index, content)
		streams = appendStream(streams, kind, c.id, len(w.index)-start)
	}
	var index message
	for g, statistics := range c.groups {
		index = index.bytes(1, message(nil).packed(entryPositions, positions[g]...).bytes(entryStatistics, statistics))
	}
	if add(indexStream, index); c.blooms != nil {
		add(utf8BloomStream, c.bloomIndex)
	}
	return streams
}

func (w *writer) Close() error {
	if w.pending.N > 0 {
		if err := w.endGroup(); err != nil {
			return err
		}
	}
	if err := w.endStripe(); err != nil {
		return err
	}
	footer := message(nil).uint(footerHeaderSize, len(magic)).uint(footerContentSize, max(w.offset, len(magic)))
	footer = append(footer, w.stripes...)
	for _, c := range w.columns {
		footer = footer.bytes(footerTypes, c.describe()).bytes(footerStatistics, c.file.encode())
	}
	footer = footer.uint(footerRows, w.allRows).uint(footerStride, w.stride).uint(footerWriter, ownWriter).
		uint(footerCalendar, calendarProleptic).bytes(footerSoftware, []byte(software))
	metadata, footer := w.chunker.append(nil, w.metadata), w.chunker.append(nil, footer)
	script := message(nil).uint(scriptFooterSize, len(footer)).uint(scriptCompression, w.codec).uint(scriptChunkSize, w.chunker.size).
		packed(scriptVersion, 0, 12).uint(scriptMetadataSize, len(metadata)).uint(scriptWriterVersion, utcStatistics).bytes(scriptMagic, []byte(magic))
	return w.write(metadata, footer, append(script, byte(len(script))))
}

// write writes parts of the file, after the magic if they are the first.
func (w *writer) write(parts ...[]byte) error {
	if w.chunker.err != nil {
		return w.chunker.err
	}
	if w.offset == 0 {
		parts = slices.Insert(parts, 0, []byte(magic))
	}
	for _, part := range parts {
		if _, err := w.out.Write(part); err != nil {
			return err
		}
		w.offset += len(part)
	}
	return nil
}
