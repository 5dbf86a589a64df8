#include "scratch.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/random.h"
#include "base/text.h"

/* Names, then rows, with | between cells and / between rows. */
static void assert_table_is(const char *file, const char *expected) {
    gw_table *table = table_from(file);
    const gw_table_info info = gw_table_inspect(table);
    gw_text text = {0};
    gw_text_put(&text, "");
    for (size_t i = 0; i < info.columns; i++)
        gw_text_printf(&text, "%s%s", i ? "|" : "", gw_table_column(table, i).name);
    for (size_t row = 0; row < info.rows; row++)
        for (size_t i = 0; i < info.columns; i++) {
            const gw_cell cell = gw_table_cell(table, row, i);
            gw_text_put(&text, i ? "|" : "/");
            gw_text_put(&text, cell.kind == GW_CELL_MISSING ? "missing:" : "");
            gw_text_put(&text, cell.kind == GW_CELL_NUMBER
                                   ? gw_digits_of(cell.number, GW_DOUBLE).text
                                   : cell.text);
        }
    ck_assert_msg(!strcmp(text.bytes, expected), "%s\nwas read as %s", file, text.bytes);
    gw_text_free(&text);
    gw_table_free(table);
}

static const char *const same_table[] = {
    "x,y,kind\n1.5,-2,red\n1234.25,3,blue\n0.5,4,red\n",
    "x,y,kind\r\n1.5,-2,red\r\n1234.25,3,blue\r0.5,4,red",
    "\xEF\xBB\xBFx\ty\tkind\n1.5\t-2\tred\n1234.25\t3\tblue\n0.5\t4\tred\n",
    "x;y;kind\n1,5;-2;red\n1.234,25;3;blue\n0,5;4;red\n",
    "x;y;kind\n1,5;−2;red\n1\u00A0234,25;３;blue\n,5;+4;red\n",
    "x,y,kind\n\"1,5\",-2,red\n\"1234,25\",3,blue\n\"0,5\",4,red\n",
    "\"x\",y,kind\n\"1.5\",\"-2\",\"red\"\n\"1,234.25\",3,blue\n\".5\",\"4.\",red\n",
    " x , y , kind \n 1.5 , -2 , \"red\" \n\n  \n1.23425E3,3,blue\n,,\n5e-1,4,\tred\xC2\xA0\n,,\n",
    "x,y,kind,\n1.5,-2,red,\n1234.25,3,blue,\n0.5,4,red,\n",
    "Colours, 2024\nx,y,kind\n1.5,-2,red\n1234.25,3,blue\n0.5,4,red\n",
    "Colours, by me, 2nd try\n\nx,y,kind\n1.5,-2,red\n1234.25,3,blue\n0.5,4,red\n",
    "Colours;;\n;;\nx;y;kind\n1,5;-2;red\n1234,25;3;blue\n0,5;4;red\n",
    "sep=|\nx|y|kind\n1.5|-2|red\n1234.25|3|blue\n0.5|4|red\n",
    "x y kind\n1.5 -2 red\n1234.25 3 blue\n0.5 4 red\n",
    "      x   y  kind \n    1.5  -2   red\n1234.25 \t 3  blue\r\n\n    0.5   4\t\"red\"  ",
    "# made by me, today\n# x y kind\n1.5e+00 -2 red\n# 9 9 no\n1234.25 3 blue\n0.5 4 red\n# end\n",
    "#x y kind\n1,5 -2 red\n1234,25 3 blue\n0,5 4 red\n",
    "The colours of three things\nx y kind\n1.5 -2 red\n1234.25 3 blue\n0.5 4 red\n",
    "Some colours\nx y kind\n1.5 -2 red\n1234.25 3 blue\n0.5 4 red\n",
    "x\ty\tkind\n1.5\t\t-2\tred\n1234.25\t3\tblue\n0.5\t4\tred\n",
    "x,y,kind\n150%,-200 %,red\n123425%,3,blue\n50.0%,4,red\n",
    "# made today\n# by a, b, c\n# x,y,kind\n1.5,-2,red\n1234.25,3,blue\n0.5,4,red\n",
};

START_TEST(every_way_of_saving_gives_the_same_table) {
    assert_table_is(same_table[_i], "x|y|kind/1.5|-2|red/1234.25|3|blue/0.5|4|red");
}
END_TEST

