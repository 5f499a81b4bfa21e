-- A box with the given sides, as an OBJ file.
CREATE FUNCTION pg_temp.box(x float8, y float8, z float8) RETURNS bytea IMMUTABLE
RETURN convert_to(format(
    E'v 0 0 0\nv %1$s 0 0\nv %1$s %2$s 0\nv 0 %2$s 0\n'
    'v 0 0 %3$s\nv %1$s 0 %3$s\nv %1$s %2$s %3$s\nv 0 %2$s %3$s\n'
    'f 4 3 2 1\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n', x, y, z), 'UTF8');

-- An 'rsh' descriptor whose first two values are given, and whose others are 0.
CREATE FUNCTION pg_temp.point(a int, b int) RETURNS shape_descriptor IMMUTABLE
RETURN format('v1 rsh (1,1,1,1,1,0) [%s,%s%s]', a, b, repeat(',0', 134))::shape_descriptor;
