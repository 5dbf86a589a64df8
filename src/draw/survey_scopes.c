/* Merges the graph's scopes by name, and numbers them in the order of the walk. */
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "draw/survey.h"

typedef struct {
    gw_survey *survey;
    size_t capacity;
    gw_index_map by_name;
    uint32_t *merged; /* by the graph's number */
    size_t *path;     /* the scopes not yet merged, from the innermost out */
} scope_merger;

static const char *source_scope_name(const gw_graph *graph, size_t source) {
    const char *name = gw_scope_at(graph, source).name;
    return name ? name : "";
}

const char *gw_survey_scope_name(const gw_survey *survey, size_t scope) {
    return source_scope_name(survey->graph, survey->scopes[scope].source);
}

static bool add_cluster(scope_merger *merger, size_t source, uint32_t parent) {
    gw_survey *survey = merger->survey;
    if (!GW_RESERVE(&survey->allocator, survey->scopes, merger->capacity, survey->scope_count + 1))
        return false;
    gw_cluster *added = &survey->scopes[survey->scope_count++];
    *added = (gw_cluster){.source = source, .parent = parent};
    if (source == 0) return true;
    added->depth = survey->scopes[parent].depth + 1;
    survey->scopes[parent].items++;
    survey->scopes[parent].has_children = true;
    return true;
}

/* Its parent is merged already. */
static bool merge_scope(scope_merger *merger, size_t source) {
    const gw_survey *survey = merger->survey;
    const uint32_t parent = merger->merged[gw_scope_at(survey->graph, source).parent];
    const char *name = source_scope_name(survey->graph, source);
    uint64_t key = gw_scramble(parent + 1U);
    for (const char *at = name; *at; at++) key = gw_scramble(key + (unsigned char)*at);
    for (;; key++) { /* on, past any other scope that has this hash */
        uint32_t *found = gw_index_map_at(&merger->by_name, key);
        if (!found) return false;
        if (*found == GW_NOWHERE) {
            *found = merger->merged[source] = (uint32_t)survey->scope_count;
            return add_cluster(merger, source, parent);
        }
        merger->merged[source] = *found;
        if (survey->scopes[*found].parent == parent &&
            strcmp(gw_survey_scope_name(survey, *found), name) == 0)
            return true;
    }
}

static bool merge_scopes(scope_merger *merger) {
    gw_survey *survey = merger->survey;
    if (!add_cluster(merger, 0, 0)) return false;
    merger->merged[0] = 0;
    for (uint32_t place = 0; place < survey->count; place++) {
        const size_t source = gw_scope_of(gw_survey_node(survey, place));
        size_t length = 0;
        for (size_t at = source; merger->merged[at] == GW_NOWHERE;
             at = gw_scope_at(survey->graph, at).parent)
            merger->path[length++] = at;
        while (length > 0)
            if (!merge_scope(merger, merger->path[--length])) return false;
        survey->places[place].scope = merger->merged[source];
        gw_cluster *scope = &survey->scopes[merger->merged[source]];
        scope->items++;
        scope->nodes++;
        scope->last = place;
    }
    for (size_t i = survey->scope_count - 1; i > 0; i--) {
        gw_cluster *parent = &survey->scopes[survey->scopes[i].parent];
        parent->nodes += survey->scopes[i].nodes;
        parent->last = (uint32_t)gw_larger(parent->last, survey->scopes[i].last);
    }
    return true;
}

bool gw_survey_scopes(gw_survey *survey) {
    size_t sources = 1;
    for (size_t place = 0; place < survey->count; place++)
        sources = gw_larger(sources, gw_scope_of(gw_survey_node(survey, place)) + 1);
    scope_merger merger = {.survey = survey, .by_name.allocator = &survey->allocator};
    merger.merged = gw_allocate_indices(&survey->allocator, sources);
    merger.path = gw_allocate(&survey->allocator, sources, sizeof *merger.path);
    const bool merged = merger.merged && merger.path && merge_scopes(&merger);
    gw_index_map_free(&merger.by_name);
    gw_release(&survey->allocator, merger.merged);
    gw_release(&survey->allocator, merger.path);
    return merged;
}