static const char *const other_tables[][2] = {
    {"1,2,a\n3,4,b\n", "column 1|column 2|column 3/1|2|a/3|4|b"},
    {"1,5;2,5\n3,5;4,5\n", "column 1|column 2/1.5|2.5/3.5|4.5"},
    {"A title\n1,2,3\n4,5,6\n", "column 1|column 2|column 3/1|2|3/4|5|6"},
    {"a,p\nb,q\na,q\n", "column 1|column 2/a|p/b|q/a|q"},
    {"size,kind\nbig,p\nsmall,p\n", "size|kind/big|p/small|p"},
    {",,a\n1,2,b\n3,4,a\n", "column 1|column 2|column 3/missing:|missing:|a/1|2|b/3|4|a"},
    {"x,y\nNA,n/a\n1,2\n", "x|y/missing:NA|missing:n/a/1|2"},
    {",x\n0,5\n1,6\n", "column 1|x/0|5/1|6"},
    {"x\n1,5\n2\n3,25\n", "x/1.5/2/3.25"},
    {"x,y\n", "x|y"},
    {"x,t\n1,\"a,\"\"b\"\"\nc\"\n2,5\" disk\n", "x|t/1|a,\"b\"\nc/2|5\" disk"},
    {"x,t\n1,AA\n2,Aa\n3,A A.\n", "x|t/1|AA/2|Aa/3|A A."},
    {"x,t\n1,Été\n2,E\xCC\x81te\xCC\x81\n3,Ete\n4,ДА\n5,да\n", "x|t/1|Été/2|Été/3|Ete/4|ДА/5|да"},
    {"x,y\n1.234,inf\n2,1e999\n3,0x10\n", "x|y/1.234|inf/2|1e999/3|0x10"},
    {"0,1,label\n1,1,a\n", "0|1|label/1|1|a"},
    {"0,label\n0.5,1\n", "0|label/0.5|1"},
    {"0,1,y\n0.5,1.5,1\n2.5,3.5,0\n", "0|1|y/0.5|1.5|1/2.5|3.5|0"},
    {"0,1,kind\n0.5,1.5,a\n2.5,3.5,a\n", "0|1|kind/0.5|1.5|a/2.5|3.5|a"},
    {",0,1\n0,7,3\n1,2,9\n", "column 1|0|1/0|7|3/1|2|9"},
    {"0,1,a\n0.5,1.5,b\n2.5,3.5,a\n", "column 1|column 2|column 3/0|1|a/0.5|1.5|b/2.5|3.5|a"},
    {"0,1,a\n0,0,b\n1,0,b\n1,1,b\n", "column 1|column 2|column 3/0|1|a/0|0|b/1|0|b/1|1|b"},
    {"0.0,1.0\n0.5,0.9\n", "column 1|column 2/0|1/0.5|0.9"},
    {"\"x\" \"t\"\n\"1\" 5 \"a \\\"b\\\" c\"\n\"2\" NA \"5\\\"\"\n",
     "column 1|x|t/1|5|a \"b\" c/2|missing:NA|5\""},
    {"\"x\",\"t\"\n\"a\",5,\"\\\"b\\\"\"\n\"b\",6,\"C:\\\"\n", "column 1|x|t/a|5|\"b\"/b|6|C:\\"},
    {"x\ty\n7\t1.5\t2\n3\t2.5\t2\n", "column 1|x|y/7|1.5|2/3|2.5|2"},
    {"  x y\nAudi 1 2\nFiat 3 4\n", "column 1|x|y/Audi|1|2/Fiat|3|4"},
    {"\"x\"\n\"1\" 5\n\"2\" 6\n", "column 1|x/1|5/2|6"},
    {"x\ty\n1\t2\t\n3\t4\t\n", "x|y/1|2/3|4"},
    {"x y z\n1  3\n 5 6\n7 8 9\n", "x|y|z/1|missing:|3/missing:|5|6/7|8|9"},
    {"# a comment\n1.0e+00 2.0e+00 nan\n3 4 5\n",
     "column 1|column 2|column 3/1|2|missing:nan/3|4|5"},
    {"n t x\n1 \"Lee, A\" \n2 \"Wu, B\" 4\n", "n|t|x/1|Lee, A|missing:/2|Wu, B|4"},
    {" x y\n0 5 6\n1  7\n", "column 1|x|y/0|5|6/1|missing:|7"},
    {"x t y\n1 \"\" 2\n3 \"\" 4\n", "x|t|y/1|missing:|2/3|missing:|4"},
    {"city\nNew York\nSan Jose\n", "city/New York/San Jose"},
    {"full name,age\nAnn Lee,3\nBo Wu,4\n", "full name|age/Ann Lee|3/Bo Wu|4"},
    {"at,x\n2024-01-02 10:00,3\n2024-01-03 11:00,4\n",
     "at|x/2024-01-02 10:00|3/2024-01-03 11:00|4"},
    {"x;y\n1.234;0,5\n2;3\n", "x|y/1234|0.5/2|3"},
};

