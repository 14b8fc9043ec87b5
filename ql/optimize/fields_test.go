package optimize_test

import "testing"

func TestFieldsAreReadApart(t *testing.T) {
	for _, format := range []string{"PARQUET", "ORC"} {
		w := newStar(t)
		w.run(`CREATE TABLE e STORED AS ` + format + ` AS SELECT v, IF(v % 7 = 0, NULL, named_struct(
				'a', IF(v % 3 = 0, NULL, v), 'b', concat('b', s), 'l', IF(s = 0, NULL, array(concat(s), concat(m))),
				'n', IF(v % 11 = 0, NULL, named_struct('x', m, 'y', 'y')))) AS r FROM fact;
			CREATE TABLE grown STORED AS ` + format + ` AS SELECT named_struct('a', id) AS r FROM small;
			SET hive.metastore.disallow.incompatible.col.type.changes=false;
			ALTER TABLE grown CHANGE r r struct<a:bigint,late:struct<z:int>>;
			CREATE TABLE plain AS SELECT * FROM e`)
		w.wantRewrites([][2]string{
			{"SELECT r.b, sum(r.a), count(r.n.x) FROM e GROUP BY r.b", "aggregate(e<r.n.x, r.a, r.b>)"},
			{"SELECT v FROM e WHERE r.b IS NULL", "e<v>{isnull(r.b)}"},
			{"SELECT v FROM e WHERE r.n.y IS NULL", "e<v>{isnull(r.n.y)}"},
			{"SELECT r.a, r.l, r.n FROM e WHERE r.a > 4900 AND r.b = 'b1'", "e<r.n, r.l, r.a>{(r.a > 4900), (r.b = 'b1')}"},
			{"SELECT r, r.a FROM e", "e<r.a, r>"},
			{"SELECT id, t.q.n.x FROM mid LEFT JOIN (SELECT v, r AS q FROM e WHERE v > 9) t ON id = v", "left1-swapped(e<r.n.x, v>{(v > 9)}, mid<id>)"},
			{"SELECT r.b, c FROM e LATERAL VIEW explode(r.l) t AS c", "generate(e<r.b, r.l>)"},
			{"SELECT r.a FROM (SELECT r FROM e ORDER BY v LIMIT 9) t", "limit(sort9(e<r.a, v>))"},
			{"SELECT r.a, r.late.z FROM grown", "grown<r.late.z, r.a>"},
			{"SELECT r.a FROM plain", "plain<r>"},
		})
	}
}
