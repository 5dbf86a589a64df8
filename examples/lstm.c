/* An LSTM (networks/lstm.h) learns a text a character at a time, and then writes more of it.
 * Usage: lstm [--quick] FILE */
#include "networks/lstm.h"

#include "text.h"

int main(int argc, char **argv) {
    const course c = begin_course(argc, argv, "lstm", "FILE");
    const text t = read_text(c.data);
    const network net =
        lstm(c.graph,
             (lstm_sizes){
                 .batch = c.quick ? 4 : 32, .steps = WINDOW, .alphabet = t.alphabet, .width = 128});
    take_course(&c, &net, windows_of(&t), 10, 0.01);
    write_more(&t, net, c.quick ? 4 : 500);
    free(t.tokens);
    gw_graph_free(c.graph);
    return 0;
}