START_TEST(headers_labels_and_gaps_are_told_apart) {
    assert_table_is(other_tables[_i][0], other_tables[_i][1]);
}
END_TEST

static const char *const faulty_tables[][2] = {
    {"", "is empty"},
    {"\n,,\n", "is empty"},
    {"x,y\n1,2\n3\n4,5\n", "line 3, column 2: the line has 1 cell, and the table has 2"},
    {"x,y\n1,2\n\n3,4,5\n4,5\n", "line 4, column 3: the line has 3 cells"},
    {"x,y\n1,2,3\n4,5,6\n", "line 1, column 3: the line has 2 cells"},
    {"x y z\n1 2 3\n4 5\n6 7 8\n9 9 9\n", "line 3, column 3: the line has 2 cells"},
    {"x,y\n1,2\n3,\"a\n4,5\n", "line 3, column 2: a quote is opened"},
    {"x,y\n1,2\n3,\"a\"b\n", "line 3, column 2: text follows"},
    {"x,y\n1,2\r3,caf\xE9\n", "line 3: byte 0xE9 is not UTF-8 text; save the file as UTF-8"},
    {"\xFF\xFEx", "UTF-16"},
    {"\x1F\x8B", "gunzip"},
    {"x,y,x\n1,2,3\n", "columns 1 and 3 are both named \"x\""},
    {"1,oops,3\n4,5,6\n7,8,9\n", "line 1: this could be a header"},
    {"0,1,2\n5,3,1\n2,8,1\n4,4,0\n9,1,0\n", "--header yes"},
    {"0,1\n0.5,0.25\n", "--header yes"},
    {"0,1,kind\n1,2,a\n3,4,b\n5,6,a\n7,8,b\n9,9,a\n", "--header yes"},
    {"0,kind\n1.5,a\n2.5,a\n", "--header yes"},
    {"0,1,and\n0,0,no\n0,1,no\n1,0,no\n1,1,yes\n", "--header yes"},
    {"2019,2020,kind\n5,3,a\n8,2,b\n4,4,a\n9,1,b\n", "--header yes"},
    {"x,y\n1,\"a\nb\"\n,2\n", "line 4, column 1 (x): the value is missing"},
    {"x,y\n1,2\n#DIV/0!,2\n", "line 3, column 1 (x): \"#DIV/0!\" marks a missing value"},
    {"x,y\n1,2\n3,4\nabout 5,2\n", "line 4, column 1 (x): \"about 5\" is not a number"},
    {"x,y\n\"1,234\",2\n", "could hold decimals or thousands"},
    {"x;y\n1.234;2\n", "could hold decimals or thousands"},
    {"x;y\n1,5;2,5\n2.5;1\n", "a table that has decimal commas"},
    {"x;y\n1.5;2.5\n2,5;1\n", "a table that has decimal points"},
};

START_TEST(faults_are_named_with_their_place) {
    gw_failure failure = {0};
    const char *text = faulty_tables[_i][0];
    gw_table *table = table_from_bytes(text, strlen(text), (gw_table_options){0}, &failure);
    double numbers[8];
    if (table) ck_assert_int_eq(gw_table_numbers(table, 0, numbers, &failure), GW_ERROR_FORMAT);
    ASSERT_CONTAINS(failure.message, faulty_tables[_i][1]);
    gw_table_free(table);
}
END_TEST

START_TEST(options_settle_what_is_ambiguous) {
    const char text[] = "2019;2020\n1.234;2\n";
    const gw_table_options options = {
        .separator = ';', .decimal = ',', .header = GW_HEADER_PRESENT};
    gw_table *table = table_from_bytes(text, strlen(text), options, NULL);
    ck_assert_uint_eq(gw_table_find(table, "2020"), 1);
    ASSERT_RELATIVE(gw_table_cell(table, 0, 0).number, 1234, 0);
    gw_table_free(table);
}
END_TEST

