-- The queries of the weblog suite. weblog_data.sql defines the tables, and weblog.go the parameters.

-- setup
-- in duckdb
CREATE MACRO get_json_object(document, path) AS json_extract_string(document, path);
CREATE MACRO to_unix_timestamp(t) AS epoch(t)::BIGINT;
CREATE MACRO percentile(x, p) AS quantile_cont(x, p);
CREATE MACRO nvl(x, y) AS coalesce(x, y);
-- in clickhouse
CREATE FUNCTION get_json_object AS (document, path) -> nullIf(JSON_VALUE(document, path), '');
CREATE FUNCTION to_unix_timestamp AS (t) -> toInt64(toUnixTimestamp(t));
CREATE FUNCTION percentile AS (x, p) -> quantileExactInclusive(p)(x);
CREATE FUNCTION nvl AS (x, y) -> coalesce(x, y);
CREATE FUNCTION md5 AS (s) -> lower(hex(MD5(s)));
CREATE FUNCTION strftime AS (t, form) -> formatDateTime(t, replaceAll(form, '%M', '%i'));
CREATE FUNCTION string_split AS (s, separator) -> if(s IS NULL, [], splitByString(separator, assumeNotNull(s)));
CREATE FUNCTION split_part AS (s, separator, n) -> if(s IS NULL, NULL, splitByString(separator, assumeNotNull(s))[n]);

-- query daily_traffic
SELECT dt, count(*) AS pv, count(DISTINCT user_id) AS uv, count(DISTINCT session_id) AS visits, sum(bytes) AS sent
FROM logs GROUP BY dt ORDER BY dt;

-- query city_day
SELECT city, count(*) AS pv, count(DISTINCT ip) AS ips, avg(latency_ms) AS latency
FROM logs WHERE dt = '${day}' GROUP BY city ORDER BY pv DESC;

-- query error_rate
SELECT dt, city, sum(CASE WHEN status >= 500 THEN 1 ELSE 0 END) / count(*) AS server_errors,
    sum(if(status BETWEEN 400 AND 499, 1, 0)) / count(*) AS client_errors
FROM logs GROUP BY dt, city ORDER BY dt, city;

-- query hourly_load
SELECT hour(ts) AS hr, method, count(*) AS requests, max(latency_ms) AS worst
FROM logs WHERE dt BETWEEN '${week_start}' AND '${week_end}' GROUP BY hour(ts), method ORDER BY hr, method;

-- query busiest_minutes
SELECT date_format(ts, 'yyyy-MM-dd HH:mm') AS mins, count(*) AS requests, sum(bytes) AS sent
FROM logs GROUP BY date_format(ts, 'yyyy-MM-dd HH:mm') ORDER BY requests DESC, mins LIMIT 20;
-- in duckdb
SELECT strftime(ts, '%Y-%m-%d %H:%M') AS mins, count(*) AS requests, sum(bytes) AS sent
FROM logs GROUP BY mins ORDER BY requests DESC, mins LIMIT 20;

-- query top_urls
SELECT url, count(*) AS hits FROM logs WHERE status = 200 GROUP BY url ORDER BY hits DESC, url LIMIT 100;

-- query top_paths
SELECT parse_url(url, 'PATH') AS path, count(*) AS hits, count(DISTINCT user_id) AS uv
FROM logs WHERE dt >= '${week_start}' AND dt <= '${week_end}' GROUP BY parse_url(url, 'PATH') ORDER BY hits DESC, path LIMIT 50;
-- in duckdb
SELECT regexp_extract(url, '^https?://[^/]+([^?#]*)', 1) AS path, count(*) AS hits, count(DISTINCT user_id) AS uv
FROM logs WHERE dt >= '${week_start}' AND dt <= '${week_end}' GROUP BY path ORDER BY hits DESC, path LIMIT 50;

-- query referring_sites
SELECT nvl(parse_url(referer, 'HOST'), '(direct)') AS site, count(*) AS hits, sum(amount) AS revenue
FROM logs WHERE referer IS NULL OR referer NOT LIKE '%shop.example%'
GROUP BY nvl(parse_url(referer, 'HOST'), '(direct)') ORDER BY hits DESC, site LIMIT 30;
-- in duckdb
SELECT coalesce(split_part(referer, '/', 3), '(direct)') AS site, count(*) AS hits, sum(amount) AS revenue
FROM logs WHERE referer IS NULL OR referer NOT LIKE '%shop.example%' GROUP BY site ORDER BY hits DESC, site LIMIT 30;

