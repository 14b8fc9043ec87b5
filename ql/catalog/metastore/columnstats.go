package metastore

import (
	"context"
	"encoding/json"
	"math"
	"math/big"
	"strconv"
	"strings"

	hms "github.com/beltran/gohive/v2/hive_metastore"

	"hq/ql/catalog"
	"hq/vector/types"
)

// statsEngine names whose statistics these are. Hive 4 keeps a set for each engine.
const statsEngine = "hive"

// ColumnStats implements catalog.Catalog. It leaves out what a write has made stale.
func (c *Client) ColumnStats(ctx context.Context, t *catalog.Table, partition string) ([]catalog.ColumnStats, error) {
	return ask(ctx, c, func(cn *conn) ([]catalog.ColumnStats, error) {
		parameters, err := cn.parameters(t, partition)
		var accurate struct {
			Columns map[string]any `json:"COLUMN_STATS"`
		}
		if _ = json.Unmarshal([]byte(parameters[accurateKey]), &accurate); len(accurate.Columns) == 0 {
			return nil, err
		}
		stored, err := cn.columnStats(t, partition)
		var all []catalog.ColumnStats
		for _, column := range t.Storage.Columns {
			for _, one := range stored {
				if one.ColName == column.Name && accurate.Columns[column.Name] != nil {
					all = append(all, readColumnStats(one, column.Type, number(parameters, rowsKey)))
				}
			}
		}
		return all, err
	})
}

// parameters returns those of a partition, or with "" of the table.
func (cn *conn) parameters(t *catalog.Table, partition string) (map[string]string, error) {
	if partition == "" {
		stored, err := cn.current(t)
		if err != nil {
			return nil, err
		}
		return stored.Parameters, nil
	}
	parts, err := cn.partitions(t, []string{partition})
	if parts[partition] == nil {
		return nil, err
	}
	return parts[partition].Parameters, nil
}

func (cn *conn) columnStats(t *catalog.Table, partition string) ([]*hms.ColumnStatisticsObj, error) {
	columns := catalog.Names(t.Storage.Columns)
	if partition == "" {
		reply, err := cn.rpc.GetTableStatisticsReq(cn.ctx, &hms.TableStatsRequest{DbName: t.Database, TblName: t.Name, ColNames: columns, Engine: statsEngine, ID: -1})
		if err != nil {
			return nil, err
		}
		return reply.TableStats, nil
	}
	request := &hms.PartitionsStatsRequest{DbName: t.Database, TblName: t.Name, ColNames: columns, PartNames: []string{partition}, Engine: statsEngine}
	reply, err := cn.rpc.GetPartitionsStatisticsReq(cn.ctx, request)
	if err != nil {
		return nil, err
	}
	return reply.PartStats[partition], nil
}

// bounds spells a least and a greatest value, which a column of NULLs does not have.
func bounds[T any](low, high *T, spell func(T) string) (least, greatest string) {
	if low == nil || high == nil {
		return "", ""
	}
	return spell(*low), spell(*high)
}

func readColumnStats(stored *hms.ColumnStatisticsObj, t *types.Type, rows int64) catalog.ColumnStats {
	s := catalog.ColumnStats{Name: stored.ColName}
	spellInt := func(n int64) string { return strconv.FormatInt(n, 10) }
	total := func(average float64) int64 { return int64(math.Round(average * float64(rows))) }
	switch d := stored.StatsData; {
	case d.BooleanStats != nil:
		s.Nulls, s.Trues = d.BooleanStats.NumNulls, d.BooleanStats.NumTrues
	case d.LongStats != nil:
		if s.Nulls, s.Distinct = d.LongStats.NumNulls, d.LongStats.NumDVs; t.Kind != types.KindTimestamp {
			s.Min, s.Max = bounds(d.LongStats.LowValue, d.LongStats.HighValue, spellInt)
		}
	case d.DoubleStats != nil:
		s.Nulls, s.Distinct = d.DoubleStats.NumNulls, d.DoubleStats.NumDVs
		s.Min, s.Max = bounds(d.DoubleStats.LowValue, d.DoubleStats.HighValue, func(x float64) string { return string(types.AppendDouble(nil, x)) })
	case d.DecimalStats != nil:
		s.Nulls, s.Distinct = d.DecimalStats.NumNulls, d.DecimalStats.NumDVs
		s.Min, s.Max = bounds(d.DecimalStats.LowValue, d.DecimalStats.HighValue, spellDecimal)
	case d.DateStats != nil:
		s.Nulls, s.Distinct = d.DateStats.NumNulls, d.DateStats.NumDVs
		s.Min, s.Max = bounds(d.DateStats.LowValue, d.DateStats.HighValue, func(day hms.Date) string {
			return string(types.AppendValue(nil, types.Date, types.Value{Int: day.DaysSinceEpoch}))
		})
	case d.TimestampStats != nil:
		s.Nulls, s.Distinct = d.TimestampStats.NumNulls, d.TimestampStats.NumDVs
	case d.StringStats != nil:
		s.Nulls, s.Distinct = d.StringStats.NumNulls, d.StringStats.NumDVs
		s.MaxLength, s.TotalLength = d.StringStats.MaxColLen, total(d.StringStats.AvgColLen)
	case d.BinaryStats != nil:
		s.Nulls, s.MaxLength, s.TotalLength = d.BinaryStats.NumNulls, d.BinaryStats.MaxColLen, total(d.BinaryStats.AvgColLen)
	}
	s.Values = max(0, rows-s.Nulls)
	return s
}

