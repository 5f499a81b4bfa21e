\set ECHO none
\i sql/include/box.sql
\set ECHO all

SELECT opcname, amvalidate(oid) FROM pg_opclass
WHERE opcmethod = (SELECT oid FROM pg_am WHERE amname = 'shape') ORDER BY 1;

CREATE TEMP TABLE points (id int, d shape_descriptor);
CREATE INDEX points_shape ON points USING shape (d);
CREATE TEMP TABLE queries AS SELECT x, pg_temp.point(x, 0) AS d FROM unnest('{21, 499}'::int[]) x;

SET enable_seqscan = off;
SELECT id FROM points ORDER BY d <-> pg_temp.point(0, 0);
RESET enable_seqscan;

INSERT INTO points SELECT i, pg_temp.point(10 * i, 0) FROM generate_series(1, 300) i;
INSERT INTO points VALUES (0, NULL);
ANALYZE points;

-- The planner chooses the index unaided, and rescans it for each outer row.
EXPLAIN (COSTS OFF)
SELECT x, id FROM queries q, LATERAL (SELECT id FROM points ORDER BY d <-> q.d LIMIT 3) nearest;
SELECT x, id FROM queries q, LATERAL (SELECT id FROM points ORDER BY d <-> q.d LIMIT 3) nearest;

-- A filter never cuts LIMIT short, and NULL comes last.
SET enable_seqscan = off;
SELECT id FROM points WHERE id % 100 = 0 ORDER BY d <-> pg_temp.point(2100, 0) LIMIT 10;

-- A NULL query returns every row.
SELECT count(*) FROM (SELECT FROM points ORDER BY d <-> (SELECT NULL::shape_descriptor)) rows;

-- A second distance breaks the ties of the first.
SELECT id FROM points ORDER BY d <-> pg_temp.point(55, 0), d <-> pg_temp.point(0, 0) LIMIT 4;
SELECT id FROM points ORDER BY d <-> pg_temp.point(55, 0), d <-> pg_temp.point(999, 0) LIMIT 4;
SELECT id FROM points
ORDER BY d <-> (SELECT NULL::shape_descriptor), d <-> pg_temp.point(52, 0) LIMIT 2;

-- Without ORDER BY the index is a last resort, and still counts every row.
SELECT count(*) AS rows, count(d) AS with_values FROM points;
SELECT count(*) FROM points;

-- One index holds one recipe.
INSERT INTO points VALUES (-1, shape_extract(pg_temp.box(4, 2, 1), 'dsr'));
SELECT id FROM points ORDER BY d <-> shape_extract(pg_temp.box(4, 2, 1), 'dsr') LIMIT 1;

-- The recipe can change within a transaction, whose old row versions the build still meets.
BEGIN;
DROP INDEX points_shape;
UPDATE points SET d = shape_extract(pg_temp.box(id + 2, 2, 1), 'dsr');
CREATE INDEX points_shape ON points USING shape (d);
COMMIT;
SELECT id FROM points ORDER BY d <-> shape_extract(pg_temp.box(9, 2, 1), 'dsr') LIMIT 1;

-- Deleted rows do not fix the recipe.
BEGIN;
DROP INDEX points_shape;
DELETE FROM points;
CREATE INDEX points_shape ON points USING shape (d);
INSERT INTO points VALUES (1, pg_temp.point(1, 1));
COMMIT;

CREATE INDEX ON points USING shape (d) WITH (lists = 10);
CREATE INDEX ON points USING shape (d, d);

-- The index imitates two operators, and no others.
BEGIN;
CREATE OPERATOR CLASS wrong_ops FOR TYPE shape_descriptor USING shape AS
    OPERATOR 1 <-> (shape_descriptor, shape_query) FOR ORDER BY float_ops,
    FUNCTION 1 shape_descriptor_methods(internal);
SELECT amvalidate(oid) FROM pg_opclass WHERE opcname = 'wrong_ops';
ROLLBACK;