-- query campaigns
SELECT parse_url(url, 'QUERY', 'utm_campaign') AS campaign, count(DISTINCT session_id) AS visits, nvl(sum(amount), 0) AS revenue
FROM logs WHERE url LIKE '%utm_source=${source}%' GROUP BY parse_url(url, 'QUERY', 'utm_campaign') ORDER BY revenue DESC, campaign LIMIT 25;
-- in duckdb
SELECT regexp_extract(url, '[?&]utm_campaign=([^&]*)', 1) AS campaign, count(DISTINCT session_id) AS visits, coalesce(sum(amount), 0) AS revenue
FROM logs WHERE url LIKE '%utm_source=${source}%' GROUP BY campaign ORDER BY revenue DESC, campaign LIMIT 25;

-- query browsers
SELECT browser, major, count(*) AS hits
FROM (SELECT regexp_extract(user_agent, '(Chrome|Firefox|Safari|Edg)/([0-9]+)', 1) AS browser,
        regexp_extract(user_agent, '(Chrome|Firefox|Safari|Edg)/([0-9]+)', 2) AS major FROM logs WHERE user_agent IS NOT NULL) t
GROUP BY browser, major ORDER BY hits DESC, browser, major LIMIT 40;

-- query platforms
SELECT platform, count(*) AS hits, count(DISTINCT session_id) AS visits
FROM (SELECT session_id, CASE WHEN lower(user_agent) RLIKE 'bot|spider|crawl' THEN 'robot'
        WHEN user_agent RLIKE 'Android|iPhone|iPad' THEN 'mobile' WHEN user_agent IS NULL THEN 'unknown' ELSE 'desktop' END AS platform FROM logs) t
GROUP BY platform ORDER BY platform;
-- in duckdb
SELECT CASE WHEN regexp_matches(lower(user_agent), 'bot|spider|crawl') THEN 'robot' WHEN regexp_matches(user_agent, 'Android|iPhone|iPad') THEN 'mobile'
        WHEN user_agent IS NULL THEN 'unknown' ELSE 'desktop' END AS platform, count(*) AS hits, count(DISTINCT session_id) AS visits
FROM logs GROUP BY platform ORDER BY platform;

-- query routes
SELECT route, count(*) AS hits, avg(latency_ms) AS latency
FROM (SELECT regexp_replace(split(url, '\\?')[0], '\\d+', ':id') AS route, latency_ms FROM logs WHERE city = '${city}') t
GROUP BY route ORDER BY hits DESC, route;
-- in duckdb
SELECT regexp_replace(split_part(url, '?', 1), '\d+', ':id', 'g') AS route, count(*) AS hits, avg(latency_ms) AS latency
FROM logs WHERE city = '${city}' GROUP BY route ORDER BY hits DESC, route;

-- query exceptions
SELECT kind, backend, count(*) AS failures, max(waited) AS longest_wait, avg(chars) AS chars
FROM (SELECT regexp_extract(error, '([A-Za-z]+Exception)', 1) AS kind, regexp_extract(error, 'backend-([0-9]+)', 1) AS backend,
        CAST(regexp_extract(error, 'after ([0-9]+) ms', 1) AS INT) AS waited, length(error) AS chars FROM logs WHERE error IS NOT NULL) t
GROUP BY kind, backend ORDER BY failures DESC, kind, backend;

-- query grep_errors
SELECT ts, city, request_id, substr(error, 1, 120) AS message FROM logs
WHERE error LIKE '%Timeout%' AND error LIKE '%shop.${section}.Handler%' ORDER BY ts DESC, request_id LIMIT 50;

-- query one_user
SELECT * FROM logs WHERE user_id = ${user} ORDER BY ts, request_id LIMIT 200;

-- query slowest_requests
SELECT request_id, ts, url, user_agent, latency_ms FROM logs WHERE method <> 'HEAD' ORDER BY latency_ms DESC, request_id LIMIT 100;

-- query size_percentiles
SELECT city, percentile(bytes, 0.5) AS p50, percentile(bytes, 0.95) AS p95, percentile(bytes, 0.99) AS p99
FROM logs WHERE status = 200 GROUP BY city ORDER BY city;

-- query latency_histogram
SELECT floor(log2(latency_ms)) AS bucket, count(*) AS requests, stddev_pop(latency_ms) AS spread, sum(if(latency_ms > ${slow}, 1, 0)) AS slow
FROM logs GROUP BY floor(log2(latency_ms)) ORDER BY bucket;

