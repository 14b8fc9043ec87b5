package generate

// queries is a grammar in which every relation has the columns (id, k, g, s, amount), so that any
// can stand in for any other. Its answers depend on no order of rows and on no rounding of floats.
var queries = grammar{
	"table": leaves(`t1 ¦ t1 ¦ t2 ¦ t2 ¦ t3`),
	"relation": {oneOf(`<table>`), oneOf(`
		(SELECT id, k, g, s, amount FROM <relation> a WHERE <filter>)
		(SELECT id, <int> AS k, g, <text> AS s, amount FROM <relation> a)
		(SELECT a.id, b.k, a.g, b.s, a.amount FROM <relation> a <join> <relation> b ON <on>)
		(SELECT b.id, a.k, 1 AS g, coalesce(b.s, 'none') AS s, b.amount FROM <relation> a <join> <relation> b ON <on>)
		(SELECT min(id) AS id, k, CAST(count(*) AS int) AS g, max(s) AS s, min(amount) AS amount FROM <relation> a GROUP BY k)
		(SELECT max(id) AS id, k, g, min(s) AS s, max(amount) AS amount FROM <relation> a GROUP BY k, g WITH ROLLUP)
		(SELECT max(id) AS id, min(k) AS k, CAST(count(g) AS int) AS g, min(s) AS s, max(amount) AS amount FROM <relation> a WHERE <condition>)
		(SELECT DISTINCT g AS id, k, g, s, CAST(1 AS decimal(6,2)) AS amount FROM <relation> a)
		(SELECT id, k, g, s, amount FROM <relation> a <setOperator> SELECT id, k, g, s, amount FROM <relation> a)
		(SELECT id, k, g, s, amount FROM <relation> a ORDER BY k <direction>, id, g, s, amount LIMIT <limit>)
		(SELECT id, k, <ranking> OVER (<partition> ORDER BY k <direction>) AS g, s, amount FROM <relation> a)
		(SELECT id, item AS k, g, s, amount FROM <table> a LATERAL VIEW <outer> explode(list) items AS item)`)},
	"join":        leaves(`JOIN ¦ JOIN ¦ LEFT JOIN ¦ LEFT JOIN ¦ RIGHT JOIN ¦ FULL JOIN`),
	"outer":       leaves(`OUTER ¦ /* inner */`),
	"setOperator": leaves(`UNION ALL ¦ UNION ALL ¦ UNION ¦ INTERSECT ¦ EXCEPT ¦ INTERSECT ALL ¦ EXCEPT ALL`),
	"direction":   leaves(`ASC ¦ DESC ¦ ASC NULLS FIRST ¦ DESC NULLS LAST`),
	"limit":       leaves(`1 ¦ 3 ¦ 6 ¦ 2, 4`),
	"compare":     leaves(`= ¦ = ¦ <> ¦ < ¦ <= ¦ > ¦ >= ¦ <=>`),
	"digit":       leaves(`0 ¦ 1 ¦ 2 ¦ 3 ¦ 5`),
	"letter":      leaves(`'a' ¦ 'b' ¦ 'c' ¦ ''`),
	"intColumn":   leaves(`k ¦ k ¦ g ¦ id`),
	"int": {oneOf(`a.<intColumn>`), oneOf(`
		(<int> + <digit>) ¦ (<int> - <int>) ¦ (<int> % 3) ¦ coalesce(<int>, <digit>) ¦ nullif(<int>, <digit>)
		length(<text>) ¦ if(<condition>, <int>, <digit>) ¦ CASE WHEN <condition> THEN <int> END`)},
	"text": {oneOf(`a.s`), oneOf(`concat(<text>, <letter>) ¦ nvl(<text>, <letter>) ¦ upper(<text>) ¦ CAST(<int> AS string)`)},
	"condition": {oneOf(`
		<int> <compare> <digit> ¦ <int> <compare> <int> ¦ <text> <compare> <letter> ¦ a.amount <compare> 1.5
		<int> IS NULL ¦ <text> IS NOT NULL ¦ <int> IN (1, 2, 5) ¦ <int> NOT IN (2, 3) ¦ <int> IN (1, NULL)
		<int> BETWEEN 1 AND 3 ¦ <text> LIKE 'a%'`), oneOf(`
		(<condition> AND <condition>) ¦ (<condition> OR <condition>) ¦ NOT (<condition>) ¦ (<condition>) IS NOT TRUE`)},
	"conditionOnB": leaves(`b.<intColumn> <compare> <digit> ¦ b.s <compare> <letter> ¦ b.<intColumn> IS NULL ¦ b.s IS NOT NULL`),
	"key":          leaves(`a.k = b.k ¦ a.k = b.k ¦ a.g = b.g ¦ a.s = b.s ¦ a.id = b.k ¦ a.k + 1 = b.k ¦ a.amount = b.k`),
	"residual":     leaves(`a.<intColumn> <compare> b.<intColumn> ¦ <conditionOnB> ¦ <condition> ¦ <key>`),
	"on":           leaves(`<key> ¦ <key> ¦ <key> AND <residual> ¦ <key> AND <residual> ¦ a.k <=> b.k ¦ <key> OR <residual> ¦ a.k < b.k`),
	"correlation":  leaves(`<key> ¦ <key> ¦ <conditionOnB> ¦ <key> AND <conditionOnB> ¦ a.k > b.k ¦ <key> AND a.id <> b.id`),
	"scalar":       leaves(`(SELECT <total>(b.<intColumn>) FROM <table> b WHERE <correlation>)`),
	"total":        leaves(`min ¦ max ¦ count ¦ sum`),
	"subquery": leaves(`
		EXISTS (SELECT 1 FROM <table> b WHERE <correlation>) ¦ NOT EXISTS (SELECT 1 FROM <table> b WHERE <correlation>)
		a.<intColumn> IN (SELECT b.<intColumn> FROM <table> b WHERE <correlation>)
		a.<intColumn> NOT IN (SELECT b.<intColumn> FROM <table> b WHERE <correlation>)
		a.<intColumn> > <scalar> ¦ a.<intColumn> = <scalar>`),
	"filter": leaves(`<condition> ¦ <condition> ¦ <condition> ¦ <subquery> ¦ <subquery> AND <condition> ¦ <subquery> OR <condition>`),
	"aggregate": leaves(`
		count(*) ¦ <total>(<int>) ¦ <total>(a.amount) ¦ avg(a.amount) ¦ avg(<int>) ¦ max(<text>) ¦ count(DISTINCT <int>)
		sum(DISTINCT a.amount) ¦ count(DISTINCT a.s) ¦ size(collect_set(a.k)) ¦ sum(if(<condition>, 1, 0))`),
	"grouping":  leaves(`a.k, a.s ¦ a.k, a.s ¦ ROLLUP (a.k, a.s) ¦ CUBE (a.k, a.s) ¦ a.k, a.s GROUPING SETS (a.k, a.s)`),
	"ranking":   leaves(`rank() ¦ dense_rank()`),
	"partition": leaves(`PARTITION BY g ¦ PARTITION BY s ¦ PARTITION BY g, s ¦ /* whole */`),
	"frame": leaves(`
		BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW ¦ BETWEEN 1 PRECEDING AND 1 FOLLOWING ¦ BETWEEN 2 PRECEDING AND CURRENT ROW
		BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING ¦ BETWEEN UNBOUNDED PRECEDING AND 1 FOLLOWING ¦ BETWEEN CURRENT ROW AND 2 FOLLOWING`),
	"totalOrder": leaves(`<partition> ORDER BY k <direction>, id`),
	"window": leaves(`
		<ranking> OVER (<partition> ORDER BY amount <direction>) ¦ row_number() OVER (<totalOrder>) ¦ ntile(3) OVER (<totalOrder>)
		cume_dist() OVER (<partition> ORDER BY k) ¦ percent_rank() OVER (<partition> ORDER BY s DESC)
		lag(s) OVER (<totalOrder>) ¦ lead(k, 2, -1) OVER (<totalOrder>) ¦ first_value(amount) OVER (<totalOrder> ROWS <frame>)
		last_value(s, true) OVER (<totalOrder> ROWS <frame>) ¦ <total>(amount) OVER (<totalOrder> ROWS <frame>)
		<total>(id) OVER (<partition> ORDER BY k <direction> RANGE <frame>) ¦ avg(amount) OVER (<partition> ORDER BY s)`),
	"query": leaves(`
		SELECT a.id, <int>, <text>, a.amount FROM <relation> a WHERE <filter>
		SELECT a.id, a.k, b.id, b.s FROM <relation> a <join> <relation> b ON <on>
		SELECT a.id, a.s, b.k, b.amount FROM <relation> a <join> <relation> b ON <on> WHERE <residual>
		SELECT a.id, b.id, c.id FROM <table> a <join> <table> b ON <on> <join> <relation> c ON b.g = c.g AND c.k = a.k
		SELECT a.id, a.k FROM <relation> a LEFT SEMI JOIN <relation> b ON <key> AND <conditionOnB>
		SELECT a.id, <scalar>, <condition> FROM <relation> a
		SELECT <aggregate>, <aggregate>, <aggregate> FROM <relation> a WHERE <condition>
		SELECT a.k, a.s, <aggregate>, <aggregate> FROM <relation> a GROUP BY <grouping>
		SELECT a.g, <aggregate> FROM <relation> a GROUP BY a.g HAVING <total>(a.k) <compare> <digit>
		SELECT id, <window>, <window> FROM <table> a WHERE <condition>
		WITH w AS (SELECT * FROM <relation> a) SELECT a.id, b.id FROM w a <join> w b ON <on> WHERE <condition>`),
}

// Query returns one of the queries of a seed.
func Query(seed uint64, index int) string {
	return newSource(queries, seed, "query", index).expand("<query>", 1+index%2)
}
