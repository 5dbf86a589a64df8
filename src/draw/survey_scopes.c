/* Merges the graph's scopes by name, and numbers them in the order of the walk. */
#include <string.h>

#include "base/memory.h"
#include "draw/survey.h"

typedef struct {
    gw_survey *survey;
    size_t capacity;
    gw_hash_table by_name;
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
    gw_hash_search search = {.table = &merger->by_name, .hash = gw_hash_string(name, parent)};
    for (uint32_t found; (found = gw_hash_next(&search)) != GW_NONE;) {
        merger->merged[source] = found;
        if (survey->scopes[found].parent == parent &&
            strcmp(gw_survey_scope_name(survey, found), name) == 0)
            return true;
    }
    if (!gw_hash_reserve(&merger->by_name, &survey->allocator)) return false;
    merger->merged[source] = (uint32_t)survey->scope_count;
    gw_hash_add(&merger->by_name, search.hash, survey->scope_count);
    return add_cluster(merger, source, parent);
}

static bool merge_scopes(scope_merger *merger) {
    gw_survey *survey = merger->survey;
    if (!add_cluster(merger, 0, 0)) return false;
    merger->merged[0] = 0;
    for (uint32_t place = 0; place < survey->walk.count; place++) {
        const size_t source = gw_scope_of(gw_survey_node(survey, place));
        size_t length = 0;
        for (size_t at = source; merger->merged[at] == GW_NONE;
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
    for (size_t place = 0; place < survey->walk.count; place++)
        sources = gw_larger(sources, gw_scope_of(gw_survey_node(survey, place)) + 1);
    scope_merger merger = {.survey = survey};
    merger.merged = gw_allocate_indices(&survey->allocator, sources);
    merger.path = gw_survey_zeros(survey, sources, sizeof *merger.path);
    const bool merged = merger.merged && merger.path && merge_scopes(&merger);
    gw_hash_free(&merger.by_name, &survey->allocator);
    gw_release(&survey->allocator, merger.merged);
    return merged;
}
