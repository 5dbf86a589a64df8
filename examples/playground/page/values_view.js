// The table of values, gradients and derivatives, and the errors in the formula and its inputs.
import { byId, element, sentence } from './dom.js';
import { Engine } from './engine.js';
import { isWithheld, onSolved } from './exercise.js';
import { clearError, showError, showErrorAtByte } from './fields.js';
import { quotedInput, splitInputs } from './inputs.js';
import { showSliders } from './sliders.js';
import { state, watch } from './state.js';
import { equation, partial, tensorLatex, typeset } from './typeset.js';

const SHAPE_ADVICE = '. An input is one number unless you give it a list or a shape, as in x:3.';

function showFailure({ error, formulaOffset, isShapeError }) {
  const input = quotedInput(state.inputs, error);
  if (input) showError('inputs', error, input.start, input.text.length);
  else if (formulaOffset === undefined) showError('formula', error);
  else showErrorAtByte('formula', error + (isShapeError ? SHAPE_ADVICE : ''), formulaOffset);
}

function tableRow(row, result) {
  const cells = [
    element('th', { scope: 'row' }, row.definition ? equation(row.symbol, row.definition) : typeset(row.symbol)),
    element('td', { className: 'value' }, typeset(tensorLatex(row.value))),
  ];
  if (!isWithheld()) {
    const gradient = row.gradient ? typeset(tensorLatex(row.gradient)) : '';
    const left = partial(result.symbol, row.symbol);
    cells.push(element('td', { className: 'gradient' }, gradient));
    cells.push(element('td', { className: 'derivative' }, row.derivative ? equation(left, row.derivative) : ''));
  }
  const tr = element('tr', {}, ...cells);
  tr.dataset.name = row.name;
  return tr;
}

function showRows({ rows, unset, trace, leftOut }) {
  const result = rows.at(-1);
  byId('values').replaceChildren(...rows.map((row) => tableRow(row, result)));
  byId('gradient-heading').textContent = result.value.elements.length > 1 ? 'Jacobian' : 'Gradient';
  byId('names').replaceChildren(...rows.slice(0, -1).map((row) => new Option(row.name)));
  byId('trace').textContent = trace ? `First value that is not finite: ${trace}.` : '';
  byId('left-out').textContent = leftOut ? `${leftOut} more names are not shown.` : '';
  byId('unset').textContent = unset.length
    ? sentence(`the page chose a value for ${unset.slice(0, 12).join(', ')}${unset.length > 12 ? ' …' : ''}.`)
    : '';
  showSliders(rows);
}

let resultName = '';

export const nameOfResult = () => resultName;

export function startValuesView() {
  const card = byId('values-card');
  const engine = new Engine(card);
  function refresh() {
    const request = { formula: state.formula, inputs: splitInputs(state.inputs) };
    engine.run('describe', request, (reply) => {
      clearError('formula');
      clearError('inputs');
      card.classList.toggle('stale', Boolean(reply.error));
      if (reply.error) return showFailure(reply);
      resultName = reply.rows.at(-1).name;
      return showRows(reply);
    });
  }
  watch(['formula', 'inputs', 'answer', 'task'], refresh);
  onSolved(refresh);
}
