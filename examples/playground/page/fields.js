// The boxes that take formulas: their height, the mark at an error's place, and the symbol keys.
import { byId, element, sentence } from './dom.js';
import { state, watch } from './state.js';

const FIELDS = ['formula', 'inputs', 'claim'];

// A copy of the text lies behind each box. It gives the box its height, and bears the mark.
function fillBackdrop(id, start = Infinity, length = 1) {
  const text = `${byId(id).value} `;
  const marked = text.slice(start, start + length);
  byId(id).previousElementSibling.replaceChildren(
    text.slice(0, start),
    marked ? element('mark', {}, marked.replace(/^\n/, ' \n')) : '',
    text.slice(start + length),
  );
}

export function clearError(id) {
  fillBackdrop(id);
  byId(id).ariaInvalid = null;
  byId(`${id}-error`).textContent = '';
}

export function showError(id, message, start, length) {
  fillBackdrop(id, start, length);
  byId(id).ariaInvalid = 'true';
  byId(`${id}-error`).textContent = sentence(message);
}

// The library counts in bytes of UTF-8. The mark covers the word or the sign that begins there.
export function showErrorAtByte(id, message, offset) {
  const bytes = new TextEncoder().encode(state[id]).subarray(0, Number(offset));
  const start = new TextDecoder().decode(bytes).length;
  showError(id, message, start, /^(\w+|.?)/su.exec(state[id].slice(start))[0].length || 1);
}

// The keys take no focus, so that a phone keeps its keyboard open.
function addSymbolKeys(bar) {
  const field = byId(bar.dataset.field);
  for (const symbol of bar.dataset.symbols) {
    const key = element('button', { type: 'button', tabIndex: -1 }, symbol);
    key.addEventListener('mousedown', (event) => event.preventDefault());
    key.addEventListener('click', () => {
      field.focus();
      field.setRangeText(symbol, field.selectionStart, field.selectionEnd, 'end');
      field.dispatchEvent(new Event('input', { bubbles: true }));
    });
    bar.append(key);
  }
}

export function startFields() {
  for (const id of FIELDS) watch([id], () => fillBackdrop(id));
  document.querySelectorAll('.symbols').forEach(addSymbolKeys);
}
