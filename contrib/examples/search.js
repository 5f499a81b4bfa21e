// Usage: node search.js LABEL FILE
//
// Uploads a mesh, and prints a page of the nearest models with that label. It connects by the PG*
// variables, and needs the package "pg".
const { readFile } = require("node:fs/promises");
const { basename } = require("node:path");
const { Client } = require("pg");

const SCHEMA = `
  CREATE EXTENSION IF NOT EXISTS pg_shapesearch;
  CREATE TABLE IF NOT EXISTS uploads (
    name text, label text, mesh bytea,
    descriptor shape_descriptor GENERATED ALWAYS AS (shape_extract(mesh)) STORED,
    thumbnail bytea GENERATED ALWAYS AS (shape_thumbnail(mesh)) STORED);
  CREATE INDEX IF NOT EXISTS uploads_shape ON uploads USING shape (descriptor)`;

const SEARCH = `
  SELECT name, shape_similarity(descriptor, $1::shape_descriptor) AS similarity, thumbnail
  FROM uploads WHERE label = $2
  ORDER BY descriptor <-> $1::shape_descriptor LIMIT 10`;

/** @param {string} text */
const escapeHtml = (text) => text.replace(/[<>&"']/g, (c) => `&#${c.charCodeAt(0)};`);

/** @param {string} label @param {string} file */
async function main(label, file) {
  const db = new Client();
  await db.connect();
  try {
    await db.query(SCHEMA);
    const upload = await db.query("INSERT INTO uploads VALUES ($1, $2, $3) RETURNING descriptor", [
      basename(file),
      label,
      await readFile(file),
    ]);
    const { rows } = await db.query(SEARCH, [upload.rows[0].descriptor, label]);

    console.log('<!doctype html><meta charset="utf-8">');
    for (const { name, similarity, thumbnail } of rows) {
      const percent = Math.round(100 * similarity);
      console.log(`<figure><img src="data:image/png;base64,${thumbnail.toString("base64")}">`);
      console.log(`<figcaption>${escapeHtml(name)}: ${percent}%</figcaption></figure>`);
    }
  } finally {
    await db.end();
  }
}

main(process.argv[2], process.argv[3]).catch((error) => {
  console.error(`${process.argv[3]}: ${error.detail ?? error.message}`);
  process.exitCode = 1;
});
