-- Each operator that holds its input, over all of lineitem.

-- query sort
SELECT * FROM lineitem ORDER BY l_shipdate, l_partkey, l_orderkey, l_linenumber;
-- in duckdb
SELECT * FROM lineitem SEMI JOIN (
    SELECT l_orderkey, l_linenumber FROM lineitem
    QUALIFY row_number() OVER (ORDER BY l_shipdate, l_partkey, l_orderkey, l_linenumber) % 10007 = 1
) USING (l_orderkey, l_linenumber) ORDER BY l_shipdate, l_partkey, l_orderkey, l_linenumber;

-- query join
SELECT count(*), sum(a.l_extendedprice - b.l_extendedprice), sum(if(a.l_shipmode = b.l_shipmode, 1, 0)), max(datediff(a.l_shipdate, b.l_shipdate))
FROM lineitem a JOIN lineitem b ON a.l_orderkey = b.l_orderkey AND a.l_linenumber = b.l_linenumber + 1;
-- in duckdb
SELECT count(*), sum(a.l_extendedprice - b.l_extendedprice), sum(if(a.l_shipmode = b.l_shipmode, 1, 0)), max(a.l_shipdate - b.l_shipdate)
FROM lineitem a JOIN lineitem b ON a.l_orderkey = b.l_orderkey AND a.l_linenumber = b.l_linenumber + 1;

-- query distinct
SELECT count(DISTINCT l_comment) FROM lineitem;

-- query window
SELECT max(running), sum(running), sum(place * l_linenumber)
FROM (SELECT l_linenumber, sum(l_quantity) OVER w AS running, row_number() OVER w AS place FROM lineitem
    WINDOW w AS (PARTITION BY l_suppkey ORDER BY l_shipdate, l_orderkey, l_linenumber)) t;
