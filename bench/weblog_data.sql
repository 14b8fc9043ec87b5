-- The rows of the weblog suite, in DuckDB's SQL. Every value is a function of the seed and of a row's number.
-- The second argument of these macros, below 64, names an independent draw for the same x.
CREATE MACRO bits(x, draw) AS hash(x * 64 + draw + ${seed}::BIGINT * 1099511627776);
CREATE MACRO uniform(x, draw) AS (bits(x, draw) >> 11)::BIGINT / 9007199254740992;
CREATE MACRO below(x, draw, n) AS (bits(x, draw) >> 1)::BIGINT % n;
CREATE MACRO skewed(x, draw, n) AS floor(pow(uniform(x, draw), 3) * n)::BIGINT;
CREATE MACRO pick(x, draw, choices) AS choices[1 + skewed(x, draw, len(choices))];
CREATE MACRO token(x, draw) AS lower(hex(bits(x, draw) | 1152921504606846976));

CREATE MACRO section_of(page) AS
    pick(page, 1, ['electronics', 'fashion', 'home', 'books', 'garden', 'toys', 'sports', 'grocery', 'help', 'blog']);
CREATE MACRO word(x, draw) AS pick(x, draw, [
    'phone', '手机', 'shoes', 'ケース', 'Laptop', 'чехол', 'wireless', '无线耳机', 'größe', 'coffee', '노트북', 'RED', 'café',
    'هاتف', 'gift', '运动鞋', 'cheap', 'наушники', 'lamp', 'キーボード', 'niño', 'Chair', 'मोबाइल', 'watch', '🎁', 'USB-C',
    '连衣裙', 'garden', 'tênis', 'camera', '冰箱', 'kids', 'Küche', 'winter', '가방', 'book', 'платье', 'sale', '腕時計', 'bike']);

CREATE VIEW users AS
SELECT n AS user_id,
    pick(n, 2, ['王', 'Smith ', '佐藤', 'García ', 'Иванов ', 'Müller ', '김', 'Okafor ', 'शर्मा ']) || substr(token(n, 3), 2, 6) AS name,
    DATE '2024-02-19' - skewed(n, 4, 2000)::INTEGER AS signup_date,
    pick(n, 5, ['free', 'silver', 'gold', 'staff']) AS tier,
    CASE WHEN uniform(n, 6) > 0.2 THEN (16 + below(n, 7, 60))::INTEGER END AS age,
    CASE WHEN uniform(n, 8) > 0.1 THEN pick(n, 9, ['organic', 'ads', 'invite', 'store', 'partner']) END AS channel
FROM range(1, ${users} + 1) t(n);

CREATE VIEW pages AS
SELECT n::INTEGER AS page_id, section_of(n) AS section, concat_ws(' ', word(n, 10), word(n, 11), word(n, 12), n) AS title,
    'team-' || below(n, 13, 40) AS owner
FROM range(1, ${pages} + 1) t(n);

