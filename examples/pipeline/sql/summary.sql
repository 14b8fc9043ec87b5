-- Needs ${day}, and ${before}, the day that was summed up last.

-- A visit ends after half an hour without an event.
WITH gaps AS (
  SELECT user_id, event_id, kind, page, unix_timestamp(happened) AS moment,
         unix_timestamp(happened) - lag(unix_timestamp(happened)) OVER (PARTITION BY user_id ORDER BY happened, event_id) AS gap
  FROM shop_clean.events WHERE dt = '${day}'
), numbered AS (
  SELECT user_id, kind, page, moment,
         sum(if(gap <= 1800, 0, 1)) OVER (PARTITION BY user_id ORDER BY moment, event_id) AS visit
  FROM gaps
)
INSERT OVERWRITE TABLE shop_summary.visits PARTITION (dt = '${day}')
SELECT e.user_id, e.visit, coalesce(u.country, 'unknown'), max(e.moment) - min(e.moment), count(*),
       sort_array(collect_set(e.page)), max(e.kind = 'order')
FROM numbered e LEFT JOIN shop_raw.users u ON e.user_id = u.user_id
GROUP BY e.user_id, e.visit, u.country;

-- This reads the table that it writes.
WITH today AS (
  SELECT user_id, sum(spent) AS spent FROM (
    SELECT user_id, CAST(0 AS decimal(16, 2)) AS spent FROM shop_summary.visits WHERE dt = '${day}'
    UNION ALL
    SELECT user_id, CAST(quantity * price AS decimal(16, 2)) AS spent FROM shop_clean.order_items WHERE dt = '${day}'
  ) activity GROUP BY user_id
), so_far AS (
  SELECT * FROM shop_summary.user_totals WHERE dt = '${before}'
)
INSERT OVERWRITE TABLE shop_summary.user_totals PARTITION (dt = '${day}')
SELECT coalesce(s.user_id, t.user_id), nvl(s.first_day, '${day}'), if(t.user_id IS NULL, s.last_day, '${day}'),
       nvl(s.days, 0) + if(t.user_id IS NULL, 0, 1), nvl(s.spent, 0) + nvl(t.spent, 0)
FROM so_far s FULL OUTER JOIN today t ON s.user_id = t.user_id;
