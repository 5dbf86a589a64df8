// The dialog that makes a link to what is on the page.
import { byId, onPress } from './dom.js';
import { isWithheld } from './exercise.js';
import { addressOf, DERIVE_DEFAULTS, state, TRAIN_DEFAULTS } from './state.js';

function sharedSettings() {
  const keys = ['view', ...Object.keys(state.view === 'train' ? TRAIN_DEFAULTS : DERIVE_DEFAULTS)];
  const settings = Object.fromEntries(keys.map((key) => [key, state[key]]));
  if (state.view === 'train') return settings;
  settings.task = byId('share-task').value;
  settings.answer = byId('share-withholds').checked ? 'withheld' : 'shown';
  return settings.answer === 'withheld' ? { ...settings, claim: '', step: '0' } : settings;
}

function showLink() {
  byId('share-link').value = addressOf(sharedSettings());
  byId('share-status').textContent = '';
}

async function copyLink() {
  byId('share-link').select();
  try {
    await navigator.clipboard.writeText(byId('share-link').value);
    byId('share-status').textContent = 'Copied.';
  } catch {
    byId('share-status').textContent = 'The browser does not allow that. Copy the selected link.';
  }
}

export function startSharing() {
  onPress('share', () => {
    byId('share-exercise').hidden = state.view === 'train';
    byId('share-task').value = state.task;
    byId('share-withholds').checked = state.answer === 'withheld';
    byId('share-withholds').disabled = isWithheld();
    byId('share-is-local').hidden = location.protocol !== 'file:';
    showLink();
    byId('share-dialog').showModal();
  });
  byId('share-exercise').addEventListener('input', showLink);
  onPress('copy-link', copyLink);
}
