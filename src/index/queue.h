/* A binary min-heap of rows, keyed by a distance or by a lower bound on it. */
#pragma once

typedef struct Ranked {
    double key;
    uint64 row : 63;
    bool is_exact : 1;
} Ranked;

/* Zero-initialise. It grows in the memory context of its first push. */
typedef struct Queue {
    Ranked *items; /* the first is the least */
    size_t count, capacity;
} Queue;

void queue_push(Queue *queue, Ranked row);
Ranked queue_pop(Queue *queue);
void queue_free(Queue *queue);
