// What meaning.c and arms.c share. Each of their steps takes the one use that fits a column, or
// offers all that do.
#pragma once

#include "import/table/table.h"

#define WORDS_OLD "old|before|baseline|original|base|control|reference|stock"
#define WORDS_NEW "new|after|patched|candidate|tuned|optimized|optimised|pr"
#define WORDS_SIDES WORDS_OLD "|" WORDS_NEW

// The uses that tell cases apart, and those that tell arms apart too.
#define CASES (USE_FACTOR | USE_CASE | USE_METRIC)
#define SETTINGS (CASES | USE_ARM)

gboolean table_has_flag(const InputTable *table, const char *flag); // in the reading in hand
guint table_count(const InputTable *table, Use uses); // the columns with one of those uses

// Offers to give that use to all the columns with one of the uses `others`, and to `column` too.
void table_offer(InputTable *table, Use use, Use others, const InputColumn *column);

// Offers each use for that column, and gives FALSE. Values join the others as metrics or as arms.
#define table_ask(table, column, doubt, ...)                                                       \
    table_ask_among(table, column, doubt, (Use[]){__VA_ARGS__, 0})
gboolean table_ask_among(InputTable *table, InputColumn *column, const char *doubt, const Use *use);

// Divides the rows by the labels of the columns with those uses, and gives the number of groups.
// `group_of` gets each row's, unless it is NULL.
guint table_divide(const InputTable *table, Use uses, const InputColumn *except,
                   guint32 **group_of);

// Whether the other columns with those uses tell this one's label.
gboolean column_follows(const InputTable *table, Use uses, const InputColumn *column);

// Whether some of the names are like "old" and some like "new", or they all are versions.
gboolean names_are_sides(const GPtrArray *names);