-- query subnets
SELECT concat_ws('.', split(ip, '\\.')[0], split(ip, '\\.')[1], split(ip, '\\.')[2]) AS subnet, count(*) AS hits, count(DISTINCT ip) AS hosts
FROM logs WHERE status IN (403, 404) GROUP BY concat_ws('.', split(ip, '\\.')[0], split(ip, '\\.')[1], split(ip, '\\.')[2])
ORDER BY hits DESC, subnet LIMIT 50;
-- in duckdb
SELECT concat_ws('.', split_part(ip, '.', 1), split_part(ip, '.', 2), split_part(ip, '.', 3)) AS subnet, count(*) AS hits, count(DISTINCT ip) AS hosts
FROM logs WHERE status IN (403, 404) GROUP BY subnet ORDER BY hits DESC, subnet LIMIT 50;

-- query scrapers
SELECT ip, user_agent, count(*) AS hits, count(DISTINCT page_id) AS distinct_pages, min(ts) AS first_seen, max(ts) AS last_seen
FROM logs GROUP BY ip, user_agent HAVING count(*) > 50 ORDER BY hits DESC, ip, user_agent LIMIT 100;

-- query top_searches
SELECT lower(trim(search_text)) AS phrase, count(*) AS searches, count(DISTINCT user_id) AS people, max(length(search_text)) AS chars
FROM logs WHERE search_text IS NOT NULL GROUP BY lower(trim(search_text)) ORDER BY searches DESC, phrase LIMIT 100;

-- query related_words
SELECT word, count(*) AS uses FROM logs LATERAL VIEW explode(split(search_text, ' ')) w AS word
WHERE instr(search_text, '${word}') > 0 AND word <> '${word}' GROUP BY word ORDER BY uses DESC, word;
-- in duckdb
SELECT word, count(*) AS uses FROM (SELECT unnest(string_split(search_text, ' ')) AS word FROM logs WHERE instr(search_text, '${word}') > 0) t
WHERE word <> '${word}' GROUP BY word ORDER BY uses DESC, word;

-- query experiment_arms
SELECT arm, count(DISTINCT user_id) AS people, count(amount) AS purchases, sum(amount) AS revenue
FROM logs LATERAL VIEW explode(split(experiments, ',')) e AS arm WHERE dt BETWEEN '${week_start}' AND '${week_end}' GROUP BY arm ORDER BY arm;
-- in duckdb
SELECT arm, count(DISTINCT user_id) AS people, count(amount) AS purchases, sum(amount) AS revenue
FROM (SELECT unnest(string_split(experiments, ',')) AS arm, user_id, amount FROM logs WHERE dt BETWEEN '${week_start}' AND '${week_end}') t
GROUP BY arm ORDER BY arm;

-- query ranker_test
SELECT str_to_map(experiments, ',', ':')['ranker'] AS ranker, count(*) AS hits, avg(latency_ms) AS latency, avg(amount) AS basket
FROM logs GROUP BY str_to_map(experiments, ',', ':')['ranker'] ORDER BY ranker;
-- in duckdb
SELECT regexp_extract(experiments, 'ranker:([^,]*)', 1) AS ranker, count(*) AS hits, avg(latency_ms) AS latency, avg(amount) AS basket
FROM logs GROUP BY ranker ORDER BY ranker;

-- query actions_by_os
SELECT os, act, count(*) AS events, avg(dwell) AS dwell
FROM (SELECT get_json_object(event, '$.device.os') AS os, get_json_object(event, '$.action') AS act,
        CAST(get_json_object(event, '$.dwell_ms') AS BIGINT) AS dwell FROM logs WHERE dt BETWEEN '${week_start}' AND '${week_end}') t
GROUP BY os, act ORDER BY os, act;

-- query best_sellers
SELECT sku, max(item) AS item, sum(qty) AS units
FROM (SELECT get_json_object(event, '$.items[0].sku') AS sku, get_json_object(event, '$.items[0].name') AS item,
        CAST(get_json_object(event, '$.items[0].qty') AS INT) AS qty FROM logs WHERE get_json_object(event, '$.action') = 'purchase') t
GROUP BY sku ORDER BY units DESC, sku LIMIT 50;

