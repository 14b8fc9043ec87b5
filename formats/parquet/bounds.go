package parquet

import (
	"math"

	"github.com/parquet-go/parquet-go/format"

	"hq/formats/columnar"
	"hq/vector"
)

// bounds returns the bounds of the chunk for its statistics, or nil. INT96 has no agreed order, and
// readers are misled by bounds that leave out a NaN.
func (l *leafWriter) bounds() (low, high []byte) {
	v := vector.New(l.extremes.Type)
	columnar.AppendExtremes(v, l.extremes)
	switch {
	case v.N == 0 || l.physical == format.Int96 || len(v.Floats) > 0 && math.IsNaN(v.Floats[0]):
		return nil, nil
	case l.physical == format.ByteArray:
		return columnar.StringBounds(v.Bytes(0), v.Bytes(1))
	}
	for i, x := range v.Floats {
		if x == 0 { // the format wants a zero negative below, and positive above
			v.Floats[i] = math.Copysign(0, float64(i)-0.5)
		}
	}
	return l.appendPlain(nil, v, 0, 1), l.appendPlain(nil, v, 1, 2)
}
