/* A small GPT (networks/gpt.h) learns a text a character at a time, and then writes more of it.
 * Usage: gpt [--quick] FILE */
#include "networks/gpt.h"

#include "text.h"

int main(int argc, char **argv) {
    const course c = begin_course(argc, argv, "gpt", "FILE");
    const text t = read_text(c.data);
    const network net = gpt(c.graph, (gpt_sizes){.batch = c.quick ? 2 : 16,
                                                 .steps = WINDOW,
                                                 .alphabet = t.alphabet,
                                                 .width = 64,
                                                 .heads = 4,
                                                 .blocks = 2});
    take_course(&c, &net, windows_of(&t), 10, 0.005);
    write_more(&t, net, c.quick ? 4 : 500);
    free(t.tokens);
    gw_graph_free(c.graph);
    return 0;
}
