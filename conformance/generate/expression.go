package generate

import (
	"regexp"
	"slices"
	"strings"

	"hq/ops/udf"
	"hq/ops/udf/builtin"
)

// expressions is a grammar over the columns of [EdgeTable].
var expressions = grammar{
	"small": leaves(`n ¦ n ¦ n ¦ 0 ¦ 1 ¦ 2 ¦ 3 ¦ -1 ¦ -2 ¦ 8 ¦ CAST(NULL AS int)`),
	"integer": {oneOf(`ti ¦ si ¦ i ¦ i ¦ bi ¦ bi ¦ <small> ¦ <small> ¦ 100 ¦ 5Y ¦ 3000000000`), oneOf(`
		(<integer> + <integer>) ¦ (<integer> * <integer>) ¦ length(<text>) ¦ CAST(<number> AS int)`)},
	"float": {oneOf(`f ¦ d ¦ d ¦ d ¦ 2.5D ¦ -0.1D ¦ 1e10`), oneOf(`(<float> * <number>) ¦ (<integer> / <integer>)`)},
	"decimal": {oneOf(`d9 ¦ d9 ¦ d18 ¦ d38 ¦ d38 ¦ 1.5 ¦ -0.125 ¦ 10BD`), oneOf(`
		(<decimal> + <decimal>) ¦ (<decimal> * <decimal>) ¦ (<decimal> / <integer>) ¦ CAST(<number> AS <decimalType>)`)},
	"number":  leaves(`<integer> ¦ <float> ¦ <decimal>`),
	"numeric": leaves(`<integer> ¦ <integer> ¦ <float> ¦ <float> ¦ <decimal> ¦ <decimal> ¦ ns`),
	"text": {oneOf(`s ¦ s ¦ s ¦ s ¦ p ¦ p ¦ ns ¦ c ¦ v ¦ '' ¦ 'a' ¦ 'ab' ¦ ',' ¦ '中' ¦ CAST(NULL AS string)`), oneOf(`
		concat(<text>, <text>) ¦ CAST(<scalar> AS string) ¦ substr(<text>, <small>) ¦ upper(<text>)`)},
	"datetime": {oneOf(`dt ¦ dt ¦ ts ¦ ts ¦ ds ¦ ds ¦ date '2020-02-29' ¦ '2021-01-31' ¦ timestamp '2021-08-09 10:11:12.5'`),
		oneOf(`CAST(<datetime> AS date) ¦ CAST(<datetime> AS timestamp) ¦ CAST(<datetime> AS varchar(30))`)},
	"boolean": {oneOf(`b ¦ b ¦ b ¦ true ¦ false`), oneOf(`
		(<number> <compare> <number>) ¦ (<text> <compare> <text>) ¦ (<scalar> IS NULL)
		(<boolean> AND <boolean>) ¦ (<boolean> OR <boolean>) ¦ (NOT <boolean>)`)},
	"array":  leaves(`ai ¦ sa ¦ array(n, 2, i) ¦ array(s, p, 'a') ¦ array(d, 1.0D) ¦ array(d9, 1) ¦ split(s, ',')`),
	"map":    leaves(`m ¦ map('a', n, 'b', i) ¦ map(id, s)`),
	"scalar": leaves(`<integer> ¦ <integer> ¦ <float> ¦ <decimal> ¦ <text> ¦ <text> ¦ <datetime> ¦ <boolean> ¦ x ¦ NULL`),
	"regex": leaves(`
		'a' ¦ '' ¦ '.' ¦ '(b)(c)?' ¦ '^\\s*(\\S*)' ¦ '(?i)(m|ü)' ¦ '(\\w+)$' ¦ '([a-c&&[^b]])' ¦ '(\\p{Lu}+)' ¦ '(a*)' ¦ '(\\b.)'
		'(?<=a)(.)' ¦ '(abc)\\1' ¦ '([^,]*),' ¦ '(\\d+?)' ¦ '(\\W)' ¦ '([\\u4e00-\\u9fa5]{2})' ¦ '(l++)o' ¦ '(\\Q.\\E)' ¦ p`),
	"jsonPath": leaves(`
		'$' ¦ '$.a' ¦ '$.b' ¦ '$.b.c' ¦ '$.b.c[2].d' ¦ '$.b.c[*]' ¦ '$[0].a' ¦ '$[*].a' ¦ '$.a[0][1]' ¦ '$.a[*][0]' ¦ '$.b[*].c'
		'$.A' ¦ '$.*' ¦ 'a' ¦ '$..a' ¦ '$.a[9]' ¦ '$[\'a\']' ¦ '$.[0]'`),
	"datePattern": leaves(`
		'yyyy-MM-dd' ¦ 'yyyyMMdd' ¦ 'yyyy-MM-dd HH:mm:ss' ¦ 'yyyy-M-d' ¦ 'yyyy/MM/dd' ¦ 'yy MMM d h:m a' ¦ 'YYYY-ww e'
		'EEEE D Q W' ¦ 'yyyy-MM-dd HH:mm:ss.S' ¦ 'HH:mm:ss.SSSSSS Z' ¦ 'yyyy-MM-dd\'T\'HH:mm:ss' ¦ 'yyyy-MM-dd HH:mm' ¦ 'u k K G'`),
	"zone":        leaves(`'UTC' ¦ 'Asia/Shanghai' ¦ 'America/New_York' ¦ 'PST' ¦ 'GMT+8' ¦ '+05:30' ¦ 'Europe/London' ¦ 'CST' ¦ 'EST'`),
	"urlPart":     leaves(`'HOST' ¦ 'PATH' ¦ 'QUERY' ¦ 'REF' ¦ 'PROTOCOL' ¦ 'FILE' ¦ 'AUTHORITY' ¦ 'USERINFO' ¦ 'host'`),
	"compare":     leaves(`= ¦ <> ¦ < ¦ <= ¦ > ¦ >= ¦ <=>`),
	"decimalType": leaves(`decimal(5,2) ¦ decimal(10,0) ¦ decimal(18,9) ¦ decimal(20,4) ¦ decimal(38,18) ¦ decimal(3,3)`),
	"type": leaves(`
		boolean ¦ tinyint ¦ smallint ¦ int ¦ bigint ¦ float ¦ double ¦ <decimalType> ¦ <decimalType> ¦ string ¦ string
		varchar(4) ¦ char(6) ¦ date ¦ timestamp ¦ binary`),
	"unit":     leaves(`year ¦ quarter ¦ month ¦ week ¦ day ¦ hour ¦ minute ¦ second`),
	"interval": leaves(`interval '1' day ¦ interval '-13' month ¦ interval '1 2:3:4.5' day to second ¦ interval (n) hour ¦ interval '4' year`),
}

