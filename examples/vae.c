/* A variational autoencoder (networks/vae.h) learns Fashion-MNIST, by Zalando Research, and then
 * makes up pictures of its own.
 * Usage: vae [--quick] FOLDER, where the folder holds the unpacked IDX files. */
#include "networks/vae.h"

#include "images.h"

enum { ACROSS = 12, DOWN = 4 };

/* Decodes random codes, and writes the images side by side. */
static void write_samples(gw_graph *g, const char *path) {
    const gw_node like = gw_const_tensor(g, NULL, (gw_shape){3, {DOWN, ACROSS, VAE_CODE}}, NULL);
    const gw_node images = gw_reshape(gw_sigmoid(vae_decode(gw_random_normal(like))),
                                      (gw_shape){4, {DOWN, ACROSS, SIDE, SIDE}});
    static float sheet[DOWN * ACROSS * PIXELS];
    gw_values_float(gw_permute(images, (size_t[]){0, 2, 1, 3}), LENGTH(sheet), sheet);
    stop_on(gw_error(g));

    FILE *file = fopen(path, "wb");
    if (!file) stop_on("the samples cannot be written");
    fprintf(file, "P5 %d %d 255\n", ACROSS * SIDE, DOWN * SIDE);
    for (size_t i = 0; i < LENGTH(sheet); i++) fputc((int)lroundf(255 * sheet[i]), file);
    if (fclose(file) != 0) stop_on("the samples cannot be written");
}

int main(int argc, char **argv) {
    const course c = begin_course(argc, argv, "vae", "FOLDER");
    const gw_rows images = read_images(c.data, "train");
    const network net = vae(c.graph, 128);
    take_course(&c, &net, (gw_rows){.count = images.count, .floats = {images.floats[0]}}, 5, 0.002);
    write_samples(c.graph, "vae_samples.pgm");
    free_images(images);
    gw_graph_free(c.graph);
    return 0;
}
