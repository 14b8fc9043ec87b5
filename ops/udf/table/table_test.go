package table_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"hq/ops/udf/internal/udftest"
	"hq/vector"
	"hq/vector/types"
)

func TestRowsComeInPiecesOfAtMostTheLimit(t *testing.T) {
	texts := udftest.Strings("a b c", `{"k":1}`)
	texts.AppendNull()
	words := udftest.MustEval(t, "split", texts, " ")
	counts := vector.Of(types.BigInt, types.Value{Int: 3}, types.Null, types.Value{Int: 1})
	for _, c := range []struct {
		call *udftest.Call
		want []string
	}{
		{udftest.MustBind(t, "posexplode", words), []string{"0: 0 a", "0: 1 b", "0: 2 c", `1: 0 {"k":1}`}},
		{udftest.MustBind(t, "stack", 2, "x", texts, "y"), []string{"0: x a b c", "0: y NULL", `1: x {"k":1}`, "1: y NULL", "2: x NULL", "2: y NULL"}},
		{udftest.MustBind(t, "replicate_rows", counts, "x"), []string{"0: 3 x", "0: 3 x", "0: 3 x", "2: 1 x"}},
		{udftest.MustBind(t, "json_tuple", texts, "k"), []string{"0: NULL", "1: 1", "2: NULL"}},
	} {
		for limit := 1; limit < 8; limit++ {
			var got []string
			err := c.call.Generator(c.call.Vectors, c.call.N, limit, func(from []uint32, columns []*vector.Vector) error {
				if len(from) > limit {
					return errors.New("too many rows")
				}
				for i, row := range from {
					line := fmt.Appendf(nil, "%d:", row)
					for _, column := range columns {
						line = types.AppendValue(append(line, ' '), column.Type, column.Value(i))
					}
					got = append(got, string(line))
				}
				return nil
			})
			if err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%s with limit %d: got %q, %v; want %q", c.call.Name, limit, got, err, c.want)
			}
		}
	}
}
