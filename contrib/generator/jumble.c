#include "jumble.h"

/* How far a member strays from its class's plan, as a share of each choice's range. */
#define STRAY 0.15

#define MOST_PARTS 7

/* Every choice is made by the plan, which a class's members share, and then varied a little. */
typedef struct Builder {
    Modeller *m;
    Random plan;
} Builder;

typedef enum Symmetry {
    ONE_MIRROR,
    TWO_MIRRORS,
    ROUND,
    NO_SYMMETRY
} Symmetry;

static int decide(Builder *b, int count)
{
    return random_below(&b->plan, count);
}

static double about(Builder *b, double low, double high)
{
    double planned = random_between(&b->plan, low, high);

    return planned + (high - low) * vary(b->m, -STRAY, STRAY);
}

static Vec3 three_about(Builder *b, double low, double high)
{
    double x = about(b, low, high), y = about(b, low, high);

    return V(x, y, about(b, low, high));
}

static Vec3 some_size(Builder *b, double low, double high)
{
    Vec3 logs = three_about(b, log(low), log(high));

    return V(exp(logs.x), exp(logs.y), exp(logs.z));
}

static void block(Builder *b, Vec3 size)
{
    add_box(b->m, V(0, 0, 0), size);
}

static void lump(Builder *b, Vec3 size)
{
    add_blob(b->m, V(0, 0, 0), size, about(b, 0.5, 1));
}

static void limb(Builder *b, Vec3 size)
{
    Vec3 path[4] = {0}, way = vec3_unit(three_about(b, -1, 1));
    int joints = 2 + decide(b, 3);
    double length = about(b, 0.3, 0.9), radius = exp(about(b, -3.5, -1.5));

    for (int i = 1; i < joints; i++) {
        path[i] = vec3_add(path[i - 1], vec3_scale(way, length));
        way = vec3_unit(vec3_add(way, three_about(b, -0.7, 0.7)));
    }
    add_tube(b->m, path, joints, radius, radius * about(b, 0.3, 1));
}

/* Turned on a lathe: smooth or stepped, and solid or bored. */
static void spindle(Builder *b, Vec3 size)
{
    int sections = 2 + decide(b, 5), count = 0;
    bool is_stepped = decide(b, 2);
    double bore = decide(b, 3) ? 0 : size.x * 0.2;
    Point2 profile[16];

    profile[count++] = (Point2){bore, -size.z};
    for (int i = 0; i < sections; i++) {
        double radius = size.x * about(b, 0.35, 1.2), step = 2.0 / (sections - !is_stepped);

        profile[count++] = (Point2){radius, size.z * (i * step - 1)};
        if (is_stepped)
            profile[count++] = (Point2){radius, size.z * ((i + 1) * step - 1)};
    }
    profile[count++] = (Point2){bore, size.z};
    if (bore > 0)
        profile[count++] = profile[0];
    add_lathe(b->m, profile, count, b->m->detail);
}

static void sleeve(Builder *b, Vec3 size)
{
    int sides = decide(b, 4) ? b->m->detail : 4 + 2 * decide(b, 2);

    add_ring(b->m, size.x * about(b, 0.3, 0.88), size.x, -size.z, size.z, sides);
}

static void plate(Builder *b, Vec3 size)
{
    int corners = 3 + decide(b, 6);
    Point2 outline[8];

    for (int i = 0; i < corners; i++) {
        double reach = about(b, 0.5, 1.6), angle = 2 * M_PI * i / corners;

        outline[i] = (Point2){reach * size.x * cos(angle), reach * size.y * sin(angle)};
    }
    add_prism(b->m, outline, corners, -size.z / 3, size.z / 3);
}

/* Some of a box's walls, as in a bracket, a channel or a tray. */
static void shell(Builder *b, Vec3 size)
{
    double wall = exp(about(b, -4.5, -2.5));
    int walls = 1 | decide(b, 64);

    for (int i = 0; i < 6; i++) {
        double half[] = {size.x, size.y, size.z}, centre[3] = {0};

        centre[i % 3] = i < 3 ? half[i % 3] : -half[i % 3];
        half[i % 3] = wall;
        if (walls >> i & 1)
            add_box(b->m, V(centre[0], centre[1], centre[2]), V(half[0], half[1], half[2]));
    }
}

static void add_part(Builder *b, bool is_organic, Vec3 size)
{
    static void (*const parts[])(Builder *, Vec3) = {lump,    limb,   block, block,
                                                     spindle, sleeve, plate, shell};
    Mark start = mark(b->m);
    int way = decide(b, 4);

    parts[decide(b, is_organic ? 2 : COUNT_OF(parts))](b, size);
    if (way < 2)
        turn(b->m, start, V(way, 1 - way, 0), M_PI / 2);
    if (way == 2 && start.vertex > 0) {
        Vec3 axis = three_about(b, -1, 1);

        turn(b->m, start, axis, about(b, 0, 1.5));
    }
}

static void attach(Builder *b, Mark part, Vec3 body, Symmetry symmetry)
{
    Vec3 at = three_about(b, -1.1, 1.1);
    bool is_central = decide(b, 3) == 0;
    int copies = 3 + decide(b, 6);

    move(b->m, part,
         V(is_central && symmetry != ONE_MIRROR ? 0 : at.x * body.x, is_central ? 0 : at.y * body.y,
           at.z * body.z));
    if (is_central)
        return;
    if (symmetry <= TWO_MIRRORS)
        mirror(b->m, part, V(1, -1, 1));
    if (symmetry == TWO_MIRRORS)
        mirror(b->m, part, V(-1, 1, 1));
    if (symmetry == ROUND)
        repeat_around(b->m, part, copies + pick(b->m, 0, 1));
}

void jumble_generate(uint64_t class, uint64_t member, Mesh *mesh)
{
    static const Symmetry symmetries[] = {ONE_MIRROR,  ONE_MIRROR, ONE_MIRROR, TWO_MIRRORS,
                                          TWO_MIRRORS, ROUND,      ROUND,      NO_SYMMETRY};
    Random seeds = {class};
    Modeller m = {0};
    Builder b = {&m, {random_bits(&seeds)}};

    seeds.state = random_bits(&seeds) + member;
    m.random.state = random_bits(&seeds);
    m.detail = 4 * pick(&m, 3, 6);

    int parts = 1 + decide(&b, MOST_PARTS);
    Symmetry symmetry = symmetries[decide(&b, COUNT_OF(symmetries))];
    bool is_organic = decide(&b, 3) == 0;
    Vec3 body = some_size(&b, 0.3, 1.35);

    add_part(&b, is_organic, body);
    for (int i = 1; i < parts; i++) {
        Mark start = mark(&m);

        add_part(&b, is_organic, some_size(&b, 0.075, 0.8));
        attach(&b, start, body, symmetry);

        /* Real members of a class differ in their parts as well as in their proportions. */
        if (i > 1 && pick(&m, 0, 5) == 0) {
            m.mesh.vertex_count = start.vertex;
            m.mesh.triangle_count = start.triangle;
        }
    }
    scatter(&m);
    *mesh = m.mesh;
}
