#!/bin/sh
# report.sh FIRST LAST: the reports for a range of days.
set -eu
first=$1 last=$2

hive -S --hiveconf hive.exec.dynamic.partition.mode=nonstrict -e "
USE shop_report;

INSERT OVERWRITE TABLE traffic
SELECT nvl(dt, 'all'), nvl(country, 'all'), count(DISTINCT user_id), count(*),
       CAST(sum(if(ordered, 1, 0)) AS decimal(16, 4)) / count(*)
FROM shop_summary.visits WHERE dt BETWEEN '$first' AND '$last'
GROUP BY dt, country WITH ROLLUP;

INSERT OVERWRITE TABLE best_sellers PARTITION (country)
SELECT place, sku, revenue, country FROM (
  SELECT u.country, i.sku, sum(i.quantity * i.price) AS revenue,
         rank() OVER (PARTITION BY u.country ORDER BY sum(i.quantity * i.price) DESC) AS place
  FROM shop_clean.order_items i JOIN shop_raw.users u ON i.user_id = u.user_id
  WHERE i.dt BETWEEN '$first' AND '$last'
  GROUP BY u.country, i.sku
) ranked WHERE place <= 3;

INSERT OVERWRITE TABLE cohorts
SELECT first_day, count(*), count(CASE WHEN datediff(last_day, first_day) > 0 THEN 1 END), sum(spent)
FROM shop_summary.user_totals WHERE dt = '$last'
GROUP BY first_day;
"
