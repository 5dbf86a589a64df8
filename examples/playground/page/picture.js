// Showing the library's SVG in a card, and saving it.
import { byId, element } from './dom.js';

const MOST_PNG_PIXELS = 4096; // a side, which the canvas of a phone can hold
const PLOT_MARGIN = 26;
const shown = new Map();

function parseSvg(text) {
  return new DOMParser().parseFromString(text, 'image/svg+xml').documentElement;
}

export function showPicture(name, text) {
  shown.set(name, text);
  const svg = parseSvg(text);
  // Graphviz's titles would show its own names as tooltips, and its ids may be the page's.
  svg.querySelectorAll('title').forEach((title) => title.remove());
  svg.querySelectorAll('[id]').forEach((part) => part.removeAttribute('id'));
  svg.ariaHidden = 'true'; // its frame has the description
  const frame = byId(`${name}-picture`);
  frame.replaceChildren(svg);
  frame.style.setProperty('--natural-width', `${svg.viewBox.baseVal.width}px`);
  frame.style.setProperty('--natural-height', `${svg.viewBox.baseVal.height}px`);
  return svg;
}

// Leaves out the legend at a plot's right, and returns the inner SVG that holds the marks.
export function showPlot(name, text) {
  const svg = showPicture(name, text);
  const area = svg.querySelector('svg');
  const { e: left } = area.parentNode.transform.baseVal[0].matrix;
  const right = area.width.baseVal.value + PLOT_MARGIN;
  const legend = [...area.parentNode.children].filter(
    (part) => part !== area && part.getBBox().x > area.width.baseVal.value,
  );
  legend.forEach((part) => part.remove());
  svg.setAttribute('viewBox', `0 0 ${left + right} ${svg.viewBox.baseVal.height}`);
  svg.setAttribute('width', left + right);
  return area;
}

async function toPng(svg) {
  const image = element('img', { src: URL.createObjectURL(svg) });
  await image.decode();
  URL.revokeObjectURL(image.src);
  const scale = Math.min(2, MOST_PNG_PIXELS / Math.max(image.width, image.height));
  const canvas = element('canvas', { width: image.width * scale, height: image.height * scale });
  canvas.getContext('2d').drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

async function save(name, format) {
  if (!shown.has(name)) return;
  const svg = new Blob([shown.get(name)], { type: 'image/svg+xml' });
  const href = URL.createObjectURL(format === 'png' ? await toPng(svg) : svg);
  element('a', { href, download: `${name}.${format}` }).click();
}

export function startPictures() {
  for (const place of document.querySelectorAll('[data-saves]')) {
    const name = place.dataset.saves;
    for (const format of ['svg', 'png']) {
      const ariaLabel = `Save the ${name} as ${format.toUpperCase()}`;
      const properties = { ariaLabel, title: ariaLabel, onclick: () => save(name, format) };
      place.append(element('button', properties, `↓ ${format.toUpperCase()}`));
    }
  }
}
