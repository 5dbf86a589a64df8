// Whether the answers are withheld. A right claim brings them out.
import { byId } from './dom.js';
import { state, watch } from './state.js';

const listeners = [];
let solved = false;

export const isWithheld = () => state.answer === 'withheld' && !solved;

// Calls `react` when isWithheld may have changed for a reason other than the settings.
export function onSolved(react) {
  listeners.push(react);
}

function show() {
  const isExercise = state.answer === 'withheld';
  document.body.classList.toggle('exercise', isExercise);
  document.body.classList.toggle('withheld', isWithheld());
  for (const id of ['formula', 'inputs', 'wrt']) byId(id).readOnly = isWithheld();
}

export function markSolved() {
  if (!isWithheld()) return;
  solved = true;
  show();
  listeners.forEach((react) => react());
}

export function startExercise() {
  watch(['answer', 'task', 'formula', 'wrt'], () => {
    solved = false;
    show();
  });
}
