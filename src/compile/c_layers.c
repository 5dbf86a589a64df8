/* Random numbers and attention in C source out. */
#include "compile/c_layers.h"

#include "graph/attention.h"
#include "kernels/uniform_hash.h"

#define TEXT_OF_CODE(...) #__VA_ARGS__
#define TEXT_OF_MACRO(...) TEXT_OF_CODE(__VA_ARGS__)

void gw_put_random(gw_c_writer *w, const gw_call *call) {
    const bool floats = w->program->plan->kernels->type == GW_FLOAT;
    const char *scramble = TEXT_OF_MACRO(GW_SCRAMBLE(key));
    gw_text_put(&w->file->functions, "#include <stdint.h>\n");
    gw_c_line(w, "uint64_t key = 0;");
    for (size_t k = 0; k < call->n_sources; k++) {
        gw_c_line(w, "for (size_t i = 0; i < %zu; i++) {", gw_extent_size(*call->sources[k].shape));
        gw_c_line(w, "key++, %s;", scramble);
        gw_c_line(w, "key += (uint32_t)%s;", gw_c_element(w, k, "i").text);
        gw_c_close(w, w->depth - 1);
    }
    gw_c_line(w, "%s;", scramble);
    gw_c_line(w, "for (size_t i = 0; i < %zu; i++) {", gw_extent_size(*call->shape));
    gw_c_line(w, "union { uint%d_t bits; %s value; } x = {0};", floats ? 32 : 64, w->real);
    gw_c_line(w, "x.bits = (uint%d_t)i, %s;", floats ? 32 : 64,
              floats ? TEXT_OF_MACRO(GW_HASH_FLOAT(x.bits, key))
                     : TEXT_OF_MACRO(GW_HASH_DOUBLE(x.bits, key)));
    gw_c_line(w, "%s = x.value - %s;", gw_c_element(w, call->n_sources, "i").text,
              floats ? TEXT_OF_MACRO(GW_BELOW_ONE_FLOAT) : TEXT_OF_MACRO(GW_BELOW_ONE_DOUBLE));
}

/* `name` points to this head's part of operand i, which has `size` elements for each. */
static void put_head_of(gw_c_writer *w, const char *qualifier, const char *name, size_t i,
                        size_t size) {
    gw_c_line(w, "%s%s *%s = &%s;", qualifier, w->real, name,
              gw_c_element(w, i, gw_c_format("%zu * head", size).text).text);
}

static void put_for_seen_keys(gw_c_writer *w) {
    gw_c_line(w, "for (size_t j = 0; j < seen; j++) {");
}

/* Leaves the softmax of query i in `weights`. */
static void put_attention_weights(gw_c_writer *w, const gw_attention_job *job, bool has_bias) {
    const size_t depth = w->depth;
    gw_c_line(w, "%s most = -INFINITY, total = 0;", w->real);
    put_for_seen_keys(w);
    gw_c_line(w, "%s score = 0;", w->real);
    gw_c_line(w,
              "for (size_t d = 0; d < depth; d++) score += q[i * depth + d] * k[j * depth + d];");
    gw_c_line(w, "weights[j] = scale * score;");
    if (has_bias) gw_c_line(w, "weights[j] += bias[i * %zu + j];", job->bias_query);
    gw_c_line(w, "if (weights[j] > most) most = weights[j];");
    gw_c_close(w, depth);
    gw_c_line(w, "if (most == -INFINITY) most = 0;");
    gw_c_line(w,
              "for (size_t j = 0; j < seen; j++) total += weights[j] = exp%s(weights[j] - most);",
              w->program->plan->kernels->type == GW_FLOAT ? "f" : "");
    gw_c_line(w, "for (size_t j = 0; j < seen && total != 0; j++) weights[j] /= total;");
}

static void put_attention_gradients(gw_c_writer *w, const gw_attention_job *job) {
    gw_c_line(w, "%s *dk = y + %zu, *dv = dk + %zu, *slopes = weights + %zu, mean = 0;", w->real,
              job->queries * job->depth, job->keys * job->depth, job->keys);
    put_for_seen_keys(w);
    gw_c_line(w, "slopes[j] = 0;");
    gw_c_line(w, "for (size_t e = 0; e < width; e++) {");
    gw_c_line(w, "slopes[j] += g[i * width + e] * v[j * width + e];");
    gw_c_line(w, "dv[j * width + e] += weights[j] * g[i * width + e];");
    gw_c_close(w, w->depth - 1);
    gw_c_line(w, "mean += weights[j] * slopes[j];");
    gw_c_close(w, w->depth - 1);
    put_for_seen_keys(w);
    gw_c_line(w, "const %s slope = scale * weights[j] * (slopes[j] - mean);", w->real);
    gw_c_line(w, "for (size_t d = 0; d < depth; d++) {");
    gw_c_line(w, "y[i * depth + d] += slope * k[j * depth + d];");
    gw_c_line(w, "dk[j * depth + d] += slope * q[i * depth + d];");
}

void gw_put_attention(gw_c_writer *w, const gw_call *call) {
    const gw_attention_job job = gw_attention_job_of(call);
    const bool has_g = call->operation->op == GW_OP_ATTENTION_GRADIENTS;
    const size_t n = call->n_sources, size = gw_extent_size(*call->shape) / job.count;
    const bool has_bias = n - has_g > GW_SCORE_BIAS;
    gw_c_line(w, "const size_t depth = %zu, width = %zu;", job.depth, job.width);
    gw_c_line(w, "const %s scale = %s;", w->real,
              gw_number_term(job.scale, w->program->plan->kernels->type).text);
    gw_c_line(w, "%s *weights = &work[%zu];", w->real, gw_c_scratch(w, job.keys << has_g));
    gw_c_line(w, "for (size_t head = 0; head < %zu; head++) {", job.count);
    put_head_of(w, "const ", "q", GW_QUERIES, job.queries * job.depth);
    put_head_of(w, "const ", "k", GW_KEYS, job.keys * job.depth);
    put_head_of(w, "const ", "v", GW_VALUES, job.keys * job.width);
    if (has_bias) put_head_of(w, "const ", "bias", GW_SCORE_BIAS, job.bias_head);
    if (has_g) put_head_of(w, "const ", "g", n - 1, job.queries * job.width);
    put_head_of(w, "", "y", n, size);
    gw_c_line(w, "for (size_t i = 0; i < %zu; i++) y[i] = 0;", size);
    gw_c_line(w, "for (size_t i = 0; i < %zu; i++) {", job.queries);
    gw_c_line(w, "const size_t seen = %s%zu;",
              job.causal ? gw_c_format("i < %zu ? i + 1 : ", job.keys).text : "", job.keys);
    put_attention_weights(w, &job, has_bias);
    if (has_g) {
        put_attention_gradients(w, &job);
        return;
    }
    put_for_seen_keys(w);
    gw_c_line(
        w, "for (size_t e = 0; e < width; e++) y[i * width + e] += weights[j] * v[j * width + e];");
}
