#include "report/format/page.h"

#include "base/number.h"

Table *table_new(void)
{
    Table *table = g_new0(Table, 1);
    table->columns = g_array_new(FALSE, FALSE, sizeof(Column));
    table->cells = g_array_new(FALSE, TRUE, sizeof(Cell));
    return table;
}

void table_free(Table *table)
{
    for (guint i = 0; i < table->cells->len; i++) {
        g_free(g_array_index(table->cells, Cell, i).text);
        g_free(g_array_index(table->cells, Cell, i).detail);
    }
    for (guint i = 0; i < table->columns->len; i++)
        g_free(g_array_index(table->columns, Column, i).title);
    g_array_unref(table->cells);
    g_array_unref(table->columns);
    g_free(table);
}

void table_add_column(Table *table, const char *title, Align align)
{
    g_assert(table->rows <= 1);
    g_array_append_vals(table->columns, &(Column){.title = g_strdup(title), .align = align}, 1);
    g_array_set_size(table->cells, table->rows * table->columns->len);
}

void table_add_row(Table *table)
{
    table->rows++;
    table->filled = 0;
    g_array_set_size(table->cells, table->rows * table->columns->len);
}

Cell *table_take(Table *table, char *text)
{
    g_assert(table->rows > 0 && table->filled < table->columns->len);
    Cell *cell = table_cell(table, table->rows - 1, table->filled++);
    cell->text = text;
    return cell;
}

Cell *table_add(Table *table, const char *text)
{
    return table_take(table, g_strdup(text));
}

static Cell *fill(Table *table, const char *title, Align align, char *text)
{
    if (table->rows == 1 && table->filled == table->columns->len)
        table_add_column(table, title, align);
    return table_take(table, text);
}

Cell *table_text(Table *table, const char *title, const char *text)
{
    return fill(table, title, ALIGN_LEFT, g_strdup(text));
}

Cell *table_figure(Table *table, const char *title, char *figure)
{
    return fill(table, title, ALIGN_RIGHT, figure);
}

void table_make_spare(Table *table)
{
    g_array_index(table->columns, Column, table->filled - 1).spare = TRUE;
}

void table_start_group(Table *table, const char *title, const char *name)
{
    table_add_row(table);
    const Cell *cell = table_text(table, title, g_strcmp0(table->group, name) ? name : NULL);
    table->group = cell->text ?: table->group;
}

Cell *table_add_number(Table *table, double value)
{
    GString *text = g_string_new(NULL);
    number_append(text, value);
    return table_take(table, g_string_free(text, FALSE));
}