START_TEST(names_match_loosely_unless_that_is_ambiguous) {
    gw_table *table = table_from("Sepal Length,ab,AB\n+1,007,3\n1,7,35%\n1,07,3\n");
    ck_assert_uint_eq(gw_table_find(table, "sepal_length"), 0);
    ck_assert_uint_eq(gw_table_find(table, "AB"), 2);
    ck_assert_uint_eq(gw_table_find(table, "Ab"), GW_NO_COLUMN);
    ck_assert_str_eq(gw_table_cell(table, 0, 0).text, "+1");
    ck_assert_str_eq(gw_table_cell(table, 0, 1).text, "007");
    ck_assert_ptr_null(gw_table_cell(table, 1, 1).text);
    ck_assert_str_eq(gw_table_cell(table, 2, 1).text, "07");
    ck_assert_str_eq(gw_table_cell(table, 1, 2).text, "35%");
    gw_table_free(table);
}
END_TEST

START_TEST(numbers_are_those_of_strtod) {
    enum { COUNT = 60000 };
    static double expected[COUNT], found[COUNT];
    gw_text text = {0};
    gw_random random = {5};
    gw_text_put(&text, "x\n9007199254740993\n0.00000009007199254740993\n");
    expected[0] = 9007199254740992.0;
    expected[1] = 0.00000009007199254740993;
    for (size_t i = 2; i < COUNT; i++) {
        const double size = pow(10, gw_random_between(&random, -12, i % 50 ? 12 : 40));
        const size_t start = text.length;
        gw_text_printf(&text, i % 2 ? "%.*f\n" : "%.*e\n", (int)gw_random_below(&random, 23),
                       gw_random_between(&random, -size, size));
        expected[i] = gw_read_number(text.bytes + start, NULL);
    }
    gw_table *table = table_from(text.bytes);
    ck_assert_int_eq(gw_table_numbers(table, 0, found, NULL), GW_OK);
    for (size_t i = 0; i < COUNT; i++) ASSERT_RELATIVE(found[i], expected[i], 0);
    gw_table_free(table);
    gw_text_free(&text);
}
END_TEST

/* Long enough that rows, quotes and CR LF straddle the ends of the buffer. */
static scratch_file long_table(size_t rows, const char *last) {
    gw_text text = {0};
    gw_text_put(&text, "n\tnote\thalf\r\n");
    for (size_t i = 0; i < rows; i++)
        gw_text_printf(&text, "%zu\t\"é\"\"\r\n%zu\"\t%zu%s\r\n", i, i, i,
                       i > rows / 2 ? ",5" : "");
    gw_text_put(&text, last);
    const scratch_file file = scratch_with(text.bytes, text.length);
    gw_text_free(&text);
    return file;
}

START_TEST(pieces_stream_in_bounded_memory) {
    enum { ROWS = 100000 };
    const scratch_file file = long_table(ROWS, "1\t\xFF\t2\n");
    ledger book = {0};
    gw_failure failure = {0};
    gw_table *table = gw_table_open(
        file.path, &(gw_table_options){.allocator = ledger_allocator(&book)}, &failure);
    size_t seen = 0, wrong = 0;
    while (gw_table_next(table, 500, &failure) == GW_OK)
        for (size_t row = 0; row < 500; row++, seen++) {
            double cells[3];
            gw_table_row(table, row, cells);
            wrong +=
                cells[0] != (double)seen || cells[2] != (double)seen + (seen > ROWS / 2 ? 0.5 : 0);
        }
    ck_assert_uint_eq(seen, ROWS);
    ck_assert_uint_eq(wrong, 0);
    ASSERT_FAILURE(failure, "line 200002: byte 0xFF");
    ck_assert_int_eq(gw_table_next(table, 1, &failure), GW_ERROR_STATE);
    ck_assert_uint_lt(book.peak_bytes, 600000);
    gw_table_free(table);
    unlink(file.path);
}
END_TEST

START_TEST(a_whole_table_takes_less_than_twice_its_numbers) {
    const size_t rows = 50000, columns = 20;
    gw_text text = {0};
    for (size_t i = 1; i <= rows * columns; i++) gw_text_put(&text, i % columns ? "1.5," : "2\n");
    ledger book = {0};
    const gw_table_options options = {.allocator = ledger_allocator(&book)};
    gw_table *table = table_from_bytes(text.bytes, text.length, options, NULL);
    ck_assert_uint_eq(gw_table_inspect(table).rows, rows);
    ck_assert_uint_lt(book.peak_bytes, 2 * rows * columns * sizeof(double));
    gw_table_free(table);
    gw_text_free(&text);
}
END_TEST

