\echo Use "CREATE EXTENSION pg_shapesearch" to load this file. \quit

-- Types. Their values hardly compress, and EXTERNAL lets a header be read on its own.

CREATE TYPE shape_descriptor;

CREATE FUNCTION shape_descriptor_in(cstring) RETURNS shape_descriptor
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION shape_descriptor_out(shape_descriptor) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION shape_descriptor_recv(internal) RETURNS shape_descriptor
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION shape_descriptor_send(shape_descriptor) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE shape_descriptor (
    INPUT = shape_descriptor_in, OUTPUT = shape_descriptor_out,
    RECEIVE = shape_descriptor_recv, SEND = shape_descriptor_send,
    STORAGE = external
);
COMMENT ON TYPE shape_descriptor IS 'the shape of a 3D model, as one or more components';

CREATE TYPE shape_query;

CREATE FUNCTION shape_query_in(cstring) RETURNS shape_query
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION shape_query_out(shape_query) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION shape_query_recv(internal) RETURNS shape_query
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION shape_query_send(shape_query) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE shape_query (
    INPUT = shape_query_in, OUTPUT = shape_query_out,
    RECEIVE = shape_query_recv, SEND = shape_query_send,
    STORAGE = external
);
COMMENT ON TYPE shape_query IS 'a shape descriptor with a weight for each component';

-- Meshes

CREATE FUNCTION shape_once_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION shape_mesh_info(mesh bytea, OUT format text, OUT triangles bigint,
                                OUT area float8, OUT extents float8[])
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    COST 10000 SUPPORT shape_once_support;
COMMENT ON FUNCTION shape_mesh_info IS 'the format, triangle count, area and extents of a mesh file';

CREATE FUNCTION shape_extract(mesh bytea) RETURNS shape_descriptor
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    COST 50000 SUPPORT shape_once_support;
COMMENT ON FUNCTION shape_extract(bytea) IS 'the descriptor of a mesh file, by the default recipe';

CREATE FUNCTION shape_extract(mesh bytea, recipe text) RETURNS shape_descriptor
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
    COST 50000 SUPPORT shape_once_support;
COMMENT ON FUNCTION shape_extract(bytea, text) IS 'the descriptor of a mesh file, by a given recipe';

-- Weights

CREATE FUNCTION shape_weighted(descriptor shape_descriptor, weights float8[]) RETURNS shape_query
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION shape_weighted IS 'a query with the given weight for each component';

-- Restricted, because the reference can be a temporary table.
CREATE FUNCTION shape_adaptive(descriptor shape_descriptor, reference regclass, k int DEFAULT 5,
                               partial_weight float8 DEFAULT 0.1, caution float8 DEFAULT 6)
    RETURNS shape_query
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL RESTRICTED
    COST 20000 SUPPORT shape_once_support;
COMMENT ON FUNCTION shape_adaptive IS
    'a query whose weights favour the components that agree on a label in the reference';

CREATE FUNCTION shape_weights(query shape_query) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION shape_weights IS 'the weights of a query';

-- Distances. Their cost includes fetching a value from TOAST, which the planner does not count.

CREATE FUNCTION shape_distance(shape_descriptor, shape_descriptor) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
CREATE FUNCTION shape_distance_to_query(shape_descriptor, shape_query) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
CREATE FUNCTION shape_distance_from_query(shape_query, shape_descriptor) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;

CREATE OPERATOR <-> (LEFTARG = shape_descriptor, RIGHTARG = shape_descriptor,
                     FUNCTION = shape_distance, COMMUTATOR = <->);
CREATE OPERATOR <-> (LEFTARG = shape_descriptor, RIGHTARG = shape_query,
                     FUNCTION = shape_distance_to_query, COMMUTATOR = <->);
CREATE OPERATOR <-> (LEFTARG = shape_query, RIGHTARG = shape_descriptor,
                     FUNCTION = shape_distance_from_query, COMMUTATOR = <->);
COMMENT ON OPERATOR <-> (shape_descriptor, shape_descriptor) IS 'distance at default weights';
COMMENT ON OPERATOR <-> (shape_descriptor, shape_query) IS 'weighted distance';
COMMENT ON OPERATOR <-> (shape_query, shape_descriptor) IS 'weighted distance';

-- Looking inside

CREATE FUNCTION shape_recipe(descriptor shape_descriptor) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION shape_recipe IS 'the recipe that made a descriptor';

CREATE FUNCTION shape_components(descriptor shape_descriptor)
    RETURNS TABLE ("position" int, kind text, part int, dimensions int, default_weight float8)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50 ROWS 27;
COMMENT ON FUNCTION shape_components IS 'the components of a descriptor, in order';

CREATE FUNCTION shape_vector(descriptor shape_descriptor) RETURNS real[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION shape_vector IS 'a descriptor as numbers whose L1 distance equals <->';

CREATE FUNCTION shape_explain(descriptor shape_descriptor, query shape_descriptor)
    RETURNS TABLE ("position" int, kind text, part int, distance float8, weight float8, share float8)
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200 ROWS 27;
CREATE FUNCTION shape_explain(descriptor shape_descriptor, query shape_query)
    RETURNS TABLE ("position" int, kind text, part int, distance float8, weight float8, share float8)
    AS 'MODULE_PATHNAME', 'shape_explain_query'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200 ROWS 27;
COMMENT ON FUNCTION shape_explain(shape_descriptor, shape_descriptor) IS
    'what each component adds to a distance at default weights';
COMMENT ON FUNCTION shape_explain(shape_descriptor, shape_query) IS
    'what each component adds to a weighted distance';

-- The index

CREATE FUNCTION shape_handler(internal) RETURNS index_am_handler
    AS 'MODULE_PATHNAME' LANGUAGE C;
CREATE ACCESS METHOD shape TYPE INDEX HANDLER shape_handler;
COMMENT ON ACCESS METHOD shape IS 'exact nearest-neighbour index for 3D shapes';

CREATE OPERATOR CLASS shape_descriptor_ops DEFAULT FOR TYPE shape_descriptor USING shape AS
    OPERATOR 1 <-> (shape_descriptor, shape_descriptor) FOR ORDER BY float_ops,
    OPERATOR 2 <-> (shape_descriptor, shape_query) FOR ORDER BY float_ops;
COMMENT ON OPERATOR CLASS shape_descriptor_ops USING shape IS 'orders descriptors by <->';
