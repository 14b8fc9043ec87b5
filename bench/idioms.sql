-- Idioms of ETL and reporting scripts, on the rides of statements.sql.

-- query cube
SELECT city, car.make, extras['bags'], sum(fare) FROM rides GROUP BY city, car.make, extras['bags'] WITH CUBE;
-- in duckdb
SELECT city, car.make, extras['bags'], sum(fare) FROM rides GROUP BY CUBE(city, car.make, extras['bags']);

-- query distinct2
SELECT city, count(DISTINCT rider), count(DISTINCT note) FROM rides GROUP BY city;

-- query distinct_if
SELECT dt, count(DISTINCT IF(km>10, rider, NULL)), count(DISTINCT IF(km>30, rider, NULL)), count(DISTINCT rider), sum(fare) FROM rides GROUP BY dt;

-- query join
SELECT home, sum(fare) FROM rides JOIN riders USING (rider) GROUP BY home;

-- query string_join
SELECT count(*), sum(a.km) FROM rides a LEFT JOIN (SELECT link, km FROM rides WHERE city='Oslo') b ON a.link=b.link WHERE b.km IS NULL;

-- query full_join
SELECT count(*), sum(coalesce(a.n,0)+coalesce(b.n,0)) FROM (SELECT rider, count(*) n FROM rides WHERE dt<'2023-11-25' GROUP BY rider) a FULL JOIN
    (SELECT rider, count(*) n FROM rides WHERE dt>='2023-11-25' GROUP BY rider) b ON a.rider=b.rider;

-- query range_join
SELECT lo, count(*) FROM rides r JOIN (SELECT DISTINCT rider*0.1 lo, rider*0.1+0.1 hi FROM riders WHERE rider<400) b ON r.km>=b.lo AND r.km<b.hi WHERE
    dt<'2023-11-20' GROUP BY lo;

-- query self_retention
SELECT a.dt, count(DISTINCT b.rider) FROM rides a JOIN rides b ON a.rider=b.rider AND datediff(b.dt,a.dt)=1 GROUP BY a.dt;
-- in duckdb
SELECT a.dt, count(DISTINCT b.rider) FROM rides a JOIN rides b ON a.rider=b.rider AND b.dt::date-a.dt::date=1 GROUP BY a.dt;

-- query corr_sub
SELECT count(*) FROM rides r WHERE fare > (SELECT avg(fare) FROM rides o WHERE o.rider = r.rider);

-- query not_in
SELECT count(*) FROM rides WHERE rider NOT IN (SELECT rider FROM riders WHERE rides>4);

-- query except
SELECT count(*) FROM (SELECT note FROM rides WHERE city='Oslo' EXCEPT SELECT note FROM rides WHERE km>20) t;

-- query union_distinct
SELECT count(*) FROM (SELECT rider, city FROM rides UNION SELECT rider, home FROM riders) t;

-- query topn
SELECT id, note, link FROM rides ORDER BY note DESC NULLS LAST, id LIMIT 100;

-- query dedupe
SELECT count(*), max(link), sum(km) FROM (SELECT *, row_number() OVER (PARTITION BY rider ORDER BY started DESC, id) rn FROM rides) t WHERE rn=1;

-- query global_rank
SELECT sum(r) FROM (SELECT rank() OVER (ORDER BY km) r FROM rides) t;

-- query share
SELECT max(s) FROM (SELECT km/sum(km) OVER () s FROM rides) t;

-- query part_sum
SELECT max(s) FROM (SELECT km/sum(km) OVER (PARTITION BY city) s FROM rides) t;

-- query moving
SELECT max(s) FROM (SELECT avg(km) OVER (PARTITION BY city ORDER BY id ROWS BETWEEN 6 PRECEDING AND CURRENT ROW) s FROM rides) t;

-- query explode
SELECT stop, count(*) FROM rides LATERAL VIEW explode(stops) t AS stop GROUP BY stop;
-- in duckdb
SELECT stop, count(*) FROM (SELECT unnest(stops) stop FROM rides) GROUP BY stop;

-- query explode_map
SELECT k, sum(v) FROM rides LATERAL VIEW explode(extras) t AS k, v GROUP BY k;
-- in duckdb
SELECT k, sum(v) FROM (SELECT unnest(map_keys(extras)) k, unnest(map_values(extras)) v FROM rides) GROUP BY k;

