// Checking a claim, and the worked solution.
import { byId, element, onPress } from './dom.js';
import { Engine } from './engine.js';
import { isWithheld, markSolved } from './exercise.js';
import { clearError, showError, showErrorAtByte } from './fields.js';
import { splitInputs } from './inputs.js';
import { state, watch } from './state.js';
import { equation, numberLatex, partial, tensorLatex, typeset } from './typeset.js';

const VERDICTS = { holds: '✓ Right:', wrong: '✗ Not yet:', undecided: 'Cannot tell:' };
let engine;

const paragraph = (...parts) => element('p', {}, ...parts);
const displayed = (math) => element('div', { className: 'display scrolls' }, math);
const leftSide = ({ isNegative, y }, x) => (isNegative ? '-' : '') + partial(y, x);

function showFailure({ error, claimOffset, formulaOffset }) {
  if (claimOffset !== undefined) showErrorAtByte('claim', error, claimOffset);
  else if (formulaOffset !== undefined) showError('claim', `in the formula, ${error}`);
  else if (error.includes('--wrt'))
    showError('claim', 'Say which name to differentiate with respect to.');
  else showError('claim', error);
}

function ask(job, receive) {
  const { formula, wrt, claim } = state;
  const inputs = splitInputs(state.inputs);
  clearError('claim');
  engine.run(job, { formula, inputs, wrt: wrt.trim(), claim: claim.trim() && claim }, (reply) =>
    reply.error ? showFailure(reply) : receive(reply),
  );
}

function showVerdict(reply) {
  const { verdict, hint, reading, claim } = reply;
  const words = `${hint || 'the claim differs from the derivative'}.`;
  const parts = [paragraph(element('strong', {}, VERDICTS[verdict]), ' ', words)];
  if (claim) parts.push(displayed(equation(leftSide(reply, reply.entry ?? reply.x), claim)));
  if (reading) parts.push(paragraph(`This reads ${reading}.`));
  byId('verdict').className = verdict;
  byId('verdict').replaceChildren(...parts);
  // The claim's left side may name an easier derivative than the one that was set.
  if (verdict === 'holds' && reply.isOfResult) markSolved();
}

function counterexample({ rows, claimed, derived }) {
  const inputs = rows.flatMap((row) => [
    typeset(`${row.symbol} = ${tensorLatex(row.value)}`),
    ', ',
  ]);
  const [own, right] = [claimed, derived].map((text) => typeset(numberLatex(Number(text))));
  const isNumber = rows.every((row) => row.value.shape.length === 0);
  const subject = isNumber ? 'your claim gives ' : 'an element of your claim is ';
  return paragraph('At ', ...inputs, subject, own, ' where the derivative has ', right, '.');
}

function showSolution(reply) {
  const parts = [displayed(equation(leftSide(reply, reply.x), reply.answer))];
  if (reply.mistake) parts.push(paragraph(`Your claim is wrong: ${reply.mistake}.`));
  if (reply.claimed) parts.push(counterexample(reply));
  if (reply.steps) {
    parts.push(element('h3', {}, 'Step by step'));
    for (const [, line] of reply.steps.matchAll(/^& (.*) \\\\$/gm))
      parts.push(displayed(typeset(line)));
  }
  byId('solution').replaceChildren(...parts);
  byId('solution-card').hidden = false;
  byId('solution-card').scrollIntoView({ block: 'nearest' });
}

export function checkClaim() {
  if (state.claim.trim()) ask('mark', showVerdict);
}

export function startCheckView() {
  engine = new Engine(byId('check-card'));
  watch(['formula', 'inputs', 'wrt', 'claim', 'answer'], () => {
    engine.forget();
    clearError('claim');
    byId('verdict').replaceChildren();
    byId('solution-card').hidden = true;
  });
  const check = () =>
    state.claim.trim() ? checkClaim() : showError('claim', 'Type your derivative first.');
  onPress('check', check);
  onPress('solve', () => isWithheld() || ask('solve', showSolution));
  byId('claim').addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    check();
  });
}
