// The picture of the graph, and the controls that step through both passes.
import { byId, enable, onPress, sentence } from './dom.js';
import { Engine } from './engine.js';
import { isWithheld, onSolved } from './exercise.js';
import { splitInputs } from './inputs.js';
import { showPicture } from './picture.js';
import { state, update, watch } from './state.js';

const narrowScreen = matchMedia('(max-width: 700px)');
let steps = 0;
let firstBackward = 0;

// The whole picture is step 0. It comes after the last step, and before the first.
function move(by) {
  const step = Number(state.step) <= steps ? Number(state.step) : 0;
  update({ step: (step + by + steps + 1) % (steps + 1) });
}

function captionOf(svg) {
  const isStart = (line) => /^(Forward|Backward): /.test(line.textContent);
  const caption = [...svg.querySelectorAll('text')].find(isStart).parentNode;
  return [...caption.querySelectorAll('text')].map((line) => line.textContent.trim()).join(' ');
}

function show(reply) {
  byId('graph-card').classList.toggle('stale', Boolean(reply.error));
  // An error in the formula or its inputs is shown beside them.
  const isOwnError = reply.error && !reply.isUnreadable;
  byId('graph-error').textContent = isOwnError ? sentence(reply.error) : '';
  if (reply.error) return;
  ({ steps, firstBackward } = reply);
  const { step } = reply;
  const svg = showPicture('graph', reply.svg);
  const place = step ? `Step ${step} of ${steps}` : 'Whole graph';
  Object.assign(byId('step'), { max: steps + 1, value: step || steps + 1, ariaValueText: place });
  byId('step-place').textContent = place;
  byId('step-caption').textContent = step ? captionOf(svg) : '';
  enable(byId('backward-pass'), firstBackward > 0);
}

// The arrows work wherever they have no other use. A presenter's clicker sends the page keys.
function stepByKey(event) {
  const by = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  const byPage = state.step === '0' ? undefined : { PageDown: 1, PageUp: -1 }[event.key];
  const isTaken = event.target.closest('input, textarea, select, dialog, .scrolls, .zoomed');
  const isPlain = !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey);
  if (state.view !== 'derive' || !(by ?? byPage) || isTaken || !isPlain) return;
  event.preventDefault();
  move(by ?? byPage);
}

export function startGraphView() {
  const engine = new Engine(byId('graph-card'));
  function refresh() {
    const request = {
      formula: state.formula,
      inputs: splitInputs(state.inputs),
      boxes: state.boxes,
      step: Number(state.step),
      hideGradients: isWithheld(),
      narrow: narrowScreen.matches,
    };
    engine.run('draw', request, show, ({ svg }) => showPicture('graph', svg));
  }
  watch(['formula', 'inputs', 'boxes', 'step', 'answer', 'task', 'wrt'], refresh);
  onSolved(refresh);
  narrowScreen.addEventListener('change', refresh);

  onPress('forward-pass', () => update({ step: 1 }));
  onPress('backward-pass', () => update({ step: firstBackward }));
  onPress('previous-step', () => move(-1));
  onPress('next-step', () => move(1));
  byId('step').addEventListener('input', () => update({ step: byId('step').value % (steps + 1) }));
  addEventListener('keydown', stepByKey);
  byId('full-screen').hidden = !document.fullscreenEnabled;
  onPress('full-screen', () =>
    document.fullscreenElement ? document.exitFullscreen() : byId('graph-card').requestFullscreen(),
  );
  onPress('zoom', () => {
    byId('zoom').ariaPressed = byId('graph-picture').classList.toggle('zoomed');
  });
}
