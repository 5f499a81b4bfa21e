/* A binary min-heap of rows, keyed by a distance or by a lower bound on it. */
#pragma once

typedef struct Candidate {
    double key;
    uint32 row;
    bool is_exact;
} Candidate;

/* Zero-initialise. It grows in the memory context of its first push. */
typedef struct Queue {
    Candidate *items; /* the first is the least */
    size_t count, capacity;
} Queue;

void queue_push(Queue *queue, Candidate candidate);
Candidate queue_pop(Queue *queue);
