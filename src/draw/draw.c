/* The public calls that draw a graph. */
#include <gradweave/draw.h>

#include <string.h>

#include "base/failure.h"
#include "base/memory.h"
#include "diff/aside.h"
#include "draw/graph_view.h"
#include "picture/frames.h"
#include "picture/render.h"
#include "picture/slides.h"

enum { MOST_STEP_BOXES = GW_MOST_FRAMES / 2 }; /* each takes two frames at most */

/* A graph that holds an error can still be drawn, which is when a picture helps most. The error
 * is set aside meanwhile, so that the drawing notices its own. */
typedef struct {
    gw_graph *graph;
    gw_failure earlier, failure;
    gw_aside outdated_gradients;
    gw_scene scene;
    gw_text dot, slides;
} graph_drawing;

static void move_graph_error(gw_graph *graph, gw_failure *failure) {
    if (!gw_error(graph)) return;
    gw_failure_set(failure, gw_error_status(graph), "%s", gw_error(graph));
    gw_error_clear(graph);
}

static bool drawing_is_sound(graph_drawing *drawing) {
    move_graph_error(drawing->graph, &drawing->failure);
    if (drawing->dot.failed) gw_picture_out_of_memory(&drawing->failure);
    return drawing->failure.status == GW_OK;
}

/* Whatever it returns, finish_drawing follows. */
static bool begin_drawing(graph_drawing *drawing, const char *caller, gw_node root,
                          const gw_draw_options *options) {
    *drawing = (graph_drawing){0};
    drawing->dot.allocator = drawing->slides.allocator = &drawing->scene.survey.allocator;
    drawing->failure.status = gw_validate(root, caller);
    if (drawing->failure.status != GW_OK) return false;
    drawing->graph = root.graph;
    move_graph_error(root.graph, &drawing->earlier);
    /* Old gradients do not go with new values, so the picture then gets a pass of its own. */
    const gw_node output = gw_backward_output(root.graph);
    if (output.graph && !gw_gradients_are_current(root.graph) &&
        !(options && options->hide_gradients)) {
        gw_set_gradients_aside(&drawing->outdated_gradients, root.graph);
        gw_backward(output);
    }
    if (drawing_is_sound(drawing) && !gw_scene_build(&drawing->scene, root, options))
        gw_picture_out_of_memory(&drawing->failure);
    return drawing_is_sound(drawing);
}

static gw_status finish_drawing(graph_drawing *drawing) {
    gw_text_free(&drawing->dot);
    gw_text_free(&drawing->slides);
    gw_scene_free(&drawing->scene);
    gw_restore_gradients(&drawing->outdated_gradients);
    const gw_failure *first =
        drawing->earlier.status != GW_OK ? &drawing->earlier : &drawing->failure;
    if (drawing->graph && first->status != GW_OK)
        gw_fail(drawing->graph, first->status, "%s", first->message);
    return drawing->failure.status;
}

static bool write_moment(graph_drawing *drawing, gw_moment moment) {
    drawing->dot.length = 0;
    gw_put_graph_view(&drawing->dot, &drawing->scene, moment);
    return drawing_is_sound(drawing);
}

static bool write_whole_view(graph_drawing *drawing, const char *caller, gw_node root,
                             const gw_draw_options *options) {
    return begin_drawing(drawing, caller, root, options) &&
           write_moment(drawing,
                        (gw_moment){.computed = drawing->scene.box_count, .backward = true});
}

gw_status gw_draw(gw_node root, const char *path, const gw_draw_options *options) {
    graph_drawing drawing;
    if (write_whole_view(&drawing, __func__, root, options))
        gw_render_dot(&drawing.dot, path, &drawing.failure);
    return finish_drawing(&drawing);
}

static void write_dot_to_stream(const gw_text *dot, FILE *stream, gw_failure *failure) {
    if (!stream)
        gw_failure_set(failure, GW_ERROR_ARGUMENT, "gw_draw_to_stream: the stream is NULL");
    else if (fwrite(dot->bytes, 1, dot->length, stream) < dot->length || fflush(stream) != 0)
        gw_failure_errno(failure, "cannot write", "the drawing to its stream");
}

gw_status gw_draw_to_stream(gw_node root, FILE *stream, const gw_draw_options *options) {
    graph_drawing drawing;
    if (write_whole_view(&drawing, __func__, root, options))
        write_dot_to_stream(&drawing.dot, stream, &drawing.failure);
    return finish_drawing(&drawing);
}

size_t gw_draw_to_string(gw_node root, char *buffer, size_t size, const gw_draw_options *options) {
    graph_drawing drawing;
    const size_t length =
        write_whole_view(&drawing, __func__, root, options) ? drawing.dot.length : 0;
    if (buffer && size > 0) {
        const size_t kept = gw_smaller(length, size - 1);
        if (kept > 0) memcpy(buffer, drawing.dot.bytes, kept);
        buffer[kept] = '\0';
    }
    finish_drawing(&drawing);
    return length;
}

static gw_status add_slide(graph_drawing *drawing, const char *path, size_t frame) {
    gw_text_printf(&drawing->slides, "<div" GW_SHOWN_IN_FRAMES ">", frame, frame);
    const gw_status status =
        gw_make_picture(&drawing->dot, path, &drawing->slides, &drawing->failure);
    gw_text_put(&drawing->slides, "</div>\n");
    return status;
}

static size_t write_frames(graph_drawing *drawing, const char *path) {
    if (gw_check_picture_path(path, &drawing->failure) != GW_OK) return 0;
    if (drawing->scene.box_count > MOST_STEP_BOXES) {
        gw_failure_set(&drawing->failure, GW_ERROR_LIMIT,
                       "gw_draw_steps: more than %d boxes; lower max_nodes", MOST_STEP_BOXES);
        return 0;
    }
    gw_moment moment = {.stepping = true};
    const bool one_page = gw_is_slides_path(path);
    size_t frames = 0;
    do {
        if (!write_moment(drawing, moment) ||
            (one_page ? add_slide(drawing, path, frames++)
                      : gw_render_frame(&drawing->dot, path, ++frames, &drawing->failure)) != GW_OK)
            return 0;
    } while (gw_next_moment(&drawing->scene, &moment));
    if (one_page)
        gw_save_pictures(&drawing->slides, frames, drawing->scene.survey.options.title, path,
                         &drawing->failure);
    else
        gw_remove_frames_after(path, frames, &drawing->failure);
    return frames;
}

size_t gw_draw_steps(gw_node root, const char *path, const gw_draw_options *options) {
    graph_drawing drawing;
    const size_t frames =
        begin_drawing(&drawing, __func__, root, options) ? write_frames(&drawing, path) : 0;
    return finish_drawing(&drawing) == GW_OK ? frames : 0;
}