-- query struct_field
SELECT car.make, max(car.seats) FROM rides GROUP BY car.make;

-- query array_contains
SELECT count(*) FROM rides WHERE array_contains(stops, 's3');

-- query max_struct
SELECT count(*), sum(m.col2) FROM (SELECT rider, max(struct(started, km)) m FROM rides GROUP BY rider) t;
-- in duckdb
SELECT count(*), sum(m.col2) FROM (SELECT rider, max({a:started, col2:km}) m FROM rides GROUP BY rider) t;

-- query collect_set
SELECT max(length(p)) FROM (SELECT concat_ws(',', collect_set(city)) p FROM rides GROUP BY rider) t;
-- in duckdb
SELECT max(length(p)) FROM (SELECT string_agg(DISTINCT city, ',') p FROM rides GROUP BY rider) t;

-- query collect_list
SELECT max(length(p)) FROM (SELECT concat_ws(',', collect_list(link)) p FROM rides GROUP BY rider) t;
-- in duckdb
SELECT max(length(p)) FROM (SELECT string_agg(link, ',') p FROM rides GROUP BY rider) t;

-- query collect_few
SELECT dt, size(collect_set(rider)) FROM rides GROUP BY dt;
-- in duckdb
SELECT dt, len(list(DISTINCT rider)) FROM rides GROUP BY dt;

-- query median
SELECT city, percentile(rider, 0.5) FROM rides GROUP BY city;
-- in duckdb
SELECT city, quantile_cont(rider, 0.5) FROM rides GROUP BY city;

-- query max_string
SELECT count(*), max(m) FROM (SELECT rider, max(note) m, min(link) FROM rides GROUP BY rider) t;

-- query pivot
SELECT count(*), sum(a+b+c+d+e) FROM (SELECT rider, sum(IF(city='Oslo',fare,0)) a, sum(IF(city='Quito',fare,0)) b, sum(CASE WHEN city='Accra' AND km>5
    THEN fare ELSE 0 END) c, sum(IF(dt='2023-11-20',1,0)) d, sum(IF(dt>='2023-12-01',1,0)) e FROM rides GROUP BY rider) t;

-- query hour
SELECT hour(started), to_date(started), count(*) FROM rides GROUP BY hour(started), to_date(started);
-- in duckdb
SELECT hour(started), started::date, count(*) FROM rides GROUP BY all;

-- query ts_filter
SELECT count(*) FROM rides WHERE started BETWEEN '2023-11-20 10:00:00' AND '2023-11-28 10:00:00';

-- query ts_substr
SELECT substr(started,1,13), count(*) FROM rides GROUP BY substr(started,1,13);
-- in duckdb
SELECT substr(started::varchar,1,13), count(*) FROM rides GROUP BY all;

-- query in_list
SELECT count(*) FROM rides WHERE rider IN (1,55,777,9999,123456,4,88,1024,2048,70001) OR city IN ('Łódź','x');

-- query like
SELECT count(*) FROM rides WHERE note LIKE '%7, a%' OR lower(link) LIKE '%promo=p1_';

-- query regex
SELECT max(regexp_extract(note, 'Gate (\\d+)', 1)), max(regexp_replace(link, '\\d+', '#')) FROM rides;
-- in duckdb
SELECT max(regexp_extract(note, 'Gate (\d+)', 1)), max(regexp_replace(link, '\d+', '#', 'g')) FROM rides;

-- query split
SELECT split(link,'/')[2], count(*) FROM rides GROUP BY split(link,'/')[2];
-- in duckdb
SELECT split(link,'/')[3], count(*) FROM rides GROUP BY all;

-- query concat_key
SELECT count(DISTINCT concat(rider,'_',dt)) FROM rides;

-- query decimal_div
SELECT city, sum(fare*1.08), max(round(fare/7,2)) FROM rides GROUP BY city;

-- query select_distinct
SELECT count(*) FROM (SELECT DISTINCT id, rider, city, km, note, link FROM rides) t;

