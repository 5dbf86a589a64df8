// Usage: BUILD_DIR=build node tests/playground/all_jobs.mjs
// One process runs them all, so that the browser starts once.
import './formula_jobs.mjs';
import './page_jobs.mjs';
import './training_jobs.mjs';
