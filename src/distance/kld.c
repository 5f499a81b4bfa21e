#include "distance/kld.h"

#include <math.h>

#include "base/common.h"

Mass compute_mass(int count, int total)
{
    double frequency = (double)count / total;

    return (Mass){frequency, log1p(frequency / KLD_SMOOTHING)};
}

void masses_init(Masses *masses, int total)
{
    if (masses->total == total)
        return;
    masses->total = total;
    for (int count = 0; count < SMALL_COUNTS; count++)
        masses->small[count] = compute_mass(count, total);
}

int32_t kld_own(const Masses *masses, const View *view)
{
    int32_t sum = 0;

    EACH_GROUP (group, view) {
        Mass mass = mass_of(masses, group->count);

        sum += group->length * kld_term(mass, mass);
    }
    return sum;
}

static void set_counts(KldProbe *probe, const View *view, uint16_t mask)
{
    EACH_GROUP (group, view)
        for (int i = 0; i < group->length; i++)
            probe->counts[group->items[i]] = group->count & mask;
}

/* Few words are shared, so they are gathered without a branch, and then weighed. */
static int32_t shared_sum(const KldProbe *probe, const Masses *masses, const View *view)
{
    int32_t sum = 0;

    EACH_GROUP (group, view) {
        Mass mass = mass_of(masses, group->count);

        for (int first = 0; first < group->length; first += 256) {
            uint16_t found[256];
            int count = 0, end = MIN_OF(first + 256, group->length);

#pragma GCC unroll 8
            for (int i = first; i < end; i++) {
                uint16_t other = probe->counts[group->items[i]];

                found[count] = other;
                count += other != 0;
            }
            for (int i = 0; i < count; i++)
                sum += kld_shared(mass, mass_of(&probe->masses, found[i]));
        }
    }
    return sum;
}

ViewMatch kld_best_match(const Histogram *histogram, const Histogram *query, KldProbe *probe)
{
    ViewMatch best = {INT32_MAX, 0, 0};
    int32_t own[MAX_VIEWS];
    const View *views[MAX_VIEWS], *asked = first_view(query);

    masses_init(&probe->masses, query->total);
    masses_init(&probe->other_masses, histogram->total);
    for (int i = 0; i < histogram->views; i++) {
        views[i] = i ? next_view(views[i - 1]) : first_view(histogram);
        own[i] = kld_own(&probe->other_masses, views[i]);
    }
    for (int j = 0; j < query->views; j++, asked = next_view(asked)) {
        int32_t asked_own = kld_own(&probe->masses, asked);

        set_counts(probe, asked, UINT16_MAX);
        for (int i = 0; i < histogram->views; i++) {
            int32_t divergence =
                asked_own + own[i] - shared_sum(probe, &probe->other_masses, views[i]);

            if (divergence < best.divergence)
                best = (ViewMatch){divergence, i, j};
        }
        set_counts(probe, asked, 0);
    }
    return best;
}

double hellinger_distance(const Histogram *a, const Histogram *b, uint32_t *counts)
{
    uint32_t words = a->vocabulary.words;
    double a_total = (double)a->total * a->views, b_total = (double)b->total * b->views, sum = 0;

    histogram_sum(a, counts);
    histogram_sum(b, counts + words);
    for (uint32_t word = 0; word < words; word++) {
        double difference = sqrt(counts[word] / a_total) - sqrt(counts[words + word] / b_total);

        sum += difference * difference;
    }
    return sqrt(MIN_OF(sum / 2, 1));
}