START_TEST(rows_past_the_limits_are_refused) {
    gw_text text = {0};
    gw_failure failure = {0};
    for (size_t i = 0; i <= GW_MAX_COLUMNS; i++) gw_text_put(&text, "1,");
    ck_assert(!table_from_bytes(text.bytes, text.length, (gw_table_options){0}, &failure));
    ASSERT_FAILURE(failure, "more than 200000 columns");
    text.length = 0;
    gw_text_printf(&text, "x,y\n1,2\n3,\"%*s", 17 << 20, "");
    ck_assert(!table_from_bytes(text.bytes, text.length, (gw_table_options){0}, &failure));
    ASSERT_FAILURE(failure, "line 3: the row is too long");
    gw_text_free(&text);
}
END_TEST

#define BYTES(literal) literal, sizeof(literal) - 1
#define TWO_IMAGES "\0\0\x08\x03\0\0\0\x02\0\0\0\x01\0\0\0\x02\x01\x02\x03\xFF"
#define TWO_LABELS "\0\0\x08\x01\0\0\0\x02\x07\x09"

START_TEST(idx_images_stream_with_their_labels) {
    const scratch_file images = scratch_with(BYTES(TWO_IMAGES)),
                       labels = scratch_with(BYTES(TWO_LABELS));
    gw_table *table = gw_table_open(images.path, &(gw_table_options){.labels = labels.path}, NULL);
    ck_assert_uint_eq(gw_table_inspect(table).pixels, 2);
    ck_assert_uint_eq(gw_table_find(table, "label"), 2);
    const double expected[2][3] = {{1, 2, 7}, {3, 255, 9}};
    for (size_t i = 0; i < 2; i++) {
        double row[3];
        ck_assert_int_eq(gw_table_next(table, 1, NULL), GW_OK);
        gw_table_row(table, 0, row);
        for (size_t k = 0; k < 3; k++) ASSERT_RELATIVE(row[k], expected[i][k], 0);
    }
    ck_assert_int_eq(gw_table_next(table, 1, NULL), GW_OK);
    ck_assert_uint_eq(gw_table_inspect(table).rows, 0);
    gw_table_free(table);
    unlink(images.path);
    unlink(labels.path);
}
END_TEST

typedef struct {
    const char *bytes;
    size_t size;
    const char *fault; /* NULL where the one element is −2 */
} idx_case;

static const idx_case idx_cases[] = {
    {BYTES("\0\0\x09\x01\0\0\0\x01\xFE"), NULL},
    {BYTES("\0\0\x0B\x01\0\0\0\x01\xFF\xFE"), NULL},
    {BYTES("\0\0\x0C\x01\0\0\0\x01\xFF\xFF\xFF\xFE"), NULL},
    {BYTES("\0\0\x0D\x01\0\0\0\x01\xC0\0\0\0"), NULL},
    {BYTES("\0\0\x0E\x01\0\0\0\x01\xC0\0\0\0\0\0\0\0"), NULL},
    {BYTES("\0\0\x0D\x01\0\0\0\x01\x7F\xC0\0\0"), "item 1: a value is not a finite"},
    {BYTES("\0\0\x08\x03\0\0\0\x01"), "truncated within"},
    {BYTES("\0\0\x08\x02\xFF\xFF\xFF\xFF\0\0\x10\0abc"), "declares 4294967295 items of 4096 bytes"},
    {BYTES("\0\0\x08\x03\0\0\0\x01\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"), "or more pixels"},
    {BYTES("\0\0\x08\x02\0\0\0\x01\0\0\0\0"), "without pixels"},
    {BYTES(TWO_IMAGES "x"), "more bytes than"},
};

START_TEST(idx_types_are_read_and_faults_refused) {
    const idx_case *given = &idx_cases[_i];
    ledger book = {0};
    gw_failure failure = {0};
    const gw_table_options options = {.allocator = ledger_allocator(&book)};
    gw_table *table = table_from_bytes(given->bytes, given->size, options, &failure);
    if (given->fault)
        ASSERT_CONTAINS(failure.message, given->fault);
    else
        ASSERT_RELATIVE(gw_table_cell(table, 0, 0).number, -2, 0);
    ck_assert_uint_lt(book.peak_bytes, 100000);
    gw_table_free(table);
}
END_TEST

