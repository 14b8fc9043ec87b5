-- answers.txt is what Hive 4.1 prints for declare.sql and this. Each row starts with its query's label.
CREATE TABLE t (id int, k string, b boolean, ti tinyint, si smallint, bi bigint, f float, d double, n decimal(9,2), w decimal(38,10),
  v varchar(5), c char(4), bin binary, dt date, ts timestamp, a array<string>, m map<string,decimal(5,1)>, s struct<x:int,y:array<double>>)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' COLLECTION ITEMS TERMINATED BY ',' MAP KEYS TERMINATED BY ':';
LOAD DATA LOCAL INPATH '${hivevar:data}' INTO TABLE t;
CREATE TABLE empty (x double);

SELECT 'udf', following_value(id), following_value(d), following_value(n), following_value(k), tally(a), tally(a, 'p', k) FROM t WHERE k IS NOT NULL;
SELECT 'nulls', following_value(bi), following_value(n), following_value(v), tally(a) FROM t WHERE id = 5;
SELECT 'constants', following_value(1), following_value('é'), spell(NULL), spell(array(1, 2)), same(map('a', 1.5)), spell(CAST(NULL AS int));
SELECT 'given', spell(b), spell(ti), spell(si), spell(bi), spell(f), spell(d), spell(n), spell(w), spell(v), spell(c), spell(a), spell(m), spell(s) FROM t;
SELECT 'times', spell(dt), spell(ts), same(dt), same(ts), same(INTERVAL '-1 02:03:04.5' DAY TO SECOND), spell(IF(id < 3, INTERVAL '-0.25' SECOND, NULL)), same(INTERVAL '-1-2' YEAR TO MONTH) FROM t;
SELECT 'same', same(b), same(ti), same(si), same(bi), same(f), same(d), same(n), same(w), same(v), concat(same(c), '|'), hex(same(bin)), same(a), same(m), same(s) FROM t;
SELECT 'deep', same(array(named_struct('m', m, 'l', array(a, a)))), spell(create_union(id % 2, k, n)) FROM t WHERE id < 3;
SELECT 'thirds', thirds(n), thirds(n).third * 2, thirds(n).parts[0].text FROM t;
SELECT 'filter', id FROM t WHERE following_value(id) = 3 OR CASE WHEN id > 3 THEN trouble(IF(id > 3, 'ok', 'throw')) END = 'ok';
SELECT 'sequence', id, row_sequence() FROM t;

SELECT 'udtf', id, n2, half FROM t LATERAL VIEW series(id % 3) x AS n2, half;
SELECT 'outer', id, x.* FROM t LATERAL VIEW OUTER series(ti % 2 * 0 + id % 2) x;
SELECT 'nested udtf', id, following_value(key), value FROM t LATERAL VIEW hive_explode(m) x;
SELECT 'alone', * FROM (SELECT series(2)) x;
SELECT 'closing', * FROM (SELECT count_rows(id) FROM t) x;
SELECT 'closing view', id, total FROM t LATERAL VIEW count_rows(id) x;

SELECT 'udaf', k, mean(d), mean(id), join_all(s, '/'), hive_avg(n), count(*) FROM t GROUP BY k ORDER BY k NULLS FIRST;
SELECT 'whole', mean(d), join_all(w, ';'), hive_avg(w) FROM t;
SELECT 'distinct', mean(DISTINCT id % 2) FROM t;
SELECT 'no rows', mean(x), join_all(x, ',') FROM empty;
SELECT 'rollup', k, mean(id) FROM t WHERE k IS NOT NULL GROUP BY k WITH ROLLUP HAVING mean(id) > 1 ORDER BY k NULLS FIRST;
SELECT 'window', id, join_all(id, '-') OVER (ORDER BY id), join_all(id, '-') OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING),
  mean(d) OVER (PARTITION BY k), hive_avg(n) OVER (PARTITION BY k) FROM t ORDER BY id;

SELECT 'reflect', reflect('java.lang.Long', 'rotateLeft', bi, id), java_method('java.lang.Character', 'getName', 64 + id), reflect2(k, 'intern'), reflect2(n, 'negate') FROM t WHERE id < 3;

CREATE FUNCTION lasting AS 'example.Functions$Next' USING JAR '${hivevar:jar}';
CREATE VIEW lasting_view AS SELECT lasting(id) AS x FROM t WHERE id = 1;
SELECT 'permanent', lasting(id), default.lasting(k), x FROM t, lasting_view WHERE id = 1;
SHOW FUNCTIONS LIKE '%lasting';
DESCRIBE FUNCTION lasting;
DESCRIBE FUNCTION EXTENDED same;
DROP VIEW lasting_view;
DROP FUNCTION lasting;
DROP TEMPORARY FUNCTION same;
DESCRIBE FUNCTION lasting;
DESCRIBE FUNCTION same;
CREATE TEMPORARY FUNCTION initcap AS 'example.Functions$Next';
SELECT 'hidden', initcap(k) FROM t WHERE id = 1;
