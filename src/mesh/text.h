/*
 * The tokenizer of the text formats. It takes LF, CRLF and CR line ends, backslash continuations,
 * keywords in either case, and decimal commas. No function but text_next_line() leaves a line.
 */
#pragma once

#include "mesh/reader.h"

typedef struct Word {
    const char *start;
    int length;
} Word;

/* The arguments that print a word through "%.*s". */
#define QUOTED(word) MIN_OF((word).length, 40), (word).start

/* Moves to the first word of the file. Returns false if there is none. */
bool text_begin(Reader *reader, char comment);

/* Drops the rest of this line, and moves to the next word. Returns false if there is none. */
bool text_next_line(Reader *reader);

/* Skips blanks, and tells whether the line has another word. */
bool text_has_word(Reader *reader);

/* The next word on the line; empty if there is none. */
Word text_word(Reader *reader);

/* Compares with a lower-case keyword. */
bool word_is(Word word, const char *keyword);

/* Each of these fails, naming the line, unless it finds what it is asked for. */
bool text_number(Reader *reader, double *number);
bool text_integer(Reader *reader, int64_t *integer);

/* Reads three numbers, and adds them to the mesh as a vertex. */
bool text_vertex(Reader *reader);

/* As text_integer(), but drops a suffix that starts with a slash. */
bool text_integer_before_slash(Reader *reader, int64_t *integer);
