package kernel

//go:generate go run ./gen/group -out group_amd64.s -stubs group_amd64.go -pkg kernel

// MultiplyAdd sets each dst[i] to dst[i]*factor + codes[i].
func MultiplyAdd(dst []uint32, factor uint32, codes []uint32) {
	codes = codes[:len(dst)]
	done := len(dst) &^ 7
	if !useAVX2 || done == 0 {
		multiplyAddGo(dst, factor, codes)
		return
	}
	multiplyAddAVX2(dst[:done], factor, codes)
	multiplyAddGo(dst[done:], factor, codes[done:])
}

func multiplyAddGo(dst []uint32, factor uint32, codes []uint32) {
	for i, code := range codes[:len(dst)] {
		dst[i] = dst[i]*factor + code
	}
}

// Lookup sets dst[i] to table[indexes[i]], and returns the bitwise OR of all that it set.
func Lookup(dst, table, indexes []uint32) (all uint32) {
	dst = dst[:len(indexes)]
	i := 0
	for ; i+4 <= len(indexes); i += 4 {
		in, out := indexes[i:i+4:i+4], dst[i:i+4:i+4]
		a, b, c, d := table[in[0]], table[in[1]], table[in[2]], table[in[3]]
		out[0], out[1], out[2], out[3] = a, b, c, d
		all |= a | b | c | d
	}
	for ; i < len(indexes); i++ {
		dst[i] = table[indexes[i]]
		all |= dst[i]
	}
	return all
}

// SumByGroup sums values for each of the four groups from first on, where groups[i] is that of values[i].
// It reports false if the values are so large that a sum might have overflowed.
func SumByGroup(values []int64, groups []uint32, first uint32) (sums [4]int64, exact bool) {
	const (
		bias    = 1 << 46
		maxRows = 1 << 16
	)
	groups = groups[:len(values)]
	var spread uint64
	done := 0
	if useAVX2 && len(values) >= 4 {
		done = len(values) &^ 3
		spread = sumByGroupAVX2(&sums, values[:done], groups, uint64(first), bias)
	}
	spread |= sumByGroupGo(&sums, values[done:], groups[done:], first, bias)
	return sums, spread < 2*bias && len(values) <= maxRows
}

// sumByGroupGo adds to sums, and returns the bitwise OR of every value plus bias.
func sumByGroupGo(sums *[4]int64, values []int64, groups []uint32, first uint32, bias int64) (spread uint64) {
	for i, x := range values {
		spread |= uint64(x + bias)
		if g := groups[i] - first; g < 4 {
			sums[g] += x
		}
	}
	return spread
}
