// All that the page shows follows from these settings, which are texts and live in the address.
// A control with a setting's name shows it and sets it.
import { arePoints } from './datasets.js';
import { byId } from './dom.js';
import { EXAMPLES } from './examples.js';

const ADDRESS_DELAY_MS = 350; // Safari allows 100 changes of address in 30 seconds

export const exampleSettings = ({ title, about, ...settings }) => ({
  task: '',
  answer: 'shown',
  claim: '',
  step: '0',
  boxes: 'automatic',
  ...settings,
});

export const DERIVE_DEFAULTS = exampleSettings(EXAMPLES[0]);
export const TRAIN_DEFAULTS = {
  data: 'xor',
  points: '',
  model: '1x3',
  activation: 'tanh',
  loss: 'squared',
  rate: '0.5',
  seed: '1',
  samples: '0',
};
const DEFAULTS = { view: 'derive', ...DERIVE_DEFAULTS, ...TRAIN_DEFAULTS };

export const state = { ...DEFAULTS };
const watchers = [];
let addressTimer = 0;

const controlsOf = (key) => [...document.getElementsByName(key)];
const isCount = (text) => /^\d{1,9}$/.test(text);
const CHECKS = {
  step: isCount,
  samples: isCount,
  seed: isCount,
  points: arePoints,
  rate: (text) => Number(text) > 0 && Number(text) <= 1000,
  answer: (text) => ['shown', 'withheld'].includes(text),
};

function isValid(key, text) {
  if (!Object.hasOwn(DEFAULTS, key)) return false;
  if (CHECKS[key]) return CHECKS[key](text);
  const choices = controlsOf(key).flatMap((control) =>
    control.type === 'radio' ? [control] : [...(control.options ?? [])],
  );
  return choices.length === 0 || choices.some((choice) => choice.value === text);
}

// A formula goes with its own inputs, never with those of the first example.
const defaultsFor = (hasFormula) => (hasFormula ? { ...DEFAULTS, inputs: '', wrt: '' } : DEFAULTS);

export function addressOf(settings) {
  const ownsFormula = ['formula', 'inputs', 'wrt'].some(
    (key) => key in settings && settings[key] !== DEFAULTS[key],
  );
  const defaults = { ...defaultsFor(ownsFormula), ...(ownsFormula && { formula: null }) };
  const changed = Object.entries(settings).filter(([key, text]) => text !== defaults[key]);
  const address = new URL(location.href);
  address.hash = new URLSearchParams(changed);
  return address.href;
}

function showControls(keys) {
  for (const key of keys)
    for (const control of controlsOf(key)) {
      if (control.type === 'radio') control.checked = control.value === state[key];
      else if (control.value !== state[key]) control.value = state[key];
      control.ariaInvalid = null;
    }
}

export function update(changes) {
  const keys = Object.keys(changes).filter((key) => state[key] !== String(changes[key]));
  for (const key of keys) state[key] = String(changes[key]);
  showControls(Object.keys(changes));
  for (const watcher of watchers)
    if (watcher.keys.some((key) => keys.includes(key))) watcher.react();
  clearTimeout(addressTimer);
  addressTimer = setTimeout(
    () => history.replaceState(null, '', addressOf(state)),
    ADDRESS_DELAY_MS,
  );
}

// Calls `react` at the start, and whenever one of these settings changes.
export function watch(keys, react) {
  watchers.push({ keys, react });
  react();
}

function settingsInAddress() {
  const given = [...new URLSearchParams(location.hash.slice(1))];
  const refused = given.filter((entry) => !isValid(...entry)).map(([key]) => key);
  byId('notice').textContent = refused.length
    ? `The address has settings that cannot be used: ${refused.join(', ').slice(0, 200)}.`
    : '';
  const settings = Object.fromEntries(given.filter((entry) => isValid(...entry)));
  return { ...defaultsFor('formula' in settings), ...settings };
}

// `consequences` gives the other settings that change when the user sets one. `onOpen` is called
// when the address is changed from outside.
export function startState({ consequences, onOpen }) {
  update(settingsInAddress());
  addEventListener('hashchange', () => {
    update(settingsInAddress());
    onOpen();
  });
  addEventListener('input', ({ target }) => {
    if (!Object.hasOwn(DEFAULTS, target.name)) return;
    if (isValid(target.name, target.value))
      update({ ...consequences(target.name), [target.name]: target.value });
    else target.ariaInvalid = 'true';
  });
}
