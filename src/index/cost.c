#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"

#include "index/am.h"

/* Before its first row, a search does about this share of the work of a sequential scan. */
#define STARTUP_SHARE 0.05

/*
 * Reading values is not charged. The other plans read as many bytes from TOAST, which the planner
 * does not see.
 */
void shape_cost_estimate(PlannerInfo *root, IndexPath *path, double loop_count, Cost *startup_cost,
                         Cost *total_cost, Selectivity *selectivity, double *correlation,
                         double *pages)
{
    const IndexOptInfo *index = path->indexinfo;
    QualCost order_cost;

    *selectivity = 1;
    *correlation = 0;
    *pages = index->pages;

    /*
     * Without ORDER BY, the index must lose even to a disabled plan. It has nothing to offer, and
     * holds no pins, so it could not serve the index-only scan that count(*) would ask for.
     */
    if (path->indexorderbys == NIL) {
        *startup_cost = *total_cost = disable_cost * 1e6;
#if PG_VERSION_NUM >= 180000
        path->path.disabled_nodes += 2;
#endif
        return;
    }

    *selectivity = clauselist_selectivity(root, add_predicate_to_index_quals(path->indexinfo, NIL),
                                          (int)index->rel->relid, JOIN_INNER, NULL);
    cost_qual_eval(&order_cost, path->indexorderbys, root);

    double rows = clamp_row_est(*selectivity * index->rel->tuples);

    /* The query's own cost is left out too: the target list charges every plan for it. */
    *startup_cost = rows * (cpu_operator_cost + STARTUP_SHARE * order_cost.per_tuple);
    *total_cost = *startup_cost + rows * (cpu_index_tuple_cost + order_cost.per_tuple);
}