// wordBytes holds any decimal in two's complement, as Java's BigInteger reads it.
const wordBytes = 17

func spellDecimal(d hms.Decimal) string {
	if len(d.Unscaled) == 0 || len(d.Unscaled) > wordBytes || d.Scale < 0 || d.Scale > types.MaxPrecision {
		return ""
	}
	unscaled := new(big.Int).SetBytes(d.Unscaled)
	if d.Unscaled[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(d.Unscaled))))
	}
	return new(big.Rat).SetFrac(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(d.Scale)), nil)).FloatString(int(d.Scale))
}

func parseDecimal(text string) *hms.Decimal {
	whole, fraction, _ := strings.Cut(text, ".")
	unscaled, ok := new(big.Int).SetString(whole+fraction, 10)
	if !ok {
		return nil
	}
	unscaled.Mod(unscaled, new(big.Int).Lsh(big.NewInt(1), 8*wordBytes))
	return &hms.Decimal{Unscaled: unscaled.FillBytes(make([]byte, wordBytes)), Scale: int16(len(fraction))}
}

// parsed returns nil for the bound that a column of NULLs does not have.
func parsed[T any](text string, parse func([]byte) (T, bool)) *T {
	if value, ok := parse([]byte(text)); ok {
		return &value
	}
	return nil
}

func parseDate(text []byte) (hms.Date, bool) {
	day, ok := types.ParseDate(text)
	return hms.Date{DaysSinceEpoch: day}, ok
}

// writeColumnStats returns nil for a type whose statistics differ between Hive's versions, or that has none.
func writeColumnStats(s catalog.ColumnStats, t *types.Type) *hms.ColumnStatisticsData {
	d, average := new(hms.ColumnStatisticsData), float64(s.TotalLength)/float64(max(1, s.Values+s.Nulls))
	switch t.Kind {
	case types.KindBoolean:
		d.BooleanStats = &hms.BooleanColumnStatsData{NumTrues: s.Trues, NumFalses: s.Values - s.Trues, NumNulls: s.Nulls}
	case types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt:
		d.LongStats = &hms.LongColumnStatsData{
			LowValue: parsed(s.Min, types.ParseInt), HighValue: parsed(s.Max, types.ParseInt), NumNulls: s.Nulls, NumDVs: s.Distinct,
		}
	case types.KindFloat, types.KindDouble:
		parse := types.ParseDouble
		if t.Kind == types.KindFloat {
			parse = types.ParseFloat
		}
		low, high := parsed(s.Min, parse), parsed(s.Max, parse)
		if low != nil && high != nil && !(*high-*low < math.MaxFloat64) { // no database holds NaN or an infinity
			return nil
		}
		d.DoubleStats = &hms.DoubleColumnStatsData{LowValue: low, HighValue: high, NumNulls: s.Nulls, NumDVs: s.Distinct}
	case types.KindDecimal:
		d.DecimalStats = &hms.DecimalColumnStatsData{LowValue: parseDecimal(s.Min), HighValue: parseDecimal(s.Max), NumNulls: s.Nulls, NumDVs: s.Distinct}
	case types.KindDate:
		d.DateStats = &hms.DateColumnStatsData{LowValue: parsed(s.Min, parseDate), HighValue: parsed(s.Max, parseDate), NumNulls: s.Nulls, NumDVs: s.Distinct}
	case types.KindString, types.KindVarchar, types.KindChar:
		d.StringStats = &hms.StringColumnStatsData{MaxColLen: s.MaxLength, AvgColLen: average, NumNulls: s.Nulls, NumDVs: s.Distinct}
	case types.KindBinary:
		d.BinaryStats = &hms.BinaryColumnStatsData{MaxColLen: s.MaxLength, AvgColLen: average, NumNulls: s.Nulls}
	default:
		return nil
	}
	return d
}

// putColumnStats only adds: writeStats has marked the old ones as stale.
func (cn *conn) putColumnStats(t *catalog.Table, stats map[string][]catalog.ColumnStats) (err error) {
	for partition, columns := range stats {
		desc := &hms.ColumnStatisticsDesc{IsTblLevel: partition == "", DbName: t.Database, TableName: t.Name, PartName: &partition}
		stored := &hms.ColumnStatistics{StatsDesc: desc, Engine: new(statsEngine)}
		for _, s := range columns {
			if i := catalog.IndexOf(t.Storage.Columns, s.Name); i >= 0 {
				column := t.Storage.Columns[i]
				if data := writeColumnStats(s, column.Type); data != nil {
					stored.StatsObj = append(stored.StatsObj, &hms.ColumnStatisticsObj{ColName: s.Name, ColType: column.Type.String(), StatsData: data})
				}
			}
		}
		switch {
		case len(stored.StatsObj) == 0:
		case desc.IsTblLevel:
			_, err = cn.rpc.UpdateTableColumnStatistics(cn.ctx, stored)
		default:
			_, err = cn.rpc.UpdatePartitionColumnStatistics(cn.ctx, stored)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