-- query sets_distinct
SELECT city, dt, count(DISTINCT rider), count(*) FROM rides WHERE dt<'2023-11-25' GROUP BY city, dt GROUPING SETS ((city,dt),(city),(dt),());
-- in duckdb
SELECT city, dt, count(DISTINCT rider), count(*) FROM rides WHERE dt<'2023-11-25' GROUP BY GROUPING SETS ((city,dt),(city),(dt),());

-- query case_many
SELECT CASE WHEN note LIKE 'Gate 1%' THEN 'a' WHEN note LIKE 'Gate 2%' THEN 'b' WHEN link LIKE '%r12.%' THEN 'c' WHEN km<1 THEN 'd' WHEN km<2 THEN 'e'
    WHEN km<5 THEN 'f' WHEN km<10 THEN 'g' WHEN km<20 THEN 'h' ELSE 'z' END k, count(*) FROM rides GROUP BY CASE WHEN note LIKE 'Gate 1%' THEN 'a'
    WHEN note LIKE 'Gate 2%' THEN 'b' WHEN link LIKE '%r12.%' THEN 'c' WHEN km<1 THEN 'd' WHEN km<2 THEN 'e' WHEN km<5 THEN 'f' WHEN km<10 THEN 'g'
    WHEN km<20 THEN 'h' ELSE 'z' END;

-- query mixed_key_join
SELECT home, count(*) FROM rides r JOIN (SELECT cast(rider as string) k, home FROM riders) s ON r.rider=s.k GROUP BY home;
-- in duckdb
SELECT home, count(*) FROM rides r JOIN (SELECT cast(rider as string) k, home FROM riders) s ON r.rider::double=s.k::double GROUP BY home;

-- query three_windows
SELECT max(a), max(b), max(c) FROM (SELECT lag(km) OVER (PARTITION BY rider ORDER BY id) a, rank() OVER (PARTITION BY city, dt ORDER BY fare) b,
    sum(fare) OVER (PARTITION BY rider) c FROM rides) t;

-- query ntile
SELECT n, count(*) FROM (SELECT ntile(10) OVER (ORDER BY spent, rider) n FROM riders) t GROUP BY n;

-- query row_number_all
SELECT max(n) FROM (SELECT row_number() OVER () n, id FROM rides) t WHERE id%2=0 OR n>0;

-- query cum_distinct
SELECT a.dt, count(DISTINCT b.rider) FROM (SELECT DISTINCT dt FROM rides) a JOIN (SELECT dt, rider FROM rides WHERE km<8) b ON b.dt<=a.dt GROUP BY
    a.dt;

-- query exists_later
SELECT count(*) FROM rides a WHERE EXISTS (SELECT 1 FROM rides b WHERE b.rider=a.rider AND b.started>a.started);

-- query cross_days
SELECT n, count(DISTINCT rider), sum(fare) FROM rides LATERAL VIEW explode(array(1,7,30)) t AS n WHERE dt>=date_sub('2023-12-14', n-1) GROUP BY n;
-- in duckdb
SELECT n, count(DISTINCT rider), sum(fare) FROM rides, (SELECT unnest([1,7,30]) n) WHERE dt::date>=date '2023-12-14'-(n-1) GROUP BY n;

-- query streak
SELECT count(*) FROM (SELECT rider, d FROM (SELECT rider, date_sub(dt, cast(row_number() OVER (PARTITION BY rider ORDER BY dt) as int)) d FROM (SELECT
    DISTINCT rider, dt FROM rides) a) b GROUP BY rider, d HAVING count(*)>=2) c;
-- in duckdb
SELECT count(*) FROM (SELECT rider, d FROM (SELECT rider, dt::date - cast(row_number() OVER (PARTITION BY rider ORDER BY dt) as int) d FROM (SELECT
    DISTINCT rider, dt FROM rides) a) b GROUP BY rider, d HAVING count(*)>=2) c;

-- query str_to_map
SELECT max(m['Oslo']) FROM (SELECT str_to_map(concat_ws(',', collect_set(concat(city,'=',dt))), ',', '=') m FROM rides WHERE dt='2023-11-20' OR km<9
    AND city<>'Oslo' GROUP BY rider) t;
-- in duckdb
SELECT max(list_filter(string_split(m, ','), lambda x: x like 'Oslo%')[1][6:]) FROM (SELECT string_agg(DISTINCT concat(city,'=',dt), ',') m FROM rides
    WHERE dt='2023-11-20' OR km<9 AND city<>'Oslo' GROUP BY rider) t;

