// The table of values, gradients and derivatives, and the errors in the formula and its inputs.
import { byId, element } from './dom.js';
import { Engine } from './engine.js';
import { isWithheld, onSolved } from './exercise.js';
import { clearError, showError, showErrorAtByte } from './fields.js';
import { quotedInput, splitInputs } from './inputs.js';
import { showSliders } from './sliders.js';
import { state, watch } from './state.js';
import { equation, partial, tensorLatex, typeset } from './typeset.js';

const MOST_UNSET = 12;
const LONGEST_BESIDE_NAME = 60; // characters of LaTeX
const SHELL_ADVICE = /; put quotes around.*/;
const SHAPE_ADVICE = '. An input is one number unless you give it a list or a shape, as in x:3.';

function showFailure({ error, formulaOffset, isShapeError }) {
  const input = quotedInput(state.inputs, error);
  if (input) showError('inputs', error.replace(SHELL_ADVICE, ''), input.start, input.text.length);
  else if (formulaOffset === undefined) showError('formula', error);
  else showErrorAtByte('formula', error + (isShapeError ? SHAPE_ADVICE : ''), formulaOffset);
}

// A long definition gets a line of its own, so that it does not push the numbers out of sight.
function tableRows(row, result) {
  if (!(row.definition?.length > LONGEST_BESIDE_NAME)) return [tableRow(row, result)];
  const definition = element('div', { className: 'scrolls' }, equation(row.symbol, row.definition));
  return [
    tableRow({ ...row, definition: '' }, result),
    element('tr', { className: 'definition' }, element('td', { colSpan: 4 }, definition)),
  ];
}

function tableRow(row, result) {
  const cell = (className, content) => element('td', { className }, content ?? '');
  const name = row.definition ? equation(row.symbol, row.definition) : typeset(row.symbol);
  const tr = element('tr', {}, element('th', { scope: 'row' }, name));
  tr.dataset.name = row.name;
  tr.append(cell('value', typeset(tensorLatex(row.value))));
  if (isWithheld()) return tr;
  const left = partial(result.symbol, row.symbol);
  tr.append(cell('gradient', row.gradient && typeset(tensorLatex(row.gradient))));
  tr.append(cell('derivative', row.derivative && equation(left, row.derivative)));
  return tr;
}

function showTable({ rows, trace, leftOut }) {
  const result = rows.at(-1);
  byId('values').replaceChildren(...rows.flatMap((row) => tableRows(row, result)));
  byId('gradient-heading').textContent = result.value.elements.length > 1 ? 'Jacobian' : 'Gradient';
  byId('trace').textContent = trace ? `The first NaN or infinity: ${trace}.` : '';
  byId('left-out').textContent = leftOut ? `${leftOut} more names are not shown.` : '';
}

function showInputs({ rows, unset }) {
  const names = unset.length > MOST_UNSET ? [...unset.slice(0, MOST_UNSET), '…'] : unset;
  byId('unset').textContent = unset.length ? `The page chose a value for ${names.join(', ')}.` : '';
  byId('names').replaceChildren(...rows.slice(0, -1).map((row) => new Option(row.name)));
  showSliders(rows);
}

function show(reply) {
  clearError('formula');
  clearError('inputs');
  byId('values-card').classList.toggle('stale', Boolean(reply.error));
  if (reply.error) {
    showFailure(reply);
    return;
  }
  showTable(reply);
  showInputs(reply);
}

export function startValuesView() {
  const engine = new Engine(byId('values-card'));
  function refresh() {
    const request = { formula: state.formula, inputs: splitInputs(state.inputs) };
    engine.run('describe', request, show, showTable);
  }
  watch(['formula', 'inputs', 'answer', 'task', 'wrt'], refresh);
  onSolved(refresh);
}