-- requests gives the rows of one partition. About 60 visits overlap at any time, and a crawler makes 3% of the requests.
CREATE MACRO requests(first_row, row_count, day) AS TABLE
WITH numbered AS (
    SELECT n, (n - first_row) / row_count AS progress, uniform(n, 14) < 0.03 AS crawler,
        CASE WHEN crawler THEN first_row // 400 * 64 + 63 ELSE n // 400 * 64 + skewed(n, 15, 60) END AS visit,
        1 + skewed(n, 16, ${pages}) AS page,
        pick(n, 17, ['view', 'view', 'click', 'scroll', 'search', 'add_to_cart', 'checkout', 'purchase']) AS action,
        pick(n, 18, [200, 200, 200, 200, 200, 200, 200, 200, 200, 304, 304, 302, 301, 404, 404, 403, 500, 503]) AS status
    FROM range(first_row, first_row + row_count) t(n)
), visits AS (
    SELECT *, CASE WHEN crawler THEN 1 WHEN uniform(visit, 19) > 0.3 THEN 1 + skewed(visit, 20, ${users}) END AS user_id,
        coalesce(user_id, ${users} + visit) AS device, 122 - skewed(device, 21, 30) AS version
    FROM numbered
)
SELECT n AS request_id,
    day + to_seconds(floor(86400 * (progress + 0.1 * sin(2 * pi() * progress)))::BIGINT) AS ts,
    user_id,
    token(visit, 22) AS session_id,
    concat_ws('.', 11 + skewed(device, 23, 200), skewed(device, 24, 256), below(device, 25, 256), 1 + below(device, 26, 254)) AS ip,
    CASE WHEN action IN ('add_to_cart', 'checkout', 'purchase') THEN 'POST' WHEN crawler AND n % 5 = 0 THEN 'HEAD' ELSE 'GET' END AS method,
    page::INTEGER AS page_id,
    concat('https://', pick(device, 27, ['www', 'm', 'app', 'static']), '.shop.example/', section_of(page), '/item-', page, '.html',
        CASE WHEN uniform(visit, 28) < 0.35 THEN concat('?utm_source=', pick(visit, 29, ['search', 'newsletter', 'social', 'partner', 'push']),
            '&utm_campaign=spring_', skewed(visit, 30, 300), '&click=', token(n, 31))
        WHEN uniform(n, 32) < 0.4 THEN concat('?ref=list&pos=', skewed(n, 33, 50)) END) AS url,
    CASE WHEN uniform(n, 34) < 0.3 THEN NULL
        WHEN uniform(n, 34) < 0.7 THEN concat('https://www.shop.example/', section_of(page), '/?page=', skewed(n, 35, 40))
        WHEN uniform(n, 34) < 0.9 THEN concat('https://', pick(visit, 36, ['www.search', 'news.portal', 'm.social', 'mail.inbox']), '.example/r?id=', below(n, 37, 100000))
        ELSE concat('http://blog', skewed(visit, 38, 5000), '.example/post/', below(visit, 39, 200)) END AS referer,
    CASE WHEN crawler THEN 'Mozilla/5.0 (compatible; ExampleBot/2.1; +http://crawler.example/bot.html)'
        WHEN uniform(device, 40) > 0.01 THEN concat('Mozilla/5.0 (', pick(device, 41, ['Windows NT 10.0; Win64; x64', 'Linux; Android 14; SM-S918B',
            'iPhone; CPU iPhone OS 17_3 like Mac OS X', 'Macintosh; Intel Mac OS X 10_15_7', 'Linux; Android 12; Pixel 6', 'X11; Linux x86_64']),
            ') AppleWebKit/537.36 (KHTML, like Gecko) ', pick(device, 42, ['Chrome', 'Safari', 'Edg', 'Firefox']), '/', version, '.0.', 6000 + skewed(device, 43, 8))
        END AS user_agent,
    status,
    CASE WHEN status <> 304 THEN 200 + skewed(n, 44, 500000) END AS bytes,
    round(4 / pow(1 - uniform(n, 45), 0.9) + below(page, 46, 80), 2) AS latency_ms,
    CASE WHEN action = 'search' THEN concat_ws(' ', word(n, 47), CASE WHEN uniform(n, 48) < 0.7 THEN word(n, 49) END,
        CASE WHEN uniform(n, 48) < 0.3 THEN word(n, 50) END) END AS search_text,
    CASE WHEN uniform(visit, 51) > 0.15 THEN concat('layout:', chr(97 + below(device, 52, 3)::INTEGER), ',ranker:v', below(device, 53, 4),
        CASE WHEN uniform(device, 54) < 0.3 THEN ',coupon:on' END) END AS experiments,
    CASE WHEN NOT crawler THEN concat('{"action":"', action, '","device":{"os":"', pick(device, 41, ['windows', 'android', 'ios', 'macos', 'android', 'linux']),
        '","lang":"', pick(device, 55, ['zh-CN', 'en-US', 'ja-JP', 'pt-BR', 'ru-RU', 'de-DE']), '"},"dwell_ms":', skewed(n, 56, 120000),
        CASE WHEN action IN ('add_to_cart', 'checkout', 'purchase') THEN concat(',"items":[{"sku":"S', skewed(n, 57, 100000), '","name":"', word(n, 58),
            '","qty":', 1 + skewed(n, 59, 5), '}]') END, '}') END AS event,
    CASE WHEN action = 'purchase' AND status = 200 THEN ((100 + skewed(n, 60, 90000)) / 100)::DECIMAL(10,2) END AS amount,
    CASE WHEN status >= 500 THEN concat(pick(n, 61, ['java.net.SocketTimeoutException', 'java.lang.NullPointerException', 'java.sql.SQLException', 'java.io.IOException']),
        ': request ', n, ' to backend-', below(n, 62, 24), ' failed after ', below(n, 63, 30000), ' ms (上游服务不可用)',
        repeat(concat(' at example.shop.', section_of(page), '.Handler.serve(Handler.java:', page % 900, ')'), 1 + skewed(n, 0, 30))) END AS error
FROM visits;
