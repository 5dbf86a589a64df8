#include "picture/slides.h"

#include <strings.h>

#include "picture/markup.h"
#include "picture/render.h"

static const char slides_head[] =
    "<!DOCTYPE html>\n"
    "<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"generator\" content=\"gradweave\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n"
    "<style>\n"
    "body { margin: 0; height: 100vh; display: flex; flex-direction: column; }\n"
    "main { flex: 1; min-height: 0; }\n"
    "main > svg, main > div, main > div > svg { width: 100%; height: 100%; }\n"
    "nav { display: flex; gap: 1em; padding: 0.7em 4vw; font: 1.1em sans-serif; }\n"
    "input { flex: 1; }\n"
    "output { width: 6em; text-align: right; }\n"
    "</style>\n";

/* Page Up and Page Down are what a presenter's clicker sends. */
static const char slides_script[] =
    "<script>\n"
    "const slider = document.querySelector('input');\n"
    "function show(frame) {\n"
    "  slider.value = frame;\n"
    "  frame = Number(slider.value);\n"
    "  for (const part of document.querySelectorAll('[data-first]'))\n"
    "    part.style.display = frame < part.dataset.first || frame > part.dataset.last ? 'none' : "
    "'';\n"
    "  document.querySelector('output').value = frame + ' / ' + slider.max;\n"
    "}\n"
    "const moves = {ArrowLeft: -1, ArrowRight: 1, PageUp: -1, PageDown: 1, Home: -1e9, End: 1e9};\n"
    "onkeydown = event => {\n"
    "  if (!moves[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;\n"
    "  event.preventDefault();\n"
    "  show(Number(slider.value) + moves[event.key]);\n"
    "};\n"
    "slider.oninput = () => show(slider.value);\n"
    "onhashchange = () => show(parseInt(location.hash.slice(1)) || 0);\n"
    "onhashchange();\n"
    "</script></html>\n";

bool gw_is_slides_path(const char *path) {
    return path && strcasecmp(gw_picture_extension(path), ".html") == 0;
}

gw_status gw_save_pictures(const gw_text *body, size_t frames, const char *title, const char *path,
                           gw_failure *failure) {
    if (!gw_is_slides_path(path)) return gw_save_picture_text(body, path, failure);
    gw_text page = {.allocator = body->allocator, .failed = body->failed};
    const gw_paragraph name = gw_wrap(gw_has_text(title) ? title : "gradweave", GW_TEXT_EMS, 1);
    gw_text_printf(&page, "%s<title>", slides_head);
    gw_put_escaped_line(&page, &name, 0, false);
    gw_text_put(&page, "</title>\n<main>\n");
    gw_text_append(&page, body->bytes, body->length);
    gw_text_printf(&page,
                   "</main>\n<nav%s><input type=\"range\" max=\"%zu\" aria-label=\"step\">"
                   "<output></output></nav>\n%s",
                   frames > 1 ? "" : " style=\"display: none\"", frames - 1, slides_script);
    const gw_status status = gw_save_picture_text(&page, path, failure);
    gw_text_free(&page);
    return status;
}