// operators are the forms that are not written as calls.
var operators = oneOf(`
	<numeric> + <numeric> ¦ <numeric> - <numeric> ¦ <numeric> * <numeric> ¦ <numeric> / <numeric> ¦ <numeric> % <numeric>
	<decimal> * <decimal> ¦ <decimal> / <decimal> ¦ <decimal> % <decimal> ¦ <decimal> - <integer> ¦ <integer> DIV <integer> ¦ -(<numeric>)
	<integer> & <integer> ¦ <integer> | <integer> ¦ <integer> ^ <integer> ¦ ~(<integer>)
	<numeric> <compare> <numeric> ¦ <text> <compare> <text> ¦ <datetime> <compare> <datetime> ¦ <scalar> <compare> <scalar>
	<numeric> BETWEEN <number> AND <number> ¦ <text> NOT BETWEEN <text> AND <text> ¦ <datetime> BETWEEN <datetime> AND <datetime>
	<numeric> IN (<number>, <number>) ¦ <text> NOT IN (<text>, <text>) ¦ <scalar> IN (1, '2', NULL) ¦ <datetime> IN ('2021-08-09', '1970-01-01')
	<text> LIKE <text> ¦ <text> LIKE '%a_%' ¦ <text> RLIKE <regex> ¦ <scalar> || <scalar>
	<boolean> AND <boolean> ¦ <boolean> OR <boolean> ¦ <boolean> IS NOT FALSE ¦ <scalar> IS DISTINCT FROM <scalar>
	CAST(<scalar> AS <type>) ¦ CAST(<number> AS <type>) ¦ CAST(<text> AS <type>) ¦ CAST(ns AS <type>) ¦ CAST(<datetime> AS <type>)
	CASE WHEN <boolean> THEN <number> ELSE <number> END ¦ CASE WHEN <boolean> THEN <scalar> WHEN <boolean> THEN <scalar> END
	CASE <number> WHEN <number> THEN <text> ELSE <text> END ¦ CASE <text> WHEN <text> THEN 1 WHEN <text> THEN 2 END
	<datetime> + <interval> ¦ <datetime> - <interval> ¦ <datetime> - <datetime> ¦ <array>[<small>] ¦ <map>[<text>]
	<text> LIKE ANY (<text>, 'a%') ¦ floor(<datetime> TO <unit>) ¦ CAST(<datetime> AS string FORMAT 'YYYY-MON-DD HH12:MI DY IW FF')`)

// domains tell from the look of an example's argument what else may stand there. The first match counts.
var domains = []struct {
	look     string
	template string
}{
	{`^-?\d+[YSL]?$`, "<numeric>"},
	{`^-?[\d.]+(e-?\d+|D|BD)?$`, "<numeric>"},
	{`^(date |timestamp )?'\d{4}-\d\d-\d\d`, "<datetime>"},
	{`^'\$([.\[]|'$)`, "<jsonPath>"},
	{`^'(\{"|\[[{\d])`, "js"},
	{`^'https?:`, "url"},
	{`^'(HOST|PATH|QUERY)'`, "<urlPart>"},
	{`^'.*(yy|HH|MM.dd)`, "<datePattern>"},
	{`^'([A-Z][a-z]+/[A-Z]|UTC|PST|GMT)`, "<zone>"},
	{`^'[^</]*(\\\\|[(\[+*])`, "<regex>"},
	{`^'`, "<text>"},
	{`^(array|split)\(`, "<array>"},
	{`^map\(`, "<map>"},
	{`^(true|false)$| [<=>]+ `, "<boolean>"},
	{`(?i)binary|^unhex|^encode`, "x"},
	{``, "<scalar>"},
}

