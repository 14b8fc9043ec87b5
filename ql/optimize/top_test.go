package optimize_test

import "testing"

func TestTopByGroup(t *testing.T) {
	query := func(calls, cond string) string {
		return "SELECT * FROM (SELECT " + calls + " FROM fact WINDOW w AS (PARTITION BY m ORDER BY s)) t WHERE " + cond
	}
	newStar(t).wantShapes([][2]string{
		{query("row_number() OVER w r", "r <= 3"), "filter(window3(fact<m, s>), (row_number <= 3))"},
		{query("rank() OVER w r", "3L > r"), "filter(window2(fact<m, s>), (3 > rank))"},
		{query("rank() OVER w r, dense_rank() OVER w d", "r < 9 AND d = 2"), "filter(window2dense(fact<m, s>), ((rank < 9) and (dense_rank = 2)))"},
		{query("rank() OVER w r", "r >= 3"), "filter(window(fact<m, s>), (rank >= 3))"},
		{query("rank() OVER w r, lead(s) OVER w l", "r = 1"), "filter(window(fact<m, s>), (rank = 1))"},
	})
}
