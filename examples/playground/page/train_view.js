// Training. The settings and the count of samples fix the weights, so to train is to raise the count.
import { pointsOf, RANGES } from './datasets.js';
import { byId, enable, onPress, sentence } from './dom.js';
import { Engine } from './engine.js';
import { showPicture, showPlot } from './picture.js';
import { editPointsOn } from './point_editor.js';
import { state, TRAIN_DEFAULTS, update, watch } from './state.js';
import { shortNumber } from './typeset.js';

const EPOCHS_A_RUN = { perceptron: 50, network: 1000 };
const FRAME_MS = { perceptron: 250, network: 60 }; // at least, so that the eye can follow
const ENDINGS = { converged: ' · converged', limit: ' · the most epochs that the page runs' };

let goal = 0; // the count of samples at which a run ends; 0 when there is no run
let frameTimer = 0;

const kind = () => (state.model === 'perceptron' ? 'perceptron' : 'network');

function setupOf() {
  const [depth = 0, width = 0] = kind() === 'network' ? state.model.split('x').map(Number) : [];
  return {
    points: pointsOf(state),
    depth,
    width,
    activation: kind() === 'network' ? state.activation : 'sign',
    crossEntropy: state.loss === 'cross-entropy',
    rate: Number(state.rate),
    seed: Number(state.seed),
  };
}

function setGoal(samples) {
  clearTimeout(frameTimer);
  goal = samples;
  byId('play').textContent = goal ? 'Pause' : 'Train';
  byId('progress').ariaLive = goal ? 'off' : 'polite';
}

export const pauseTraining = () => setGoal(0);

function afterEpochs(epochs) {
  const count = pointsOf(state).length;
  return (Math.floor(Number(state.samples) / count) + epochs) * count;
}

// Most happens at first, so the frames are an epoch apart then, and further apart later.
function nextFrame() {
  const epochs = Math.ceil((Number(state.samples) / pointsOf(state).length + 1) / 25);
  update({ samples: Math.min(goal, afterEpochs(epochs)) });
}

function describeProgress({ samples, loss, wrong, ending }, count) {
  const epoch = Math.floor(samples / count);
  const part = samples % count ? ` and ${samples % count} of ${count} points` : '';
  const lossText = kind() === 'network' ? ` · loss ${shortNumber(Number(loss))}` : '';
  return `Epoch ${epoch}${part}${lossText} · ${wrong} of ${count} wrong${ENDINGS[ending] ?? ''}`;
}

function show(reply, startedAt) {
  const points = pointsOf(state);
  const canGoOn = !reply.error && !reply.ending && points.length > 0;
  for (const id of ['play', 'one-point', 'one-epoch']) enable(byId(id), canGoOn);
  if (!canGoOn || Number(reply.samples) >= goal) setGoal(0);
  byId('train-error').textContent = reply.error ? sentence(reply.error) : '';
  byId('train').classList.toggle('stale', Boolean(reply.error));
  if (reply.error) return;
  const next = points[reply.samples % points.length];
  editPointsOn(showPlot('boundary', reply.pictures.boundary), next);
  showPlot('loss', reply.pictures.loss);
  showPicture('network', reply.pictures.network);
  byId('next-point').textContent = next
    ? `The next point is (${next[0]}, ${next[1]}), of class ${next[2]}.`
    : '';
  byId('progress').textContent = points.length
    ? describeProgress(reply, points.length)
    : 'Click on the plot to add points.';
  if (goal) frameTimer = setTimeout(nextFrame, startedAt + FRAME_MS[kind()] - performance.now());
}

export function startTrainView() {
  const engine = new Engine(byId('train-card'));
  const settings = Object.keys(TRAIN_DEFAULTS);
  watch(['view', ...settings.filter((key) => key !== 'samples')], pauseTraining);
  watch(['view', ...settings], () => {
    if (state.view !== 'train') return engine.forget();
    const setup = setupOf();
    byId('activation').disabled = setup.depth === 0;
    byId('loss').disabled = byId('seed').disabled = kind() === 'perceptron';
    byId('hidden-key').hidden = setup.depth === 0;
    const startedAt = performance.now();
    const request = { setup, samples: Number(state.samples), ranges: RANGES };
    return engine.run('train', request, (reply) => show(reply, startedAt));
  });

  const stopAt = (samples) => {
    pauseTraining();
    update({ samples });
  };
  onPress('play', () => {
    setGoal(goal ? 0 : afterEpochs(EPOCHS_A_RUN[kind()]));
    if (goal) nextFrame();
  });
  onPress('one-point', () => stopAt(Number(state.samples) + 1));
  onPress('one-epoch', () => stopAt(afterEpochs(1)));
  onPress('restart', () => stopAt(0));
}