-- query engagement
SELECT dt, e.act, sum(CAST(e.dwell AS BIGINT)) / 1000 AS dwell_seconds
FROM logs LATERAL VIEW json_tuple(event, 'action', 'dwell_ms') e AS act, dwell WHERE city = '${city}' AND event IS NOT NULL
GROUP BY dt, e.act ORDER BY dt, act;
-- in duckdb
SELECT dt, e[1] AS act, sum(CAST(e[2] AS BIGINT)) / 1000 AS dwell_seconds
FROM (SELECT dt, json_extract_string(event, ['action', 'dwell_ms']) AS e FROM logs WHERE city = '${city}' AND event IS NOT NULL) t
GROUP BY dt, act ORDER BY dt, act;

-- query funnel
WITH steps AS (
    SELECT session_id, city, max(if(act = 'view', 1, 0)) AS viewed, max(if(act = 'add_to_cart', 1, 0)) AS carted, max(if(act = 'purchase', 1, 0)) AS bought
    FROM (SELECT session_id, city, get_json_object(event, '$.action') AS act FROM logs WHERE dt BETWEEN '${week_start}' AND '${week_end}') t
    GROUP BY session_id, city)
SELECT city, sum(viewed) AS viewed, sum(viewed * carted) AS carted, sum(viewed * carted * bought) AS bought FROM steps GROUP BY city ORDER BY city;

-- query bounce_rate
SELECT dt, count(*) AS visits, avg(if(hits = 1, 1, 0)) AS bounce_rate, avg(duration) AS duration, avg(hits) AS depth
FROM (SELECT dt, session_id, count(*) AS hits, to_unix_timestamp(max(ts)) - to_unix_timestamp(min(ts)) AS duration FROM logs GROUP BY dt, session_id) t
GROUP BY dt ORDER BY dt;

-- query sessionize
WITH gaps AS (
    SELECT user_id, ts, request_id, to_unix_timestamp(ts) - lag(to_unix_timestamp(ts)) OVER (PARTITION BY user_id ORDER BY ts, request_id) AS idle
    FROM logs WHERE user_id IS NOT NULL),
numbered AS (
    SELECT user_id, sum(if(idle IS NULL OR idle > ${gap}, 1, 0)) OVER (PARTITION BY user_id ORDER BY ts, request_id) AS visit FROM gaps)
SELECT least(hits, 20) AS depth, count(*) AS visits
FROM (SELECT user_id, visit, count(*) AS hits FROM numbered GROUP BY user_id, visit) t GROUP BY least(hits, 20) ORDER BY depth;

-- query next_page
SELECT page_id, next_id, count(*) AS moves
FROM (SELECT page_id, lead(page_id) OVER (PARTITION BY session_id ORDER BY ts, request_id) AS next_id FROM logs) t
WHERE next_id IS NOT NULL AND next_id <> page_id GROUP BY page_id, next_id ORDER BY moves DESC, page_id, next_id LIMIT 50;

-- query latest_per_user
SELECT city, count(*) AS people, count(DISTINCT ip) AS ips, max(url) AS sample_url
FROM (SELECT city, ip, url, row_number() OVER (PARTITION BY user_id ORDER BY ts DESC, request_id DESC) AS rn FROM logs WHERE user_id IS NOT NULL) t
WHERE rn = 1 GROUP BY city ORDER BY city;

-- query top_pages_per_city
SELECT r.city, r.place, p.title, r.hits
FROM (SELECT city, page_id, hits, rank() OVER (PARTITION BY city ORDER BY hits DESC) AS place
    FROM (SELECT city, page_id, count(*) AS hits FROM logs GROUP BY city, page_id) c) r
JOIN pages p ON p.page_id = r.page_id WHERE r.place <= 5 ORDER BY city, place, title;

-- query revenue_trend
SELECT city, dt, revenue, sum(revenue) OVER (PARTITION BY city ORDER BY dt) AS to_date,
    avg(revenue) OVER (PARTITION BY city ORDER BY dt ROWS BETWEEN 6 PRECEDING AND CURRENT ROW) AS weekly,
    revenue - lag(revenue) OVER (PARTITION BY city ORDER BY dt) AS growth
FROM (SELECT city, dt, sum(amount) AS revenue FROM logs GROUP BY city, dt) t ORDER BY city, dt;

-- query retention
WITH active AS (SELECT DISTINCT user_id, dt FROM logs WHERE user_id IS NOT NULL),
cohorts AS (SELECT user_id, min(dt) AS cohort FROM active GROUP BY user_id)
SELECT c.cohort, datediff(a.dt, c.cohort) AS days_later, count(*) AS people
FROM cohorts c JOIN active a ON a.user_id = c.user_id GROUP BY c.cohort, datediff(a.dt, c.cohort) ORDER BY cohort, days_later;
-- in duckdb
WITH active AS (SELECT DISTINCT user_id, dt FROM logs WHERE user_id IS NOT NULL),
cohorts AS (SELECT user_id, min(dt) AS cohort FROM active GROUP BY user_id)
SELECT c.cohort, CAST(a.dt AS DATE) - CAST(c.cohort AS DATE) AS days_later, count(*) AS people
FROM cohorts c JOIN active a ON a.user_id = c.user_id GROUP BY c.cohort, days_later ORDER BY cohort, days_later;

