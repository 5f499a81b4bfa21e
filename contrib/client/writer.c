#include "writer.h"

#include <endian.h>

#define BATCH_BYTES (4 << 20)
#define BATCH_SECONDS 1

static bool is_written(const Models *models, Column column)
{
    return models_have(models, column) && !models->columns[column].is_generated &&
           (column != COLUMN_ID || !models->columns[column].has_default);
}

Writer writer_open(const Models *models)
{
    Writer writer = {models, .last_sent = seconds_now()};
    const char *before = "(";
    Buffer target;

    buffer_open(&target);
    fputs(models->name, target.stream);
    for (Column i = 0; i < COLUMNS; i++) {
        if (is_written(models, i)) {
            fprintf(target.stream, "%s%s", before, columns[i].name);
            before = ", ";
        }
    }
    fputs(")", target.stream);
    writer.copy_target = buffer_close(&target);
    if (is_written(models, COLUMN_ID))
        writer.last_id = select_number(NONE, "SELECT max(id) FROM %s", models->name);
    return writer;
}

static void update(Writer *writer, const Value row[COLUMNS])
{
    Parameters parameters = WITH(text_value(row[COLUMN_ID].data));
    Buffer settings;

    buffer_open(&settings);
    for (Column i = COLUMN_FILE_SIZE; i < COLUMNS; i++) {
        if (is_written(writer->models, i)) {
            parameters.values[parameters.count++] = row[i];
            fprintf(settings.stream, "%s%s = $%d", parameters.count > 2 ? ", " : "",
                    columns[i].name, parameters.count);
        }
    }
    writer->updated += execute(parameters, "UPDATE %s SET %s WHERE id = $1", writer->models->name,
                               buffer_close(&settings));
    free(settings.data);
}

static void add(Writer *writer, const Value row[COLUMNS])
{
    size_t id_size = strcmp(writer->models->columns[COLUMN_ID].type, "int4") == 0 ? 4 : 8;
    uint64_t id = htobe64((uint64_t)++writer->last_id);
    Value fields[COLUMNS];
    int count = 0;

    for (Column i = 0; i < COLUMNS; i++)
        if (is_written(writer->models, i))
            fields[count++] =
                i == COLUMN_ID ? binary_value((char *)&id + sizeof id - id_size, id_size) : row[i];
    batch_add(&writer->batch, fields, count);
    writer->added++;
}

void writer_put(Writer *writer, const Value row[COLUMNS])
{
    if (row[COLUMN_ID].data)
        update(writer, row);
    else
        add(writer, row);
    if (writer->batch.size > BATCH_BYTES || seconds_now() - writer->last_sent > BATCH_SECONDS) {
        batch_send(&writer->batch, writer->copy_target);
        writer->last_sent = seconds_now();
    }
}

void writer_close(Writer *writer)
{
    batch_send(&writer->batch, writer->copy_target);
    free(writer->copy_target);
}
