package datetime

import (
	"fmt"

	"hq/ops/udf"
	"hq/vector/types"
)

func zoneFuncs() []*udf.Func {
	return []*udf.Func{
		{Name: "from_utc_timestamp", Usage: "from_utc_timestamp(t, zone)", Doc: "What clocks in a zone show when those in UTC show t.",
			Examples: udf.Examples("from_utc_timestamp('2021-07-01 12:00:00', 'Asia/Shanghai')", "2021-07-01 20:00:00"),
			Bind:     func(c *udf.Call) error { return bindZoneShift(c, (*types.Zone).Wall) }},
		{Name: "to_utc_timestamp", Usage: "to_utc_timestamp(t, zone)", Doc: "What clocks in UTC show when those in a zone show t.",
			Examples: udf.Examples("to_utc_timestamp('2021-01-01 12:00:00', 'PST')", "2021-01-01 20:00:00"),
			Bind:     func(c *udf.Call) error { return bindZoneShift(c, (*types.Zone).Instant) }},
		{Name: "to_epoch_milli", Usage: "to_epoch_milli(t)", Doc: "The milliseconds from 1970 of a timestamp. One without a zone is taken to be in UTC.",
			Examples: udf.Examples("to_epoch_milli(timestamp '1970-01-01 00:00:01.5')", "1500"),
			Bind: func(c *udf.Call) error {
				t := types.Timestamp
				if len(c.Args) == 1 && c.Args[0].Type.Kind == types.KindTimestampLocal {
					t = types.TimestampLocal
				}
				return udf.BindUnary(types.BigInt, t, func(t types.Int128) (int64, bool) { return millis(t), true })(c)
			}},
	}
}

func bindZoneShift(c *udf.Call, shift func(*types.Zone, types.Int128) types.Int128) error {
	if err := c.Signature(types.Timestamp, nil, types.String); err != nil {
		return err
	}
	if err := c.Coerce(0, types.Timestamp); err != nil {
		return err
	}
	zones := udf.NewCompiler(c, 1, func(name string) (*types.Zone, error) {
		if location := types.LegacyZone(name); location != nil {
			return types.NewZone(location), nil
		}
		return nil, fmt.Errorf("unknown time zone %q", name)
	})
	return udf.Binary(c, func(t types.Int128, name []byte) (types.Int128, bool) {
		zone, ok := zones.Get(name)
		if !ok {
			return t, false
		}
		return shift(zone, t), true
	})
}
