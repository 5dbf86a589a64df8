// Starts the parts of the page.
import { checkClaim, startCheckView } from './check_view.js';
import { byId, onPress } from './dom.js';
import { loadEngines } from './engine.js';
import { EXAMPLES } from './examples.js';
import { startExercise } from './exercise.js';
import { startFields } from './fields.js';
import { startGraphView } from './graph_view.js';
import { startPictures } from './picture.js';
import { startPointEditor } from './point_editor.js';
import { startSharing } from './share.js';
import { exampleSettings, startState, state, TRAIN_DEFAULTS, update, watch } from './state.js';
import { pauseTraining, startTrainView } from './train_view.js';
import { startValuesView } from './values_view.js';

function consequences(key) {
  if (key in TRAIN_DEFAULTS) return { samples: 0 };
  // To change a solved exercise is to leave it.
  const leaving = state.answer === 'withheld' ? { answer: 'shown', task: '' } : {};
  if (key === 'formula') return { ...leaving, step: 0 };
  if (key === 'wrt') return leaving;
  return key === 'boxes' ? { step: 0 } : {};
}

function startExamples() {
  const menu = byId('example');
  menu.append(...EXAMPLES.map((example, i) => new Option(example.title, i)));
  menu.addEventListener('input', () => update(exampleSettings(EXAMPLES[menu.value])));
  watch(['formula', 'task'], () => {
    const index = EXAMPLES.findIndex((example) => example.formula === state.formula);
    menu.value = index < 0 ? '' : index;
    byId('about').textContent = state.task || (EXAMPLES[index]?.about ?? '');
  });
}

function startTheme() {
  const isDark = matchMedia('(prefers-color-scheme: dark)');
  const choose = (dark) => {
    byId('theme').ariaPressed = document.documentElement.classList.toggle('dark', dark);
  };
  choose(isDark.matches);
  isDark.addEventListener('change', () => choose(isDark.matches));
  onPress('theme', () => choose(byId('theme').ariaPressed !== 'true'));
}

async function start() {
  startTheme();
  await loadEngines();
  startState({
    consequences,
    onOpen() {
      pauseTraining();
      checkClaim();
    },
  });
  watch(['view'], () => {
    for (const view of ['derive', 'train']) byId(view).hidden = state.view !== view;
  });
  startExamples();
  startExercise();
  startFields();
  startPictures();
  startValuesView();
  startGraphView();
  startCheckView();
  startTrainView();
  startPointEditor();
  startSharing();
  onPress('help', () => byId('help-dialog').showModal());
  checkClaim();
}

start().catch((error) => {
  byId('notice').textContent = `The page cannot run in this browser: ${error.message}`;
});
