// From the library's LaTeX and numbers to typeset elements.
import katex from 'katex';
import { element } from './dom.js';

const LONGEST_TYPESET = 2500; // more would keep the page from answering
const MOST_IN_A_ROW = 8;
const OPTIONS = { throwOnError: false, strict: 'ignore', maxExpand: 10 * LONGEST_TYPESET };

// The library's text is kept in `data-latex`.
export function typeset(latex) {
  const span = element('span', { className: 'math' });
  span.dataset.latex = latex;
  // Without this, TeX leaves a gap before each growing bracket.
  const tight = latex.replaceAll('\\left(', '\\mathopen{}\\left(');
  if (latex.length > LONGEST_TYPESET) span.append('too long to show');
  else katex.render(`\\displaystyle ${tight}`, span, OPTIONS);
  return span;
}

// The library names a formula's repeated parts on lines above it. After "left =" they go below.
export function equation(left, right) {
  const start = left ? `${left} = ` : '';
  const parts = /^\\begin\{aligned\} (.*) \\\\ & (.*) \\end\{aligned\}$/s.exec(right);
  if (!parts) return typeset(start + right);
  const where = typeset(`\\text{where }\\begin{aligned}${parts[1]}\\end{aligned}`);
  return element('span', { className: 'lines' }, typeset(start + parts[2]), where);
}

export const shortNumber = (number) => String(Number(number.toPrecision(4)));

export function numberLatex(number) {
  if (Number.isNaN(number)) return '\\mathrm{NaN}';
  const text = shortNumber(number).replace('Infinity', '\\infty');
  return text.replace(/e\+?(-?\d+)/, ' \\times 10^{$1}');
}

// A small vector or matrix in full; anything larger as its first elements and its shape.
export function tensorLatex({ shape, elements }) {
  const texts = elements.map(numberLatex);
  if (shape.length === 0) return texts[0];
  if (shape.length > 2 || shape.some((length) => length > MOST_IN_A_ROW)) {
    const lines = [...texts.slice(0, 2), `\\ldots \\; (${shape.join(' \\times ')})`];
    return `\\begin{array}{r}${lines.join(' \\\\ ')}\\end{array}`;
  }
  const columns = shape[1] ?? 1;
  const cells = texts.map((text, i) => (i === 0 ? '' : i % columns ? ' & ' : ' \\\\ ') + text);
  return `\\left[\\begin{array}{${'r'.repeat(columns)}}${cells.join('')}\\end{array}\\right]`;
}

export const partial = (y, x) => `\\frac{\\partial ${y}}{\\partial ${x}}`;
