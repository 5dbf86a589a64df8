#include "formula/spelling.h"

#include <string.h>

#include "base/memory.h"

const gw_greek_letter gw_greek_letters[] = {
    {"α", "alpha"},   {"β", "beta"},    {"γ", "gamma"}, {"δ", "delta"}, {"ε", "epsilon"},
    {"ϵ", "epsilon"}, {"ζ", "zeta"},    {"η", "eta"},   {"θ", "theta"}, {"ι", "iota"},
    {"κ", "kappa"},   {"λ", "lambda"},  {"μ", "mu"},    {"µ", "mu"},    {"ν", "nu"},
    {"ξ", "xi"},      {"π", "pi"},      {"ρ", "rho"},   {"σ", "sigma"}, {"τ", "tau"},
    {"υ", "upsilon"}, {"φ", "phi"},     {"ϕ", "phi"},   {"χ", "chi"},   {"ψ", "psi"},
    {"ω", "omega"},   {"Γ", "Gamma"},   {"Δ", "Delta"}, {"Θ", "Theta"}, {"Λ", "Lambda"},
    {"Ξ", "Xi"},      {"Π", "Pi"},      {"Σ", "Sigma"}, {"Φ", "Phi"},   {"Ψ", "Psi"},
    {"Ω", "Omega"},   {"∂", "partial"}, {"∇", "nabla"}, {"ℓ", "ell"},   {NULL, NULL},
};

const char *gw_other_greek_spelling(const char *name) {
    for (const gw_greek_letter *letter = gw_greek_letters; letter->glyph; letter++) {
        if (strcmp(name, letter->glyph) == 0) return letter->word;
        if (strcmp(name, letter->word) == 0) return letter->glyph;
    }
    return NULL;
}

size_t gw_small_character(const char *text, char *ascii) {
    enum { BYTES = 3 };
    static const char small[] = "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₗₘₙₜₕₓₒ₋₊", plain[] = "0123456789ijklmnthxo-+";
    for (size_t i = 0; *text & 0x80 && plain[i]; i++) {
        if (strncmp(text, small + BYTES * i, BYTES) != 0) continue;
        *ascii = plain[i];
        return BYTES;
    }
    return 0;
}

static bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }

static void append_ascii(char *text, char c) { text[strlen(text)] = c; }

bool gw_split_name(const char *name, gw_name_parts *parts) {
    if (strlen(name) >= GW_LONGEST_WORD) return false;
    *parts = (gw_name_parts){0};
    const char *at = name;
    char c;
    while (*at && *at != '_' && !is_ascii_digit(*at) && !gw_small_character(at, &c)) at++;
    memcpy(parts->stem, name, (size_t)(at - name));
    for (bool underscored = false; *at;) {
        c = *at;
        const size_t small = gw_small_character(at, &c);
        at += small ? small : 1;
        underscored |= c == '_';
        parts->lowered |= underscored || small;
        if (c == '_') continue;
        const bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
        if (!small && !is_ascii_digit(c) && !(is_letter && underscored)) return false;
        append_ascii(parts->subscript, c);
        append_ascii(is_letter ? parts->letters : parts->digits, c);
    }
    return true;
}
