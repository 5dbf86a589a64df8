// A slider for each input that is one number. Moving it rewrites the text of the inputs.
import { byId, element } from './dom.js';
import { withValue } from './inputs.js';
import { state, update } from './state.js';
import { shortNumber, typeset } from './typeset.js';

const MOST_SLIDERS = 8;
let shownNames = '';

function showValue(label, value) {
  label.textContent = shortNumber(value).replace('-', '−');
}

function makeSlider({ name, symbol }) {
  const slider = element('input', { type: 'range', ariaLabel: `Value of ${name}` });
  const label = element('span', {});
  slider.addEventListener('input', () => {
    showValue(label, Number(slider.value));
    update({ inputs: withValue(state.inputs, name, slider.value) });
  });
  return element('div', {}, typeset(symbol), slider, label);
}

export function showSliders(rows) {
  const isNumber = ({ value }) => value.shape.length === 0 && Number.isFinite(value.elements[0]);
  const inputs = rows.filter((row) => row.isInput && isNumber(row)).slice(0, MOST_SLIDERS);
  const names = JSON.stringify(inputs.map((row) => row.name));
  if (names !== shownNames) byId('sliders').replaceChildren(...inputs.map(makeSlider));
  shownNames = names;
  inputs.forEach((row, i) => {
    const [, slider, label] = byId('sliders').children[i].children;
    const value = row.value.elements[0];
    showValue(label, value);
    if (slider.max && Number(slider.value) === value) return;
    const reach = 5 * 10 ** Math.max(0, Math.ceil(Math.log10(Math.abs(value) / 5)));
    Object.assign(slider, { min: -reach, max: reach, step: reach / 50, value });
  });
}
