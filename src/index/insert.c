#include "postgres.h"

#include "index/am.h"
#include "index/segment.h"
#include "pg/datum.h"

bool index_accepts(const Meta *meta, const Recipe *recipe)
{
    return meta->recipe.kind_count == 0 || recipe_equal(&meta->recipe, recipe);
}

void index_add_row(Writer *writer, ItemPointer tid, const Descriptor *descriptor)
{
    Meta *meta = &writer->meta;

    if (descriptor == NULL) {
        roster_fill_slot(writer, roster_find_slot(writer, ROSTER_NULLS, ROSTER_MAX_CAPACITY, 1),
                         tid);
        writer_commit(writer);
        return;
    }
    if (!index_accepts(meta, &descriptor->recipe))
        ereport(ERROR,
                (errcode(ERRCODE_DATA_EXCEPTION),
                 errmsg("index \"%s\" cannot hold descriptors made with different recipes",
                        RelationGetRelationName(writer->index)),
                 errdetail("The index has \"%s\" and the row has \"%s\".",
                           recipe_name(&meta->recipe).text, recipe_name(&descriptor->recipe).text),
                 errhint("To change the recipe, drop the index, update every row, and create the "
                         "index again.")));

    /* This reaches the metapage together with the first segment. */
    if (meta->recipe.kind_count == 0) {
        meta->recipe = descriptor->recipe;
        meta->sketch_fingerprint = segment_shape(&meta->recipe)->sketch_fingerprint;
    }
    segment_add_row(writer, segment_shape_of(writer->index, meta), tid, descriptor->values);
}

bool shape_insert(Relation index, Datum *values, bool *nulls, ItemPointer tid, Relation heap,
                  IndexUniqueCheck check_unique, bool unchanged, IndexInfo *info)
{
    /* Detoasting takes locks of its own, so it comes before ours. */
    const Descriptor *descriptor = nulls[0] ? NULL : value_from_datum(values[0], VALUE_DESCRIPTOR);
    Writer writer;

    writer_open(&writer, index, false);
    index_add_row(&writer, tid, descriptor);
    writer_close(&writer);
    if (descriptor && PointerGetDatum(descriptor) != values[0])
        pfree((void *)descriptor);
    return false;
}
