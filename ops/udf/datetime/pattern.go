package datetime

import (
	"hq/internal/conf"
	"hq/ops/udf"
	"hq/vector/expr"
	"hq/vector/types"
	"hq/vector/types/datepattern"
)

func patternFuncs() []*udf.Func {
	const patterns = " The pattern is Java's: see hive.datetime.formatter."
	return []*udf.Func{
		{Name: "date_format", Usage: "date_format(t, pattern)", Bind: bindDateFormat,
			Doc: "A date or timestamp as text; NULL if the pattern is wrong." + patterns +
				" The letter z knows the English names of common zones only; for another it prints the abbreviation of the zone database, or the distance from GMT.",
			Examples: udf.Examples("date_format('2021-08-09 15:04:05', 'EEE, d MMM yyyy hh:mm a')", "Mon, 9 Aug 2021 03:04 PM")},
		{Name: "from_unixtime", Usage: "from_unixtime(seconds[, pattern])", Bind: bindFromUnixTime,
			Doc:      "Seconds from 1970 as text, in the session's zone." + patterns,
			Examples: udf.Examples("from_unixtime(1600000000)", "2020-09-13 12:26:40", "from_unixtime(1600000000, 'yyyyMMdd')", "20200913")},
		{Name: "unix_timestamp", Aliases: []string{"to_unix_timestamp"}, Usage: "unix_timestamp([t[, pattern]])", Bind: bindUnixTimestamp,
			Doc:      "The seconds from 1970 of a time in the session's zone, or of the query's start; NULL if text does not fit." + patterns,
			Examples: udf.Examples("unix_timestamp('13/Sep/2020:12:26:40 +0800', 'dd/MMM/yyyy:HH:mm:ss Z')", "1599971200")},
		{Name: "cast_format", Usage: "CAST(x AS type FORMAT pattern)", Bind: bindCastFormat,
			Doc: "Text as a date or timestamp, or the reverse, by a pattern of SQL:2016. NULL if the text does not fit.",
			Examples: udf.Examples("CAST('09.08.2021' AS date FORMAT 'dd.mm.yyyy')", "2021-08-09",
				"CAST(date '2021-08-09' AS string FORMAT 'FMMonth FMdd, yyyy')", "August 9, 2021")},
	}
}

func dialect(c *udf.Call) datepattern.Dialect {
	if conf.DatetimeFormatter.Get(c.Env.Settings) == "SIMPLE" {
		return datepattern.Simple
	}
	switch conf.DatetimeResolver.Get(c.Env.Settings) {
	case "STRICT":
		return datepattern.Strict
	case "LENIENT":
		return datepattern.Lenient
	}
	return datepattern.Smart
}

// patterns compiles the call's second argument. If tolerant, a wrong pattern gives nil, and no error.
func patterns(c *udf.Call, tolerant bool) *udf.Compiler[*datepattern.Pattern] {
	d, year := dialect(c), thisYear(c)
	return udf.NewCompiler(c, 1, func(text string) (pattern *datepattern.Pattern, err error) {
		if pattern, err = datepattern.Compile(text, d, year); tolerant {
			err = nil
		}
		return pattern, err
	})
}

// defaultPattern adds the pattern that the dialect uses when the call has none.
func defaultPattern(c *udf.Call) {
	text := "uuuu-MM-dd HH:mm:ss"
	if dialect(c) == datepattern.Simple {
		text = "yyyy-MM-dd HH:mm:ss"
	}
	c.Default(1, types.String, types.Value{Str: text})
}

func bindDateFormat(c *udf.Call) error {
	compiler, zone := patterns(c, true), types.NewZone(c.Env.Zone)
	return udf.BindBinaryText(types.String, types.Timestamp, types.String, func(dst []byte, t types.Int128, text []byte) ([]byte, bool) {
		pattern, _ := compiler.Get(text)
		if pattern == nil {
			return dst, false
		}
		return pattern.Append(dst, zone.Instant(t), zone)
	})(c)
}

func bindFromUnixTime(c *udf.Call) error {
	defaultPattern(c)
	compiler, zone := patterns(c, false), types.NewZone(c.Env.Zone)
	return udf.BindBinaryText(types.String, types.BigInt, types.String, func(dst []byte, seconds int64, text []byte) ([]byte, bool) {
		pattern, ok := compiler.Get(text)
		if ok = ok && types.HoldsSeconds(seconds); ok {
			dst, ok = pattern.Append(dst, types.Int128{Hi: seconds}, zone)
		}
		if !ok {
			c.Fail("cannot print %d seconds as %s", seconds, text)
		}
		return dst, ok
	})(c)
}

func bindUnixTimestamp(c *udf.Call) error {
	if err := c.Optional(types.BigInt, 0, nil, types.String); err != nil {
		return err
	}
	if len(c.Args) == 0 {
		c.Instead = expr.Constant(types.BigInt, types.Value{Int: c.Env.Now.Unix()})
		return nil
	}
	zone := types.NewZone(c.Env.Zone)
	switch t := c.Args[0].Type; {
	case t.Kind == types.KindTimestampLocal:
		c.Args = c.Args[:1]
		return udf.Unary(c, func(t types.Int128) (int64, bool) { return t.Hi, true })
	case !t.IsText():
		c.Args = c.Args[:1]
		return udf.BindUnary(nil, types.Timestamp, func(t types.Int128) (int64, bool) { return zone.Instant(t).Hi, true })(c)
	case len(c.Args) == 1 && dialect(c) != datepattern.Simple:
		return udf.Unary(c, func(text []byte) (int64, bool) {
			t, ok := types.ParseTimestamp(text)
			return zone.Instant(t).Hi, ok
		})
	}
	defaultPattern(c)
	compiler := patterns(c, true)
	return udf.Binary(c, func(text, patternText []byte) (int64, bool) {
		pattern, _ := compiler.Get(patternText)
		if pattern == nil {
			return 0, false
		}
		return pattern.Parse(text, zone)
	})
}

// bindCastFormat takes the value, the pattern, and any expression of the type to cast to.
func bindCastFormat(c *udf.Call) error {
	if len(c.Args) == 3 {
		c.Returns(c.Args[2].Type)
		c.Args = c.Args[:2]
	}
	if c.Type == nil || len(c.Args) != 2 {
		return c.Errorf("write CAST(x AS type FORMAT pattern)")
	}
	text, err := c.RequireConstant(1)
	if err != nil {
		return err
	}
	from, to := c.Args[0].Type, c.Type
	isWall := func(t *types.Type) bool { return t.Kind == types.KindDate || t.Kind == types.KindTimestamp }
	parses := isWall(to) && (from.IsText() || from.Kind == types.KindVoid)
	if !parses && !(to.IsText() && (isWall(from) || from.Kind == types.KindVoid)) {
		return c.Errorf("FORMAT converts between text and a date or timestamp, not from %s to %s", from, to)
	}
	pattern, err := datepattern.CompileSQL(text.Str, parses, thisYear(c))
	switch {
	case err != nil:
		return c.Errorf("%v", err)
	case !parses:
		c.Cast(0, types.Timestamp)
		return udf.UnaryText(c, func(dst []byte, t types.Int128) ([]byte, bool) {
			whole := pattern.Append(dst, t)
			return whole[:len(dst)+len(types.FitText(to, whole[len(dst):]))], true
		})
	case to.Kind == types.KindTimestamp:
		return udf.Unary(c, pattern.Parse)
	}
	return udf.Unary(c, func(text []byte) (int64, bool) {
		t, ok := pattern.Parse(text)
		return types.DateOf(t), ok
	})
}