// unanswerable are the functions whose result depends on where, when or in what order they run.
var unanswerable = strings.Fields(`current_date current_timestamp current_user current_groups current_catalog
	logged_in_user version buildversion in_file reflect reflect2 java_method assert_true grouping`)

// sized are the functions for which a large number, or an empty pattern, exhausts Hive's memory.
var sized = strings.Fields(`repeat space lpad rpad format_number round bround trunc printf histogram_numeric
	percentile_approx ngrams context_ngrams`)

// An Expression is to be selected from [EdgeTable].
type Expression struct {
	Topic     string // the function or operator that it is about
	SQL       string
	Aggregate bool
}

// Expressions returns the given number for each function of the registry and each operator, less
// the repeats.
func Expressions(seed uint64, each int) []Expression {
	var list []Expression
	seen := map[string]bool{}
	add := func(e Expression) {
		if !seen[e.SQL] {
			seen[e.SQL] = true
			list = append(list, e)
		}
	}
	for _, f := range builtin.All() {
		calls := exampleCalls(f)
		for i := 0; i < each && len(calls) > 0; i++ {
			call := newSource(expressions, seed, f.Name, i).vary(f, calls[i%len(calls)], depthOf(i))
			add(Expression{f.Name, call, f.Kind == udf.Aggregate})
		}
	}
	for _, form := range operators {
		for i := range each {
			add(Expression{Topic: form, SQL: "(" + newSource(expressions, seed, form, i).expand(form, depthOf(i)) + ")"})
		}
	}
	return list
}

// depthOf keeps most expressions flat, since those say plainly what is wrong.
func depthOf(index int) int { return index % 5 / 4 }

// An argument of an example, with the template of what may replace it.
type argument struct{ example, template string }

// answerable reports whether two engines must agree on a call of f in a select list.
func answerable(f *udf.Func) bool {
	selectable := (f.Kind == udf.Scalar || f.Kind == udf.Aggregate) && strings.HasPrefix(f.Usage, f.Name+"(")
	return selectable && !f.Hidden && !f.Volatile && !slices.Contains(unanswerable, f.Name)
}

// exampleCalls returns the arguments of the first call of f in each of its examples.
func exampleCalls(f *udf.Func) [][]argument {
	if !answerable(f) {
		return nil
	}
	names := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(append([]string{f.Name}, f.Aliases...), " ")), " ", "|")
	opening := regexp.MustCompile(`(^|[( ])(` + names + `)\(`)
	var calls [][]argument
	for _, example := range f.Examples {
		at := opening.FindStringIndex(example.Call)
		if at == nil {
			continue
		}
		var call []argument
		for _, text := range splitArguments(example.Call[at[1]:]) {
			call = append(call, argument{text, templateFor(text)})
		}
		if len(call) > 0 {
			calls = append(calls, call)
		}
	}
	return calls
}

func templateFor(example string) string {
	for _, domain := range domains {
		if regexp.MustCompile(domain.look).MatchString(example) {
			return domain.template
		}
	}
	return ""
}

// splitArguments cuts the text after a call's opening parenthesis, up to the closing one.
func splitArguments(text string) []string {
	var args []string
	depth, start := 0, 0
	for _, at := range regexp.MustCompile(`'(\\.|[^'\\])*'|"(\\.|[^"\\])*"|[(),]`).FindAllStringIndex(text, -1) {
		switch sign := text[at[0]]; {
		case sign == '(':
			depth++
		case sign == ')' && depth > 0:
			depth--
		case depth == 0 && (sign == ',' || sign == ')'):
			if arg := strings.TrimSpace(text[start:at[0]]); arg != "" {
				args = append(args, arg)
			}
			if start = at[1]; sign == ')' {
				return args
			}
		}
	}
	return nil
}

// vary returns a call of f that keeps some arguments of an example, replaces most with their like,
// and now and then tries a value of any type.
func (s source) vary(f *udf.Func, call []argument, depth int) string {
	args := make([]string, len(call))
	for i, arg := range call {
		careful := slices.Contains(sized, f.Name) && (i > 0 || f.Name == "space" || f.Name == "printf")
		whole := strings.Trim(arg.example, "-0123456789") == ""
		switch {
		case careful && whole:
			args[i] = s.expand("<small>", 0)
		case careful, i > 0 && s.percent(30):
			args[i] = arg.example
		case s.percent(15):
			args[i] = s.expand("<scalar>", depth)
		case whole && i > 0 && s.percent(80):
			args[i] = s.expand("<small>", 0)
		case whole && s.percent(50):
			args[i] = s.expand("<integer>", depth)
		default:
			args[i] = s.expand(arg.template, depth)
		}
	}
	return f.Name + "(" + strings.Join(args, ", ") + ")"
}