-- query random_sample
SELECT count(*), max(length(link))>0 FROM (SELECT link FROM rides ORDER BY rand() LIMIT 1000) t;
-- in duckdb
SELECT count(*), max(length(link))>0 FROM (SELECT link FROM rides ORDER BY random() LIMIT 1000) t;

-- query deep_page
SELECT id, link FROM rides ORDER BY km, id LIMIT 20 OFFSET 500000;

-- query sort_links
SELECT max(length(l)) FROM (SELECT lag(link) OVER (ORDER BY link) l FROM rides) t;

-- query percentile_many
SELECT count(*), max(p)>0 FROM (SELECT percentile_approx(km, 0.5) p FROM rides GROUP BY rider%50000) t;
-- in duckdb
SELECT count(*), max(p)>0 FROM (SELECT approx_quantile(km, 0.5) p FROM rides GROUP BY rider%50000) t;

-- query group_struct
SELECT count(*), max(n) FROM (SELECT count(*) n FROM rides GROUP BY car) t;

-- query group_array
SELECT count(*), max(n) FROM (SELECT count(*) n FROM rides GROUP BY stops) t;

-- query many_unions
SELECT 'a', count(*) FROM rides WHERE km<1 UNION ALL SELECT 'b', count(DISTINCT rider) FROM rides WHERE km<2 UNION ALL SELECT 'c', count(note) FROM
    rides WHERE fare>90 UNION ALL SELECT city, count(*) FROM rides GROUP BY city UNION ALL SELECT dt, count(*) FROM rides GROUP BY dt;

-- query wide_left
SELECT count(*), sum(a.n), sum(b.n), sum(c.n) FROM riders r LEFT JOIN (SELECT rider, count(*) n FROM rides WHERE city='Oslo' GROUP BY rider) a ON
    r.rider=a.rider LEFT JOIN (SELECT rider, count(*) n FROM rides WHERE km>30 GROUP BY rider) b ON r.rider=b.rider LEFT JOIN (SELECT rider, count(*)
    n FROM rides WHERE dt>'2023-12-07' GROUP BY rider) c ON r.rider=c.rider;

-- query like_join
SELECT w, count(*) FROM (SELECT * FROM rides WHERE dt<'2023-11-18') r JOIN (SELECT concat('promo=p', rider) w FROM riders WHERE rider BETWEEN 100 AND
    140) k ON instr(link, w)>0 GROUP BY w;

-- query like_pattern_join
SELECT w, count(*) FROM (SELECT * FROM rides WHERE dt<'2023-11-18') r JOIN (SELECT concat('%promo=p', rider, '%') w FROM riders WHERE rider BETWEEN
    100 AND 140) k ON link LIKE w GROUP BY w;

-- query first_last
SELECT count(*), max(a), max(b) FROM (SELECT DISTINCT rider, first_value(city) OVER w a, last_value(note) OVER w b FROM rides WINDOW w AS (PARTITION
    BY rider ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)) t;

-- query range_frame
SELECT max(n) FROM (SELECT count(*) OVER (PARTITION BY city ORDER BY id RANGE BETWEEN 1000 PRECEDING AND CURRENT ROW) n FROM rides) t;

-- query stddev
SELECT dt, round(stddev_pop(km),3), round(var_samp(fare),1), round(corr(km, rider),4) FROM rides GROUP BY dt;

-- query tuple_in
SELECT count(*) FROM rides WHERE concat(city, dt) IN (SELECT concat(home, '2023-11-20') FROM riders) OR rider IN (SELECT rider FROM riders WHERE
    rides>9);

-- query null_keys
SELECT count(*), count(s.home) FROM (SELECT IF(km<30, NULL, rider) k FROM rides) r FULL JOIN riders s ON r.k=s.rider;

-- query ts_string
SELECT from_unixtime(unix_timestamp(cast(started as string))+28800,'yyyyMMddHH') h, count(*) FROM rides GROUP BY
    from_unixtime(unix_timestamp(cast(started as string))+28800,'yyyyMMddHH');
-- in duckdb
SELECT strftime(started::varchar::timestamp + interval 8 hour, '%Y%m%d%H'), count(*) FROM rides GROUP BY 1;
