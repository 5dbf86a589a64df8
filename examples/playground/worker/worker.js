// The jobs that run beside the page. The first message is the compiled library. Each job's result
// follows from its request alone, so the page may end this worker at any time and start another.
import { instance } from '@viz-js/viz';
import { openLibrary } from './library.js';

const BOXES = ['automatic', 'ops', 'statements']; // as gw_box_choice
let library, graphviz;
let run = { setup: '', samples: 0 };

async function render(dot) {
  const viz = await (graphviz ??= instance());
  let result = viz.render(dot, { format: 'svg' });
  // Now and then dot finds no curve for an edge.
  if (result.status !== 'success')
    result = viz.render(dot, { format: 'svg', graphAttributes: { splines: 'line' } });
  if (result.status !== 'success') throw new Error(result.errors[0]?.message);
  // The boxes are sized for Helvetica, and Arial has the same widths.
  return result.output.replaceAll('font-family="Helvetica,', '$&Arial,');
}

const formulaOf = ({ formula, inputs }) => [formula, inputs.length, inputs];

const jobs = {
  describe: ({ call }, request) => call('describe_formula', ...formulaOf(request)),
  mark: ({ call }, request) =>
    call('mark_claim', ...formulaOf(request), request.wrt, request.claim),
  solve: ({ call }, request) =>
    call('solve_exercise', ...formulaOf(request), request.wrt, request.claim),

  // Step 0, and any step past the last, is the whole picture.
  async draw({ call, read }, request) {
    const { boxes, hideGradients, narrow } = request;
    const options = [BOXES.indexOf(boxes), hideGradients, narrow];
    const reply = call('draw_formula', ...formulaOf(request), ...options);
    if (reply.error) return reply;
    const frames = Array.from({ length: Number(reply.frames) }, (_, i) =>
      read(`step-${String(i + 1).padStart(3, '0')}.dot`),
    );
    const step = request.step <= frames.length ? request.step : 0;
    return {
      step,
      steps: frames.length,
      firstBackward: 1 + frames.findIndex((dot) => dot.includes('>Backward: ')),
      svg: await render(step ? frames[step - 1] : read('graph.dot')),
    };
  },

  // Goes on with the run that it has, if that is on the way to the one asked for.
  async train({ call, read }, { setup, samples, ranges }) {
    const { points, depth, width, activation, crossEntropy, rate, seed } = setup;
    if (run.setup !== JSON.stringify(setup) || run.samples > samples) {
      const labelled = Float64Array.from(points.flat());
      const network = [depth, width, activation, crossEntropy, rate, seed];
      call('begin_training', points.length, labelled, ...network);
    }
    run = { setup: JSON.stringify(setup), samples };
    const reply = call('train_until', samples, ...ranges.x, ...ranges.y);
    if (reply.error) return reply;
    const pictures = {
      boundary: read('boundary.svg'),
      loss: read('loss.svg'),
      network: await render(read('network.dot')),
    };
    return { ...reply, pictures };
  },
};

self.onmessage = async ({ data }) => {
  if (!library) {
    library = openLibrary(data);
    return;
  }
  try {
    self.postMessage(await jobs[data.job](await library, data.request));
  } catch (error) {
    self.postMessage({ error: `the work failed: ${error.message}`, crashed: true });
  }
};
