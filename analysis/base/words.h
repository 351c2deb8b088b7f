// Names as people type them, matched against lists of words.
#pragma once

#include <glib.h>

// What a program gets done, and what goes wrong while it does.
#define WORDS_WORK                                                                                 \
    "tok|tokens|op|ops|operations|req|reqs|requests|items|queries|msgs|messages|"                  \
    "txns|transactions|frames|images|packets|events|records|inferences"
#define WORDS_MISHAPS                                                                              \
    "error|errors|err|errs|failure|failures|failed|fault|faults|miss|misses|"                      \
    "drop|drops|dropped|lost|retry|retries|retransmits|timeouts|stall|stalls|switches|evictions"

// `text` as lower-case words with one space between them: "Run #" and "run_" are both "run".
char *words_key(const char *text);

// "oldTime" gives "old Time"; "kB" and "MiB" stay.
char *words_part_camel(const char *text);

// Takes off, in place, bold, italic or code marks that wrap the whole text.
char *words_without_emphasis(char *text);

// What two spellings of one label have in common: "DRAM", "dram." and "**dram**". It keeps the
// punctuation inside, and the letter case of a command's flags: -s is not -S.
char *words_label_key(const char *label);

// `list` is keys with | between them. Each of these takes any text, and makes the key itself.
gboolean words_are(const char *text, const char *list);     // the whole text is in the list
gboolean words_include(const char *text, const char *list); // one of its words, or two in a row

// As words_are, for one key that is looked for in many lists.
gboolean words_key_is(const char *key, const char *list);