START_TEST(idx_labels_must_fit_the_images) {
    static const idx_case wrong[] = {{BYTES("\0\0\x08\x01\0\0\0\x01\x07"), "has 1 labels"},
                                     {BYTES(TWO_IMAGES), "holds images, not labels"},
                                     {BYTES("7\n9\n"), "is not an IDX file"}};
    for (size_t i = 0; i < GW_LENGTH(wrong); i++) {
        const scratch_file labels = scratch_with(wrong[i].bytes, wrong[i].size);
        gw_failure failure = {0};
        ck_assert(!table_from_bytes(BYTES(TWO_IMAGES), (gw_table_options){.labels = labels.path},
                                    &failure));
        ASSERT_CONTAINS(failure.message, wrong[i].fault);
        unlink(labels.path);
    }
}
END_TEST

static void fail_each_allocation(const char *bytes, size_t size, const char *labels) {
    for (size_t n = 1;; n++) {
        ledger book = {.fail_at = n};
        gw_failure failure = {0};
        const gw_table_options options = {.labels = labels, .allocator = ledger_allocator(&book)};
        gw_table *table = table_from_bytes(bytes, size, options, &failure);
        ck_assert_int_eq(failure.status, book.requests < n ? GW_OK : GW_ERROR_MEMORY);
        ck_assert((table != NULL) == (book.requests < n));
        gw_table_free(table);
        ck_assert_uint_eq(book.blocks, 0);
        if (book.requests < n) break;
    }
}

START_TEST(every_allocation_may_fail) {
    fail_each_allocation(BYTES("Title\nx,,t\n+1,2.5,\"a\"\"\"\n\n3,,b\n4,5,B\n"), NULL);
    fail_each_allocation(BYTES("\"x\" \"t\"\n\"1\" 5% \"\\\"\"\n\"2\" 1.10 b\n"), NULL);
    const scratch_file labels = scratch_with(BYTES(TWO_LABELS));
    fail_each_allocation(BYTES(TWO_IMAGES), labels.path);
    unlink(labels.path);
}
END_TEST

START_TEST(bad_arguments_are_errors) {
    gw_failure failure = {0};
    double number;
    ck_assert(!gw_table_read(NULL, NULL, NULL));
    ck_assert(!gw_table_read("/no/such.csv", NULL, &failure));
    ASSERT_FAILURE(failure, "cannot read /no/such.csv");
    ck_assert(!gw_table_read("/", NULL, &failure));
    ASSERT_FAILURE(failure, "cannot read /");
    ck_assert(!gw_table_read("/", &(gw_table_options){.separator = '"'}, &failure));
    ASSERT_FAILURE(failure, "unknown separator");
    ck_assert_int_eq(gw_table_next(NULL, 1, NULL), GW_ERROR_ARGUMENT);
    ck_assert_int_eq(gw_table_row(NULL, 0, &number), GW_ERROR_ARGUMENT);
    ck_assert_int_eq(gw_table_numbers(NULL, 0, &number, NULL), GW_ERROR_ARGUMENT);
    ck_assert_int_eq(gw_table_fail(NULL, 0, 0, NULL, "x"), GW_ERROR_ARGUMENT);
    ck_assert_int_eq(gw_table_cell(NULL, SIZE_MAX, SIZE_MAX).kind, GW_CELL_MISSING);
    ck_assert_uint_eq(gw_table_find(NULL, NULL), GW_NO_COLUMN);
    ck_assert(!gw_table_column(NULL, 0).name && !gw_table_inspect(NULL).rows);
    gw_table_free(NULL);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_way_of_saving_gives_the_same_table, 0, GW_LENGTH(same_table));
    tcase_add_loop_test(tests, headers_labels_and_gaps_are_told_apart, 0, GW_LENGTH(other_tables));
    tcase_add_loop_test(tests, faults_are_named_with_their_place, 0, GW_LENGTH(faulty_tables));
    tcase_add_test(tests, options_settle_what_is_ambiguous);
    tcase_add_test(tests, names_match_loosely_unless_that_is_ambiguous);
    tcase_add_test(tests, numbers_are_those_of_strtod);
    tcase_add_test(tests, pieces_stream_in_bounded_memory);
    tcase_add_test(tests, a_whole_table_takes_less_than_twice_its_numbers);
    tcase_add_test(tests, rows_past_the_limits_are_refused);
    tcase_add_test(tests, idx_images_stream_with_their_labels);
    tcase_add_loop_test(tests, idx_types_are_read_and_faults_refused, 0, GW_LENGTH(idx_cases));
    tcase_add_test(tests, idx_labels_must_fit_the_images);
    tcase_add_test(tests, every_allocation_may_fail);
    tcase_add_test(tests, bad_arguments_are_errors);
}
