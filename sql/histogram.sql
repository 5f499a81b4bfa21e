\set ECHO none
\i sql/include/box.sql
\set ECHO all

-- Histograms over 4 words, with 4 samples a view.
CREATE FUNCTION pg_temp.views(VARIADIC counts text[]) RETURNS bovw_histogram IMMUTABLE
RETURN ('v1 00000000000000ab 4 4 (0,0,32767)[' || array_to_string(counts, '] (0,0,0)[') || ']')
       ::bovw_histogram;

SELECT pg_temp.views('3:1, 0:2, 1:1', '2:4');
SELECT bovw_histogram_send(pg_temp.views('3:1,0:2,1:1'));
SELECT * FROM bovw_words(pg_temp.views('0:3,1:1', '2:4'));
SELECT * FROM bovw_views(pg_temp.views('0:3,1:1', '2:4'));
SELECT bovw_merge(pg_temp.views('0:3,1:1', '1:4'));

-- (3/4 - 1/4) ln 3, twice, is 1.0986. Views with no word in common are 2 ln(1 + 120000) apart.
SELECT round((pg_temp.views('0:3,1:1') <~> pg_temp.views('0:1,1:3'))::numeric, 4) AS near,
       round((pg_temp.views('0:4') <~> pg_temp.views('1:4'))::numeric, 4) AS far,
       bovw_hellinger(pg_temp.views('0:4'), pg_temp.views('1:4'));
SELECT * FROM bovw_match(pg_temp.views('0:4', '1:4'), pg_temp.views('2:4', '3:4', '1:4'));

\set SHOW_CONTEXT never
SELECT pg_temp.views('0:3');
SELECT pg_temp.views('0:1,0:3');
SELECT pg_temp.views('4:4');
SELECT pg_temp.views('0:4,1:0');
SELECT 'v1 ab 4 4 (0,0,0)[0:4]'::bovw_histogram;
SELECT '0100'::bovw_codebook;
SELECT pg_temp.views('0:4') <~> 'v1 00000000000000cd 4 4 (0,0,0)[0:4]';

SELECT words, views, sampling, samples, scale_weight
FROM bovw_codebook_info(bovw_default_codebook()::text::bovw_codebook);
SELECT bovw_train(NULL) IS NULL AS is_null;
SELECT (bovw_codebook_info(bovw_train(pg_temp.box(4, 2, 1), 50))).words;
SELECT bovw_train('', 70000);
SELECT bovw_train('', 50, 7);
SELECT bovw_train('', 50, 6, 'sparse', 100, 1);
SELECT bovw_train(NULL, words) FROM generate_series(1, 2) words;

-- An index takes any number of views, and one codebook and total.
CREATE TEMP TABLE things (id int, views bovw_histogram);
CREATE INDEX ON things USING shape (views);
INSERT INTO things VALUES (1, pg_temp.views('0:4')), (2, NULL), (3, pg_temp.views('1:4', '0:2,2:2')),
                          (4, pg_temp.views('3:4', '3:1,1:3', '0:1,2:3'));
SET enable_seqscan = off;
SELECT id FROM things ORDER BY views <~> pg_temp.views('2:4');
SELECT id FROM things ORDER BY views <~> pg_temp.views('0:4', '1:4'), views <~> pg_temp.views('2:4');
INSERT INTO things VALUES (5, 'v1 00000000000000cd 4 4 (0,0,0)[0:4]');
INSERT INTO things VALUES (5, bovw_merge(pg_temp.views('0:4', '1:4')));