-- query streaks
SELECT streak, count(DISTINCT user_id) AS people
FROM (SELECT user_id, count(*) AS streak
    FROM (SELECT user_id, date_sub(dt, row_number() OVER (PARTITION BY user_id ORDER BY dt)) AS anchor
        FROM (SELECT user_id, dt FROM logs WHERE user_id IS NOT NULL GROUP BY user_id, dt) d) a
    GROUP BY user_id, anchor HAVING count(*) >= 3) s
GROUP BY streak ORDER BY streak;
-- in duckdb
SELECT streak, count(DISTINCT user_id) AS people
FROM (SELECT user_id, count(*) AS streak
    FROM (SELECT user_id, CAST(dt AS DATE) - CAST(row_number() OVER (PARTITION BY user_id ORDER BY dt) AS INT) AS anchor
        FROM (SELECT user_id, dt FROM logs WHERE user_id IS NOT NULL GROUP BY user_id, dt) d) a
    GROUP BY user_id, anchor HAVING count(*) >= 3) s
GROUP BY streak ORDER BY streak;

-- query segments
SELECT nvl(u.tier, 'anonymous') AS tier, nvl(u.channel, 'unknown') AS channel, floor(u.age / 10) * 10 AS decade,
    count(*) AS hits, count(DISTINCT l.user_id) AS people, sum(l.amount) AS revenue
FROM logs l LEFT JOIN users u ON u.user_id = l.user_id
GROUP BY nvl(u.tier, 'anonymous'), nvl(u.channel, 'unknown'), floor(u.age / 10) * 10 ORDER BY 1, 2, 3;

-- query section_rollup
SELECT p.section, l.city, count(*) AS hits, sum(l.amount) AS revenue, avg(l.latency_ms) AS latency
FROM logs l JOIN pages p ON p.page_id = l.page_id JOIN users u ON u.user_id = l.user_id
WHERE u.tier = '${tier}' AND u.signup_date >= DATE '2023-01-01' GROUP BY ROLLUP (p.section, l.city) ORDER BY section, city;

-- query lapsed_buyers
SELECT u.name, u.tier, b.spent
FROM (SELECT user_id, sum(amount) AS spent FROM logs WHERE dt <= '${week_start}' AND amount IS NOT NULL GROUP BY user_id) b
JOIN users u ON u.user_id = b.user_id
WHERE NOT EXISTS (SELECT 1 FROM logs l WHERE l.user_id = b.user_id AND l.dt > '${week_start}') ORDER BY spent DESC, name LIMIT 100;

-- query user_profiles
SELECT cities, count(*) AS people, avg(hits) AS hits, sum(spent) AS spent
FROM (SELECT user_id, concat_ws(',', sort_array(collect_set(city))) AS cities, count(*) AS hits, sum(amount) AS spent
    FROM logs WHERE user_id IS NOT NULL GROUP BY user_id) t
GROUP BY cities ORDER BY people DESC, cities LIMIT 50;
-- in duckdb
SELECT cities, count(*) AS people, avg(hits) AS hits, sum(spent) AS spent
FROM (SELECT user_id, array_to_string(list_sort(list(DISTINCT city)), ',') AS cities, count(*) AS hits, sum(amount) AS spent
    FROM logs WHERE user_id IS NOT NULL GROUP BY user_id) t
GROUP BY cities ORDER BY people DESC, cities LIMIT 50;

-- query fingerprints
SELECT city, count(DISTINCT md5(concat_ws('#', ip, user_agent))) AS devices FROM logs WHERE dt = '${day}' GROUP BY city ORDER BY city;

-- query search_to_purchase
SELECT s.search_text, count(DISTINCT b.request_id) AS purchases
FROM logs s JOIN logs b ON b.session_id = s.session_id AND b.dt = s.dt
WHERE s.search_text IS NOT NULL AND b.amount IS NOT NULL AND b.ts > s.ts AND s.user_id <> 1
GROUP BY s.search_text ORDER BY purchases DESC, search_text LIMIT 50;
