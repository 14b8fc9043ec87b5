package catalog

import (
	"slices"
	"strings"

	"hq/formats"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/ppr"
	"hq/ql/parse"
	"hq/vector/types"
)

// AppendKeyValue appends a value of a partition key as Hive spells it in a partition's name, before escaping.
func AppendKeyValue(dst []byte, t *types.Type, v types.Value) []byte {
	switch {
	case v.Null || t.IsText() && v.Str == "":
		return append(dst, ppr.DefaultPartition...)
	case t.Kind == types.KindDecimal:
		unscaled := v.Wide
		if t.Layout() == types.LayoutInt {
			unscaled = types.Widen(v.Int)
		}
		unscaled, scale := types.TrimZeros(unscaled, t.Scale)
		return types.AppendDecimal(dst, unscaled, scale)
	}
	return types.AppendValue(dst, t, v)
}

// canonicalValue returns the one spelling of a key's value, such as "6" for "06" under an INT key.
func canonicalValue(t *types.Type, text string) (string, bool) {
	if t.Kind == types.KindString || text == ppr.DefaultPartition {
		return text, true
	}
	value, ok := types.ParseValue(t, text)
	if !ok || value.Null {
		return text, false
	}
	return string(AppendKeyValue(nil, t, value)), true
}

// CanonicalName returns the name that hq would give the partition with the values in name.
// They differ for a directory that something else named, such as "hour=06" under an INT key.
func (t *Table) CanonicalName(name string) string {
	values := ppr.AppendValues(nil, name)
	values = values[:min(len(values), len(t.PartitionKeys))]
	for i := range values {
		values[i], _ = canonicalValue(t.PartitionKeys[i].Type, values[i])
	}
	return t.PartitionName(values)
}

// PartitionName returns the name for values of the leading partition keys.
func (t *Table) PartitionName(values []string) string {
	return ppr.MakeName(Names(t.PartitionKeys), values)
}

// KeyIndex returns the position of the partition key that an entry of a PARTITION clause names.
func (t *Table) KeyIndex(entry parse.PartitionValue) (int, error) {
	if !t.Partitioned() {
		return 0, fault.At(fault.Semantic, entry.Pos, "Table %s is not a partitioned table", t.FullName())
	}
	key := IndexOf(t.PartitionKeys, entry.Column)
	if key < 0 {
		return 0, fault.At(fault.Semantic, entry.Pos, "%s is not a partition column of %s%s",
			entry.Column, t.FullName(), fault.DidYouMean(entry.Column, Names(t.PartitionKeys)))
	}
	return key, nil
}

// KeyValue returns the constant of an entry of a PARTITION clause, in the spelling of its key's type.
func KeyValue(key formats.Column, entry parse.PartitionValue) (string, error) {
	text := entry.Value.Text
	switch kind := entry.Value.Kind; {
	case kind == parse.NullLiteral || text == "":
		return "", fault.At(fault.Semantic, entry.Pos, "the value of partition column %s cannot be NULL or empty", key.Name)
	case parse.IntegerLiteral <= kind && kind <= parse.BigIntLiteral: // a number is a number first: 007 is '7'
		text, _ = canonicalValue(types.BigInt, text)
	case kind == parse.DecimalLiteral:
		_, fraction, _ := strings.Cut(text, ".")
		text, _ = canonicalValue(types.Decimal(types.MaxPrecision, min(len(fraction), types.MaxPrecision)), text)
	}
	value, ok := canonicalValue(key.Type, text)
	if !ok {
		return "", fault.At(fault.Semantic, entry.Pos, "the value '%s' of partition column %s cannot be converted to %s", text, key.Name, key.Type)
	}
	return value, nil
}

// SpecValues returns a value for each partition key, or "" where the clause gives none.
func (t *Table) SpecValues(spec parse.PartitionSpec) ([]string, error) {
	values, named := make([]string, len(t.PartitionKeys)), make([]bool, len(t.PartitionKeys))
	for _, entry := range spec {
		key, err := t.KeyIndex(entry)
		if err != nil {
			return nil, err
		}
		if named[key] {
			return nil, fault.At(fault.Semantic, entry.Pos, "partition column %s is named twice", entry.Column)
		}
		named[key] = true
		if entry.Value != nil {
			if values[key], err = KeyValue(t.PartitionKeys[key], entry); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

// SpecName returns the name of the one partition that a clause must give in full.
func (t *Table) SpecName(spec parse.PartitionSpec) (string, error) {
	values, err := t.SpecValues(spec)
	if err != nil {
		return "", err
	}
	if missing := slices.Index(values, ""); missing >= 0 {
		return "", fault.Errorf(fault.Semantic, "%s is partitioned, and the statement gives no value for its partition column %s",
			t.FullName(), t.PartitionKeys[missing].Name)
	}
	return t.PartitionName(values), nil
}

// StaticValues checks the PARTITION clause of an INSERT, and returns the values of the leading keys
// that it fixes. The other keys are dynamic; with no clause, all are.
func (t *Table) StaticValues(spec parse.PartitionSpec, settings *conf.Settings) ([]string, error) {
	values, err := t.SpecValues(spec)
	if err != nil {
		return nil, err
	}
	if len(spec) > 0 && len(spec) < len(values) {
		return nil, fault.At(fault.Semantic, spec[0].Pos, "the PARTITION clause must name every partition column of %s: %s",
			t.FullName(), strings.Join(Names(t.PartitionKeys), ", "))
	}
	static := slices.Index(values, "")
	if static < 0 {
		return values, nil
	}
	if late := slices.IndexFunc(values[static:], func(v string) bool { return v != "" }); late >= 0 {
		return nil, fault.At(fault.Semantic, spec[0].Pos, "Dynamic partition cannot be the parent of a static partition '%s'", t.PartitionKeys[static+late].Name)
	}
	switch {
	case !conf.DynamicPartition.Get(settings):
		return nil, fault.Errorf(fault.Semantic, "Dynamic partition is disabled. Set %s=true, or give every partition column a value", conf.DynamicPartition.Name())
	case static == 0 && strings.EqualFold(conf.DynamicPartitionMode.Get(settings), "strict"):
		return nil, fault.Errorf(fault.Semantic, "Dynamic partition strict mode requires at least one static partition column. To turn this off set %s=nonstrict",
			conf.DynamicPartitionMode.Name())
	}
	return values[:static], nil
}
