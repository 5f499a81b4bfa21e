\set ECHO none
\i sql/include/box.sql
\set ECHO all

SELECT * FROM shape_mesh_info(pg_temp.box(4, 2, 1));

-- Recipes have one spelling.
SELECT recipe, shape_recipe(d), cardinality(shape_vector(d))
FROM unnest('{dbf, sil, rsh, dsr, "DBF + sil+RSH", dsr:2x4, rsh:3x6}'::text[]) recipe,
     shape_extract(pg_temp.box(4, 2, 1), recipe) d;
SELECT shape_recipe(shape_extract(pg_temp.box(4, 2, 1)));
SELECT * FROM shape_components(shape_extract(pg_temp.box(4, 2, 1), 'sil+dbf:1x2'));

SELECT shape_extract('x', '');
SELECT shape_extract('x', 'dsr+sift');
SELECT shape_extract('x', 'dsr+dsr');
SELECT shape_extract('x', 'dsr:halves');
SELECT shape_extract('x', 'dsr:4x1');
SELECT shape_extract('x', 'dsr:6x6');

-- Size and the order of the axes do not matter, and proportions do.
SELECT shape_extract(pg_temp.box(4, 2, 1)) <-> shape_extract(pg_temp.box(1000, 4000, 2000)) < 0.01
           AS alike,
       shape_extract(pg_temp.box(4, 2, 1)) <-> shape_extract(pg_temp.box(4, 3, 2)) > 0.5 AS unlike;

-- Bad files name their fault, and the session goes on.
SELECT shape_extract('');
SELECT shape_extract('Dear reader');
SELECT shape_extract(E'v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 99\n');
SELECT shape_extract(E'v 0 0 0\nv 1 0 0\nv 0 one 0\nf 1 2 3\n');
SELECT shape_extract(E'v 0 0 0\nv 1 1 1\nv 2 2 2\nf 1 2 3\n');
SELECT shape_extract(pg_temp.box(1e50, 1e50, 1e50));
SELECT shape_extract(E'OFF\n3 60000000 0\n');
SELECT shape_extract(NULL) IS NULL AS is_null, shape_extract(pg_temp.box(1, 1, 1)) IS NULL AS is_null;
