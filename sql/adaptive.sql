\set ECHO none
\i sql/include/box.sql
\set ECHO all

CREATE TEMP TABLE "odd; name" AS
SELECT pg_temp.point(x, 1) AS descriptor, label
FROM (VALUES (0, 1), (1, 2), (2, 1), (3, 2), (4, 1), (5, 3), (6, 4), (2, NULL)) rows (x, label)
UNION ALL SELECT NULL, 1;

-- Three of one class and two of another give log2(5) - 0.971. With k = 1 the static weight stands.
SELECT k, round((shape_weights(shape_adaptive(pg_temp.point(0, 1), '"odd; name"', k)))[1]::numeric, 3)
FROM unnest('{5, 3, 1, 100}'::int[]) k;

-- Far from every reference row, the default weight is added "caution" times.
SELECT round((shape_weights(shape_adaptive(pg_temp.point(0, 65535), '"odd; name"', caution => c)))[1]
             ::numeric, 3)
FROM unnest('{0, 6}'::float8[]) c;

CREATE TEMP VIEW nothing AS SELECT * FROM "odd; name" WHERE false;
SELECT shape_weights(shape_adaptive(shape_extract(pg_temp.box(4, 2, 1), 'rsh:1x2'), 'nothing',
                                    caution => 1));

\set SHOW_CONTEXT never
CREATE TEMP TABLE unlabelled (descriptor shape_descriptor);
CREATE TEMP TABLE mistyped (descriptor text, label text);
SELECT shape_adaptive(pg_temp.point(0, 1), 'unlabelled');
SELECT shape_adaptive(pg_temp.point(0, 1), 'mistyped');
SELECT shape_adaptive(pg_temp.point(0, 1), 0);
SELECT shape_adaptive(pg_temp.point(0, 1), 'nothing', 0);
SELECT shape_adaptive(pg_temp.point(0, 1), 'nothing', 5, -1);
SELECT shape_adaptive(shape_extract(pg_temp.box(4, 2, 1), 'dsr'), '"odd; name"');
