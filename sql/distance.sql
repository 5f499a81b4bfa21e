\set ECHO none
\i sql/include/box.sql
\set ECHO all

-- A distance is L1 over the norm, so these stand as 3 to 4 to 7.
SELECT round(((pg_temp.point(0, 0) <-> pg_temp.point(a, b)) /
              (pg_temp.point(0, 0) <-> pg_temp.point(1, 0)))::numeric, 9) AS steps
FROM (VALUES (0, 0), (3, 0), (0, 4), (3, 4)) points (a, b);

SELECT shape_extract(pg_temp.box(4, 2, 1), 'dbf+sil') AS a,
       shape_extract(pg_temp.box(4, 3, 2), 'dbf+sil') AS b \gset
\set a '''' :a '''::shape_descriptor'
\set b '''' :b '''::shape_descriptor'

SELECT :a <-> shape_weighted(:b, '{1,1}') = :a <-> :b AS as_default,
       :a <-> shape_weighted(:b, '{2,2}') = 2 * (:a <-> :b) AS doubled,
       shape_weighted(:b, '{3,5}') <-> :a = :a <-> shape_weighted(:b, '{3,5}') AS commutes,
       :a <-> shape_weighted(:b, '{0,0}') AS nothing,
       shape_weights(shape_weighted(:b, '{3,5}'));

SELECT position, kind, part, weight, distance > 0 AS differs, share
FROM shape_explain(:a, shape_weighted(:b, '{0,2}'));
SELECT abs(sum(weight * distance) - (:a <-> :b)) < 1e-12 AS adds_up, round(sum(share)) AS shares
FROM shape_explain(:a, :b);
SELECT distance, share FROM shape_explain(:a, :a);

SELECT abs(sum(abs(x - y)) - (:a <-> :b)) < 1e-5 AS vectors_agree
FROM unnest(shape_vector(:a), shape_vector(:b)) pairs (x, y);

SELECT :a <-> pg_temp.point(0, 0);
SELECT shape_explain(:a, pg_temp.point(0, 0));
SELECT shape_weighted(:a, '{1}');
SELECT shape_weighted(:a, '{}');
SELECT shape_weighted(:a, '{1,NULL}');
SELECT shape_weighted(:a, '{1,-1}');
SELECT shape_weighted(:a, '{NaN,1}');
