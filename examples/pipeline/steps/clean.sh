#!/bin/sh
# clean.sh DAY: from a day's JSON to typed rows.
set -eu
day=$1

sql="
ALTER TABLE shop_raw.logs ADD IF NOT EXISTS PARTITION (dt = '$day');

WITH parsed AS (
  SELECT CAST(id AS bigint) AS event_id, CAST(regexp_replace(moment, '[TZ]', ' ') AS timestamp) AS happened,
         CAST(who AS bigint) AS user_id, kind, url, get_json_object(client, '\$.agent') AS agent, items
  FROM shop_raw.logs
  LATERAL VIEW json_tuple(line, 'id', 'time', 'user', 'kind', 'url', 'client', 'items') j AS id, moment, who, kind, url, client, items
  WHERE dt = '$day'
), numbered AS (
  SELECT *, row_number() OVER (PARTITION BY event_id ORDER BY happened) AS copy
  FROM parsed
  WHERE user_id IS NOT NULL AND NOT agent RLIKE '(?i)bot'
)
INSERT OVERWRITE TABLE shop_clean.events PARTITION (dt = '$day')
SELECT event_id, happened, user_id, kind, parse_url(url, 'PATH'), parse_url(url, 'QUERY', 'from'), lower(split(agent, '/')[0]), items
FROM numbered WHERE copy = 1;

INSERT OVERWRITE TABLE shop_clean.order_items PARTITION (dt = '$day')
SELECT event_id, user_id, get_json_object(item, '\$.sku'), CAST(get_json_object(item, '\$.count') AS int),
       CAST(get_json_object(item, '\$.price') AS decimal(10, 2))
FROM shop_clean.events
LATERAL VIEW explode(split(substr(items, 2, length(items) - 2), '(?<=[}]),')) i AS item
WHERE dt = '$day' AND kind = 'order';
"
hive -S -e "$sql"
